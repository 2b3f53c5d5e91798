import { Refusal } from "../../base/errors.ts";
import { inTurns } from "../../base/turns.ts";
import { note } from "../../catalog/findings.ts";
import type { Finding } from "../../catalog/product.ts";
import { firstOf } from "../../catalog/product-list.ts";
import { designOf } from "../../evidence/designs.ts";
import { checkBrandFile } from "../../media/brand.ts";
import { inspectStyle, scriptOf } from "../../media/render/render.ts";
import { describeProblem, styleRefusal } from "../../media/styles/style.ts";
import { BRAND_FILES, brandsOf, lookOf } from "../../plan/brand.ts";
import type { Expansion } from "../../plan/expansion/expand.ts";
import { createExpander } from "../../plan/expansion/expand.ts";
import { Selection } from "../../plan/expansion/selection.ts";
import { TOO_COSTLY } from "../../plan/texts/work-limit.ts";
import { isBuiltIn } from "../../plan/wanted.ts";
import { type Assets, naming } from "./assets.ts";
import type { Reading } from "./submission.ts";

/** Seconds. The built-in styles say so in their Liquid. */
const SHORTEST_WITH_FEATURES = 5.5;

/** Refuses a brand file or a style that could not be drawn with, before any video depends on it. Gives notes on the rest. */
export async function checkAssets(
  { plan, products, readAt }: Pick<Reading, "plan" | "products" | "readAt">,
  assets: Assets,
): Promise<Finding[]> {
  for (const { path: at, brand } of brandsOf(plan))
    for (const kind of BRAND_FILES)
      for (const path of [brand[kind] ?? []].flat())
        await naming(`${at}.${kind}`, path, checkBrandFile(kind, assets.files.get(path) as Buffer));

  const expander = createExpander(plan, { ...assets.hashes, readAt, isAccepted: () => true });
  const selection = new Selection(plan, readAt);
  const chosen = await firstOf(products, 20);
  // A campaign may be for none of the first products.
  for (const template of plan.templates.filter(({ where, style }) => where && !isBuiltIn(style)))
    chosen.push(...(await firstOf(products, 1, (product) => selection.gives(product, template.name))));
  const expansions: Expansion[] = [];
  await inTurns(chosen, (product) => expansions.push(expander.expand(product, ["unseen"])));
  // Or each row would use up its whole allowance, only to be skipped.
  const costly = expansions.map(({ findings }) => findings.find(({ reason }) => reason.includes(TOO_COSTLY)));
  if (costly[0] && costly.every(Boolean))
    throw new Refusal(`The plan is not valid:\n  ${costly[0].field}: ${TOO_COSTLY}`);
  const samples = expansions.flatMap(({ videos }) => videos);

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
