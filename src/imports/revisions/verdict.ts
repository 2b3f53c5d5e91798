import type { Finding } from "../../catalog/product.ts";
import type { Setup, Snapshot } from "../../evidence/import-files.ts";
import type { Doubt, Import, ProductChange } from "../../lifecycle/catalogs/import.ts";
import type { KnownProduct, Place } from "../../lifecycle/catalogs/known-products.ts";
import { mayStandIn } from "../../lifecycle/catalogs/showing.ts";
import { endOf, isOver, placeName } from "../../lifecycle/catalogs/slots.ts";
import { cutRowFinding, mayBeCut, priceFinding } from "../../lifecycle/catalogs/trust.ts";
import { editionOf, PlanReader } from "../../plan/figures.ts";
import { usesPrice } from "../../plan/plan.ts";
import { NEVER, productAt } from "../../plan/times.ts";
import { isContradicted } from "../compare.ts";
import { photosIn } from "../photos/placeholders.ts";
import { changesBetween } from "./changes.ts";
import { videosToKeep, withVideos } from "./mend.ts";

/** A product's new snapshot, with what the catalog has of it. */
export interface Case {
  found: Snapshot;
  at: Place;
  trusts: Doubt[];
  before: KnownProduct | undefined;
  older: Snapshot | undefined;
  /** For a product that comes back: the snapshot that it left with. */
  last?: Snapshot;
  /** The earlier snapshots that its stand-ins are from. */
  standIns: Place[];
  /** The snapshot without its placeholders, where it has any. */
  mended?: Snapshot;
}

/** What becomes of one product. */
export interface Verdict {
  id: string;
  /** Undefined takes it out of the catalog. */
  known: KnownProduct | undefined;
  changes: ProductChange[];
  /** The snapshot whose videos it stops wanting, and the one whose videos it wants. */
  drops?: Snapshot;
  takes?: Snapshot;
  /** It loses all its videos in some locale, and not by a change of plan. */
  leaves?: boolean;
}

export const asHeld = (changes: ProductChange[]) => changes.map((change) => ({ ...change, held: true as const }));

/** Judges the products of one import. A snapshot that has to be changed is to be stored at `mendedAt`. */
export function createJudge(
  record: Import,
  setup: Setup,
  { isCut, isNewSelection }: { isCut: boolean; isNewSelection: boolean },
) {
  const { plan, lastRow, readAt = 0 } = setup;
  const reader = new PlanReader(plan);
  const changesSince = (older: Snapshot | undefined, newer: Snapshot) =>
    changesBetween(older && { ...older, product: productAt(older.product, readAt) }, newer, reader);
  const showsPrice = usesPrice(plan);

  function doubted(
    { found, at, before }: Case,
    finding: Finding,
    changes: ProductChange[],
  ): Verdict & { known: KnownProduct } {
    const { id } = found.product;
    const known: KnownProduct = { ...(before ?? { id, videos: 0, photos: [] }), doubted: at, findings: [finding] };
    // The file has it again.
    if (known.hold === "removal") known.hold = undefined;
    return { id, known, changes: asHeld(changes) };
  }

  function believed(given: Case, mendedAt: Place): Verdict {
    const { found, at, before, older, standIns, mended } = given;
    const { product } = found;
    const kept = older && before ? videosToKeep(mended ?? found, older, before, setup, record.partial) : [];
    const takes = older && kept.length > 0 ? withVideos(mended ?? found, older, kept) : (mended ?? found);
    const keptFigures = Object.entries(before?.figures ?? {}).filter(([edition]) =>
      kept.some((video) => editionOf(video) === edition),
    );
    const figures = reader.figuresOf(product);
    const earlier = [...(older && before?.at && hasStandIns(older, takes) ? [before.at] : []), ...standIns];
    const photos = photosIn(takes);
    const until = takes.videos.reduce((last, video) => Math.max(last, endOf(video)), 0);
    const known: KnownProduct = {
      id: product.id,
      hash: found.hash,
      recipe: record.recipe,
      at: takes === found ? at : mendedAt,
      videos: takes.videos.length,
      until: until > 0 && until < NEVER ? until : undefined,
      variants: product.variants,
      earlier: earlier.length > 0 ? earlier : undefined,
      doubted: mended && at,
      photos: photos.length > 0 ? photos : (before?.photos ?? []),
      figures: keptFigures.length > 0 ? { ...figures, ...Object.fromEntries(keptFigures) } : figures,
      findings: takes.findings.length > 0 ? takes.findings : undefined,
    };
    // An amendment takes up a row that was read earlier, and a stopped file may have spoken since.
    if (record.covers && isContradicted(known, before?.said)) known.said = before?.said;
    const changes = changesSince(older, takes);
    const isByPlan = (before?.recipe !== record.recipe || isNewSelection) && changes.length === 0;
    const has = new Set(takes.videos.map(({ locale }) => locale));
    const loses = older?.videos.some(
      (video) => plan.locales.includes(video.locale) && !has.has(video.locale) && !isOver(video, readAt),
    );
    const drops = before?.hold === "price" ? undefined : older;
    return { id: product.id, known, changes, drops, takes, leaves: drops && loses && !isByPlan };
  }

  return (given: Case, mendedAt: Place): Verdict => {
    const { found, before, older, last = older, trusts } = given;
    const { product } = found;
    const changes = () => changesSince(older, given.mended ?? found);
    if (isCut && mayBeCut(product, lastRow, before) && !trusts.includes("row") && changes().length > 0)
      return doubted(given, cutRowFinding(product), changes());
    const finding =
      last &&
      showsPrice &&
      !trusts.includes("price") &&
      priceFinding(productAt(last.product, readAt), product, plan.locales);
    if (!finding) return believed(given, mendedAt);
    const verdict = doubted(given, finding, changes());
    return {
      ...verdict,
      known: { ...verdict.known, hold: "price", said: record.covers && before?.said },
      drops: before?.hold === "price" ? undefined : older,
    };
  };
}

function hasStandIns(older: Snapshot, snapshot: Snapshot): boolean {
  const places = new Map<string, Snapshot["videos"]>();
  for (const video of snapshot.videos) places.set(placeName(video), [...(places.get(placeName(video)) ?? []), video]);
  return older.videos.some((video) =>
    places
      .get(placeName(video))
      ?.some(
        (successor) =>
          successor.id !== video.id && mayStandIn({ video, snapshot: older }, { video: successor, snapshot }),
      ),
  );
}
