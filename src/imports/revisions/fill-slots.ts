import { isDeepStrictEqual } from "node:util";
import type { Snapshot } from "../../evidence/import-files.ts";
import type { Change, Stored, Why } from "../../ledger/ledger.ts";
import type { CatalogFacts, KnownProduct, Place } from "../../lifecycle/catalogs/known-products.ts";
import { isFit, mayStandIn, type VideoInSnapshot } from "../../lifecycle/catalogs/showing.ts";
import {
  isOver,
  type ProductSlots,
  placeName,
  productSlotsId,
  type Slot,
  slotName,
  useUnder,
} from "../../lifecycle/catalogs/slots.ts";
import { carryRejection } from "../../lifecycle/decisions/carried-rejections.ts";
import { depthOf, followInputs, inputsOf } from "../../lifecycle/dependencies.ts";
import { type Clock, type Job, newJob, type Seed, type Use } from "../../lifecycle/job.ts";
import { adopt, catalogsOf, isWanted, withdraw } from "../../lifecycle/ownership.ts";
import { releaseHold } from "../../lifecycle/resume.ts";
import { purchasesBehind } from "../../plan/expansion/purchases.ts";
import { contradicts, editionOf } from "../../plan/figures.ts";
import { NEVER } from "../../plan/times.ts";
import type { WantedVideo } from "../../plan/wanted.ts";
import { readSlotDecisions } from "../../runtime/carried-rejections.ts";
import { type Context, clockOf } from "../../runtime/context.ts";
import { JobSet } from "../../runtime/job-set.ts";
import { hasChains, purchaseSeed, videoSeed } from "../seeds.ts";

/** Some of one product's slots, to be brought to what the catalog knows of it. One with many takes several writes. */
export interface Part {
  id: string;
  from: Stored<ProductSlots> | undefined;
  /** Undefined for a product that is removed. */
  source?: { known: KnownProduct; snapshot: Snapshot; earlier: { at: Place; snapshot: Snapshot }[] };
  /** The videos to want, and the slots to give up. */
  videos: WantedVideo[];
  obsolete: Slot[];
  isLast: boolean;
}

export interface Filling {
  catalog: string;
  prices: CatalogFacts["prices"];
  /** The import that owns the jobs of products that no partial import has named. */
  owner: string;
  /** The import that this revision ends. It goes on counting the jobs that end with it. */
  ends?: string;
  /** No video of this catalog can have been made before. */
  isFirst: boolean;
}

type Candidate = VideoInSnapshot & { at: Place };

/** What a slot has done to a job. `seed` is there if it has taken it. */
interface Touch {
  seed?: Seed;
  part: Part;
}

/** Works out one write: the parts' slots, and every job that those take or let go of. */
export class SlotFiller {
  readonly jobs: JobSet;
  readonly #context: Context;
  readonly #filling: Filling;
  readonly #touched = new Map<string, Touch>();
  #clock: Clock;

  constructor(context: Context, filling: Filling) {
    this.#context = context;
    this.#filling = filling;
    this.#clock = clockOf(context);
    this.jobs = new JobSet(context, filling.catalog);
  }

  async changesFor(parts: Part[]): Promise<Change[]> {
    const work = parts.map((part) => {
      const slots = new Map(part.from?.record.slots.map((slot) => [slot.name, slot]));
      const current = part.videos.filter((video) => !isOver(video, this.#clock.now));
      const wanted = current.map((video) => ({
        video,
        was: slots.get(slotName(video)),
        candidates: candidatesFor(video, part),
      }));
      return { part, slots, wanted, given: [...wanted.flatMap(({ was }) => was ?? []), ...part.obsolete] };
    });
    const videos = work.flatMap(({ wanted }) =>
      wanted.flatMap(({ video, candidates }) => [video, ...candidates.map((one) => one.video)]),
    );
    const had = work.flatMap(({ given }) =>
      given.flatMap(({ video, standIn }) => (standIn ? [video, standIn.video] : video)),
    );
    const mustBeNew = new Set(this.#filling.isFirst ? videos.map(({ id }) => id) : []);
    const purchases = work.flatMap(({ part, wanted }) => [
      ...purchasesBehind(part.videos, part.source?.snapshot.purchases ?? []),
      ...wanted.flatMap(({ candidates }) =>
        candidates.flatMap((one) => purchasesBehind([one.video], one.snapshot.purchases)),
      ),
    ]);
    await this.jobs.read([...[...purchases, ...videos].map(({ id }) => id), ...had], (id) => mustBeNew.has(id));
    this.#clock = clockOf(this.#context);

    for (const { part, given } of work) for (const slot of given) this.#letGo(slot, part);
    for (const { part, wanted } of work) for (const { video } of wanted) this.#take(video, part);
    this.jobs.useAsCounted();
    const touched = [...this.#touched]
      .flatMap(([id, touch]) => ({ touch, job: this.jobs.find(id) as Job }))
      .filter(({ job }) => job);
    const decisions = await readSlotDecisions(this.#context, [
      ...touched.map(({ job }) => job),
      ...videos.map((video) => this.#seedOf(video)),
    ]);
    const settle = (job: Job) =>
      this.jobs.set(carryRejection(followInputs(job, this.jobs.find, this.#clock), decisions, this.#clock));
    const inOrder = touched.map((one) => ({ ...one, depth: depthOf(one.job, this.jobs.find) }));
    for (const { job, touch } of inOrder.sort((a, b) => a.depth - b.depth)) settle(this.#settled(job, touch));

    const changes = work.flatMap(({ part, slots, wanted }) => {
      for (const { name } of part.obsolete) slots.delete(name);
      for (const { video, candidates } of wanted) {
        const standIn = this.#standInFor(video, candidates, settle);
        const use = this.#useOf(video, part);
        slots.set(slotName(video), {
          name: slotName(video),
          video: video.id,
          ...(video.airing && { airing: video.airing }),
          ...(use && { use }),
          ...(standIn && { standIn }),
        });
      }
      return this.#changeOf(part, slots);
    });
    this.jobs.useAsCounted();
    return [...changes, ...this.jobs.changes(eventOf)];
  }

  #letGo({ video, use = "wanted", standIn }: Slot, part: Part): void {
    for (const id of this.jobs.count(video, use, -1)) this.#touched.set(id, { part });
    if (standIn) this.jobs.count(standIn.video, "kept", -1);
  }

  /** Nothing is bought for a video that a newer row contradicts, since it could not be shown. */
  #useOf(video: WantedVideo, { source }: Part): Use | undefined {
    const { hold, said, figures } = source?.known ?? {};
    const isContradicted = (video.airing?.times ?? [[0, NEVER]]).every(([from, until]) => {
      const start = Math.max(from, this.#clock.now);
      return until <= start || contradicts(said, figures?.[editionOf(video)], [start, start + 1]);
    });
    return useUnder(hold) ?? (isContradicted ? "stopped" : undefined);
  }

  #take(video: WantedVideo, part: Part): void {
    const { known, snapshot } = part.source as NonNullable<Part["source"]>;
    const use = this.#useOf(video, part) ?? "wanted";
    const { catalog, prices, owner } = this.#filling;
    const [by, isChained] = [{ id: known.import ?? owner, catalog }, hasChains(snapshot)];
    const paid = purchasesBehind([video], snapshot.purchases).map((one) => purchaseSeed(one, prices, by, isChained));
    for (const seed of [...paid, videoSeed(video, by)]) {
      if (!this.jobs.find(seed.id)) this.#make(seed, use === "wanted" || use === "sample");
      this.#touched.set(seed.id, { seed, part });
    }
    this.jobs.count(video.id, use, 1);
  }

  #seedOf(video: WantedVideo): Seed {
    return videoSeed(video, { id: this.#filling.owner, catalog: this.#filling.catalog });
  }

  /** One that is not to be made may still be finished by its input, as after a loss of Redis. */
  #make(seed: Seed, isToBeMade: boolean): void {
    const job = newJob(seed, this.#clock.now);
    this.jobs.set(isToBeMade ? job : followInputs(releaseHold(job, this.#clock), this.jobs.find, this.#clock));
  }

  #settled(before: Job, { seed, part }: Touch): Job {
    const job = this.#counted(before, seed !== undefined, part);
    if (isWanted(job)) return adopt(job, seed, this.#clock);
    const endedBy = seed && part.source?.known.hold === "cancelled" ? "import" : "superseded";
    return withdraw(job, endedBy, inputsOf(job, this.jobs.find), this.#clock);
  }

  /** The job with the imports that count it. */
  #counted(job: Job, isTaken: boolean, { from, source }: Part): Job {
    const [was, is] = [from?.record.import, source?.known.import];
    const { catalog, ends } = this.#filling;
    if (!isTaken) return ends && !was && !catalogsOf(job).includes(catalog) ? { ...job, lastImport: ends } : job;
    const others = (job.imports ?? []).filter((id) => id !== was && id !== is);
    const imports = is ? [...others, is] : others;
    const isSame = !job.lastImport && isDeepStrictEqual(imports.toSorted(), (job.imports ?? []).toSorted());
    return isSame ? job : { ...job, imports: imports.length > 0 ? imports : undefined, lastImport: undefined };
  }

  #standInFor(video: WantedVideo, candidates: Candidate[], settle: (job: Job) => void): Slot["standIn"] {
    const { find } = this.jobs;
    if (candidates.length === 0 || isFit(find(video.id), find)) return undefined;
    for (const { video: older, at } of candidates) {
      if (!find(older.id)) {
        this.#make(this.#seedOf(older), false);
        settle(find(older.id) as Job);
      }
      if (!isFit(find(older.id), find)) continue;
      this.jobs.count(older.id, "kept", 1);
      return { video: older.id, at };
    }
    return undefined;
  }

  /** What is known of the product comes with its last slots, so that no older video is ever judged by newer figures. */
  #changeOf({ id, from, source, isLast }: Part, filled: Map<string, Slot>): Change[] {
    const event = "applying";
    if (filled.size === 0) return from ? [{ from, to: from.record, event, removes: true }] : [];
    const slots =
      isLast && source
        ? source.snapshot.videos.flatMap((video) => filled.get(slotName(video)) ?? [])
        : [...filled.values()];
    const to =
      source && (isLast || !from)
        ? slotsOf(this.#filling.catalog, id, source, slots)
        : { ...(from as Stored<ProductSlots>).record, slots };
    return JSON.stringify(to) === JSON.stringify(from?.record) ? [] : [{ from, to, event }];
  }
}

function slotsOf(
  catalog: string,
  product: string,
  { known, snapshot }: NonNullable<Part["source"]>,
  slots: Slot[],
): ProductSlots {
  const {
    name,
    skus,
    link,
    locales,
    price_until: priceUntil,
    lacks_sku: lacksSku,
    shop_ids: shopIds,
  } = snapshot.product;
  const links = Object.entries(locales).flatMap(([locale, local]) => (local.link ? [[locale, local.link]] : []));
  const { figures, said, hold, import: own } = known;
  return {
    ...{ kind: "slots", id: productSlotsId(catalog, product), catalog, product, name, skus, lacksSku, shopIds, link },
    ...{
      links: links.length > 0 ? Object.fromEntries(links) : undefined,
      priceUntil,
      figures,
      said,
      hold,
      import: own,
      slots,
    },
  };
}

function candidatesFor(video: WantedVideo, { source }: Part): Candidate[] {
  return (source?.earlier ?? []).flatMap(({ at, snapshot }) => {
    const older = snapshot.videos.filter((one) => one.id !== video.id && placeName(one) === placeName(video));
    return older
      .map((one) => ({ video: one, snapshot, at }))
      .filter((candidate) => source && mayStandIn(candidate, { video, snapshot: source.snapshot }));
  });
}

function eventOf(before: Job | undefined, after: Job): Why["event"] {
  if (!before) return "created";
  if (!isWanted(after))
    return after.uses && before.state === after.state && !catalogsOf(after).length ? "stands_in" : "withdrawn";
  return before.hold === "sample" && isWanted(before) ? "released" : "wanted_again";
}
