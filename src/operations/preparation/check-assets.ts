import { Refusal } from "../../base/errors.ts";
import { note } from "../../catalog/findings.ts";
import type { Finding } from "../../catalog/product.ts";
import { designOf } from "../../evidence/designs.ts";
import { checkBrandFile } from "../../media/brand.ts";
import { inspectStyle, scriptOf } from "../../media/render/render.ts";
import { describeProblem, styleRefusal } from "../../media/styles/style.ts";
import { BRAND_FILES, brandsOf, lookOf } from "../../plan/brand.ts";
import { createExpander } from "../../plan/expand.ts";
import { Selection } from "../../plan/selection.ts";
import { isBuiltIn } from "../../plan/wanted.ts";
import { type Assets, naming } from "./assets.ts";
import type { Reading } from "./submission.ts";

/** Seconds. The built-in styles say so in their Liquid. */
const SHORTEST_WITH_FEATURES = 5.5;

/** Refuses a brand file or a style that could not be drawn with, before any video depends on it. Gives notes on the rest. */
export async function checkAssets({ plan, products, readAt }: Reading, assets: Assets): Promise<Finding[]> {
  for (const { path: at, brand } of brandsOf(plan))
    for (const kind of BRAND_FILES)
      for (const path of [brand[kind] ?? []].flat())
        await naming(`${at}.${kind}`, path, checkBrandFile(kind, assets.files.get(path) as Buffer));

  const expander = createExpander(plan, { ...assets.hashes, readAt, isAccepted: () => true });
  const selection = new Selection(plan, readAt);
  // A campaign may be for none of the first products.
  const chosen = plan.templates.flatMap((template) =>
    template.where && !isBuiltIn(template.style)
      ? (products.find((product) => [...selection.of(product)].some((one) => one.template === template)) ?? [])
      : [],
  );
  const samples = [...products.slice(0, 20), ...chosen].flatMap(
    (product) => expander.expand(product, ["unseen"]).videos,
  );
  const notes = new Set<string>();
  for (const [index, template] of plan.templates.entries()) {
    if (isBuiltIn(template.style) && template.captions?.features && template.duration < SHORTEST_WITH_FEATURES)
      notes.add(
        `${template.name} shows no features, since ${template.style} needs ${SHORTEST_WITH_FEATURES} s for them.`,
      );
    if (!template.captions || isBuiltIn(template.style)) continue;
    const scripts = plan.aspect_ratios
      .flatMap((ratio) => samples.find((video) => video.template === template.name && video.ratio === ratio) ?? [])
      .map((video) => scriptOf(video));
    const found = await inspectStyle(await designOf(lookOf(plan, template, assets.hashes), assets.read), scripts);
    if (found.problems.length > 0) throw styleRefusal(template.style, found.problems);
    if (template.footage && !found.showsFootage) {
      const cause = `the style ${template.style} has no <section data-footage>, so the clips would never be seen`;
      throw new Refusal(`The plan is not valid:\n  templates[${index}].footage: ${cause}`);
    }
    for (const each of found.notes) notes.add(`${describeProblem(template.style, each)}.`);
  }
  return [...notes].map((reason) => note(null, "style", "", reason));
}
