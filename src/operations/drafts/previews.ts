import { messageOf, Refusal } from "../../base/errors.ts";
import { hashJson } from "../../base/hash.ts";
import { firstOf } from "../../catalog/product-list.ts";
import { type Draft, draftKey } from "../../evidence/drafts.ts";
import { isBuiltIn } from "../../plan/wanted.ts";
import type { Context } from "../../runtime/context.ts";
import { preview, previewFilm, previewVideos } from "../preparation/preview.ts";
import { getStyle } from "../preparation/styles.ts";
import { readSubmission, type Submission } from "../preparation/submission.ts";
import { previewOptions } from "../requests.ts";
import { submissionOf } from "./drafts.ts";
import { PlanText } from "./plan-text.ts";

/* What a draft's first template looks like, in its first language and ratio. */

const STYLE_PATH = ["templates", 0, "style"];
const OWN_STYLE = "own-style.html";
const PRODUCTS_OFFERED = 30;
const PRODUCTS_TRIED = 5;

export function styleNameOf(draft: Draft): string {
  return new PlanText(draft.plan).text(STYLE_PATH) || "bold";
}

export function planWithStyle(draft: Draft, style: string): string {
  const plan = new PlanText(draft.plan);
  plan.set(STYLE_PATH, style);
  return plan.toString();
}

/** The style's HTML, and the file that an edit of it is kept in. A built-in one is copied. */
export async function editableStyle(context: Context, draft: Draft): Promise<{ name: string; html: string }> {
  const name = styleNameOf(draft);
  if (isBuiltIn(name)) return { name: OWN_STYLE, html: getStyle(name).html };
  return { name, html: (await (await submissionOf(context, draft)).readBrandFile(name)).toString() };
}

function optionsFor({ plan: text, encoding, images_base }: Draft, product: string | undefined) {
  const plan = new PlanText(text);
  const [template, [locale], [ratio]] = [
    plan.text(["templates", 0, "name"]),
    plan.list(["locales"]),
    plan.list(["aspect_ratios"]),
  ];
  return previewOptions.parse({ encoding, images_base, product, template, locale, ratio });
}

const toolsOf = (context: Context) => ({ ...context, retryMs: context.settings.retryMs });

/** Some products to choose from, and the one to show: the one asked for, or else the first whose photo can be had. */
export async function previewChoices(context: Context, draft: Draft, asked: string | undefined) {
  const submission = await submissionOf(context, draft);
  const reading = await readSubmission(submission, draft.encoding);
  const products = await firstOf(reading.products, PRODUCTS_OFFERED);
  const tried = asked ? [asked] : products.slice(0, PRODUCTS_TRIED).map(({ id }) => id);
  let problem: string | undefined;
  for (const product of tried.length > 0 ? tried : [undefined]) {
    try {
      const found = await previewVideos(toolsOf(context), submission, optionsFor(draft, product), reading);
      return { products, product: found.product.id };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      problem ??= messageOf(error);
    }
  }
  return { products, problem };
}

/** The storage key of a small video in the style. It is drawn once for each state of the draft. */
export function previewKey(
  context: Context,
  draft: Draft,
  style: string,
  product: string | undefined,
): Promise<string> {
  const { storage, caches } = context;
  const plan = planWithStyle(draft, style);
  const key = draftKey(draft.id, `${hashJson([{ ...draft, plan }, product ?? ""])}.mp4`);
  return caches.previews(key, async () => {
    if ((await storage.size(key)) !== undefined) return key;
    const submission = await submissionOf(context, { ...draft, plan });
    await storage.put(key, await previewFilm(toolsOf(context), submission, optionsFor(draft, product)), {
      durable: false,
    });
    return key;
  });
}

/** Frames of a style that has not been saved. */
export async function tryStyle(context: Context, draft: Draft, html: string, product: string | undefined) {
  const current = styleNameOf(draft);
  const name = isBuiltIn(current) ? OWN_STYLE : current;
  const saved = await submissionOf(context, { ...draft, plan: planWithStyle(draft, name) });
  const submission: Submission = {
    ...saved,
    readBrandFile: async (path) => (path === name ? Buffer.from(html) : saved.readBrandFile(path)),
  };
  return preview(toolsOf(context), submission, optionsFor(draft, product));
}
