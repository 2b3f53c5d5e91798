import { FormData } from "undici";
import { Refusal } from "../base/errors.ts";
import type { Products } from "../catalog/product-list.ts";
import { readAssets } from "../operations/preparation/assets.ts";
import { localImagesOf } from "../operations/preparation/chunks.ts";
import { type PlanlessSubmission, readSubmission, type SentCatalog } from "../operations/preparation/submission.ts";
import { parsePlan } from "../plan/plan.ts";
import { givenEntries } from "./transport.ts";

/** A backslash in a part's file name would be read as an escape. */
const fileName = (path: string) => path.replaceAll("\\", "/");

function addFile(form: FormData, part: string, name: string, content: Buffer | string): void {
  form.append(part, new Blob([content as Buffer<ArrayBuffer> | string]), fileName(name));
}

export function catalogForm(catalog: SentCatalog, options: object): FormData {
  const form = new FormData();
  for (const [field, value] of givenEntries(options)) form.append(field, value);
  if ("url" in catalog) form.append("url", catalog.url);
  else addFile(form, "catalog", catalog.name, catalog.bytes);
  return form;
}

interface Upload {
  /** Picks the products whose images are needed. */
  pictured?(products: Products): Promise<Products>;
  /** The plan that the server has, for a submission that brings none. */
  storedPlan?: string;
}

/**
 * A submission and its options as a multipart body, with the brand files, styles and local images that it names, and no other
 * file. The server fetches an address, so no image goes with one.
 */
export async function uploadForm(
  submission: PlanlessSubmission<SentCatalog>,
  options: { encoding?: string; images_base?: string },
  { pictured = async (all) => all, storedPlan }: Upload = {},
) {
  const { catalog, plan, translations } = submission;
  const reading =
    "url" in catalog ? undefined : await readSubmission({ catalog, plan: storedPlan ?? plan }, options.encoding);
  const form = catalogForm(catalog, options);
  const add = (part: string, name: string, content: Buffer | string) => addFile(form, part, name, content);
  if (translations) add("translations", "translations", translations);
  if (plan !== undefined && storedPlan === undefined) {
    add("plan", "plan.yaml", plan);
    for (const [path, bytes] of (await readAssets(reading?.plan ?? parsePlan(plan), submission)).files)
      add("brand", path, bytes);
  }

  const unreadable: [path: string, reason: string][] = [];
  const images =
    reading && !reading.isStopped
      ? await localImagesOf({ ...reading, products: await pictured(reading.products) }, options.images_base)
      : [];
  for (const path of images) {
    try {
      add("assets", path, await submission.readImage(path));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      unreadable.push([path, error.message]);
    }
  }
  if (unreadable.length > 0) add("unreadable", "unreadable.json", JSON.stringify(unreadable));
  return form;
}
