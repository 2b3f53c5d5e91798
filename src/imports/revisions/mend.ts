import type { Setup, Snapshot } from "../../evidence/import-files.ts";
import { type KnownProduct, lastGoodPhoto } from "../../lifecycle/catalogs/known-products.ts";
import { slotName } from "../../lifecycle/catalogs/slots.ts";
import { purchasesBehind } from "../../plan/expansion/purchases.ts";
import { type Selected, Selection } from "../../plan/expansion/selection.ts";
import { contradicts, editionOf, figuresIn, namesIn } from "../../plan/figures.ts";
import type { Plan } from "../../plan/plan.ts";
import { NEVER } from "../../plan/times.ts";
import type { WantedVideo } from "../../plan/wanted.ts";
import { lastGoodFinding } from "../photos/product-photos.ts";
import { type SnapshotInputs, snapshotChunk } from "../snapshot.ts";

/* Snapshots that only a look at the whole catalog can put right. */

/** The product's snapshot with its last good photos in place of the placeholders, or with none. */
export async function withoutPlaceholders(
  found: Snapshot,
  reasons: ReadonlyMap<string, string>,
  known: KnownProduct | undefined,
  inputs: SnapshotInputs,
): Promise<Snapshot> {
  const { product, hash } = found;
  const photos = { ...found.photos };
  const findings = found.findings.filter(({ field, reason }) => field === "image" && reason.endsWith("photo stays."));
  for (const [image, reason] of reasons) {
    const position = product.images.indexOf(image);
    const problem = `${reason} If it is right, accept this product by name.`;
    const last = lastGoodPhoto(known, image, position);
    photos[image] = last ?? { problem };
    if (last) findings.push(lastGoodFinding(product, image, problem, position === 0));
  }
  const [mended] = await snapshotChunk({ products: [product], photos, hashes: [hash] }, inputs, () => ({
    problem: "",
  }));
  return { ...(mended as Snapshot), findings: [...(mended as Snapshot).findings, ...findings] };
}

function isPlanned({ template, variant, ratio, locale }: WantedVideo, plan: Plan): boolean {
  const variants = plan.templates.find(({ name }) => name === template)?.variants ?? {};
  return Object.hasOwn(variants, variant) && plan.aspect_ratios.includes(ratio) && plan.locales.includes(locale);
}

/** Whether the product still gets the video's template, for all the time that the video is yet to be shown. */
function isStillSelected({ template, locale, airing }: WantedVideo, selected: Selected[], now: number): boolean {
  const spans = selected.flatMap((one) => (one.template.name === template && one.locale === locale ? [one.span] : []));
  return (airing?.times ?? [[0, NEVER]]).every(([from, until]) => {
    const covered = spans.reduce((end, span) => (span[0] <= end ? Math.max(end, span[1]) : end), Math.max(from, now));
    return covered >= until;
  });
}

/**
 * The older videos that the product keeps though its new snapshot lacks them, while their numbers hold: those whose new
 * text waits for a person, and those that a partial import's plan says nothing of.
 */
export function videosToKeep(
  snapshot: Snapshot,
  older: Snapshot,
  known: KnownProduct,
  { plan, readAt = 0 }: Setup,
  isPartial: boolean,
) {
  const waiting = snapshot.findings.filter(({ action }) => action === "copy_review");
  if (waiting.length === 0 && !isPartial) return [];
  const filled = new Set(snapshot.videos.map(slotName));
  const said = figuresIn(snapshot.product, namesIn(known.figures));
  const selected = waiting.length > 0 ? [...new Selection(plan, readAt).of(snapshot.product)] : [];
  return older.videos.filter((video) => {
    const stays = isPlanned(video, plan)
      ? waiting.some(({ locale = video.locale }) => locale === video.locale) && isStillSelected(video, selected, readAt)
      : isPartial;
    return (
      stays && !filled.has(slotName(video)) && !contradicts(said, known.figures?.[editionOf(video)], [readAt, NEVER])
    );
  });
}

export function withVideos(snapshot: Snapshot, older: Snapshot, videos: WantedVideo[]): Snapshot {
  const has = new Set(snapshot.purchases.map(({ id }) => id));
  const more = purchasesBehind(videos, older.purchases).filter(({ id }) => !has.has(id));
  return { ...snapshot, videos: [...snapshot.videos, ...videos], purchases: [...snapshot.purchases, ...more] };
}
