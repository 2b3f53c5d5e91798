import type { Micros } from "../../base/money.ts";
import type { Snapshot } from "../../evidence/import-files.ts";
import { firstPriceKeyOf } from "../../ledger/footprint.ts";
import { countsOf } from "../../ledger/imports.ts";
import { BATCH } from "../../ledger/ledger.ts";
import { catalogId } from "../../lifecycle/catalogs/catalog.ts";
import type { CatalogFacts } from "../../lifecycle/catalogs/known-products.ts";
import { isPaid, type Job } from "../../lifecycle/job.ts";
import { isUnbought } from "../../lifecycle/ownership.ts";
import { priceKey } from "../../plan/identity.ts";
import type { Route } from "../../plan/wanted.ts";
import { priceBook } from "../../purchase/prices.ts";
import type { Context } from "../../runtime/context.ts";
import { findJobRecords } from "../../runtime/ended.ts";

/** 52 bits of a hash as a number: a million of them fit in memory where the texts would not. */
function brief(id: string): number {
  return Number.parseInt(id.slice(-13), 16);
}

/** Prices a revision from the clips that it touches. The catalog's counters give those that it does not. */
export class Estimate {
  readonly #context: Context;
  readonly #catalog: string;
  readonly #prices: CatalogFacts["prices"];
  readonly #taken = new Set<number>();
  /** By clip: the slots that let go of it. */
  readonly #dropped = new Map<string, number>();
  /** By price key: the unbought clips that its products want, and those that the counters have and must not. */
  readonly #own = new Map<string, number>();
  readonly #recounted = new Map<string, number>();
  newClips = 0;

  constructor(context: Context, catalog: string, prices: CatalogFacts["prices"]) {
    this.#context = context;
    this.#catalog = catalog;
    this.#prices = prices;
  }

  drop({ videos }: Snapshot): void {
    for (const { clip } of videos) if (clip) this.#dropped.set(clip, (this.#dropped.get(clip) ?? 0) + 1);
  }

  async take(snapshots: Snapshot[]): Promise<void> {
    const clips = snapshots
      .flatMap((snapshot) => snapshot.clips)
      .filter(({ id }) => !this.#taken.has(brief(id)) && this.#taken.add(brief(id)));
    const jobs = await findJobRecords(
      this.#context,
      clips.map(({ id }) => id),
    );
    for (const { id, routes, shot } of clips) {
      const job = jobs.get(id);
      this.newClips += Number(!job?.uses);
      if (!job || isUnbought(job)) add(this.#own, priceKey(routes[0] as Route, shot), 1);
      if (job && this.#slotsWith(job) > 0) this.#recount(job);
    }
    for (const { id } of clips) this.#dropped.delete(id);
  }

  /** `own`: for its products. `more`: beyond what the catalog was to pay before. `all`: for the whole catalog. */
  async totals(): Promise<Record<"own" | "more" | "all", Micros>> {
    const { ledger } = this.#context;
    const dropped = [...this.#dropped].filter(([id]) => !this.#taken.has(brief(id)));
    for (let start = 0; start < dropped.length; start += BATCH) {
      const slots = new Map(dropped.slice(start, start + BATCH));
      for (const { record: job } of (await ledger.readMany([...slots.keys()])).values())
        if (this.#slotsWith(job) > 0 && this.#slotsWith(job) <= (slots.get(job.id) ?? 0)) this.#recount(job);
    }
    const counters = Object.entries(await countsOf(ledger, catalogId(this.#catalog)));
    const counted = counters.flatMap(([field, clips]) =>
      field.startsWith("unbought:") ? [[field.split(":")[1], clips] as [string, number]] : [],
    );
    const [own, recounted, before] = [
      await this.#priceOf(this.#own),
      await this.#priceOf(this.#recounted),
      await this.#priceOf(counted),
    ];
    return { own, more: own - recounted, all: Math.max(own, own + before - recounted) };
  }

  #slotsWith({ uses = [] }: Job): number {
    return uses.reduce(
      (sum, [catalog, use, slots]) => sum + (catalog === this.#catalog && use !== "kept" ? slots : 0),
      0,
    );
  }

  #recount(job: Job): void {
    if (isPaid(job) && isUnbought(job)) add(this.#recounted, firstPriceKeyOf(job), 1);
  }

  async #priceOf(clips: Iterable<[key: string, count: number]>): Promise<Micros> {
    const reported = priceBook(this.#context.ledger);
    let total = 0;
    for (const [key, count] of clips) {
      const planned = this.#prices[key];
      if (planned) total += count * (await reported.amountFor(key, planned));
    }
    return total;
  }
}

function add(counts: Map<string, number>, key: string, more: number): void {
  counts.set(key, (counts.get(key) ?? 0) + more);
}
