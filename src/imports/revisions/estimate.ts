import { IdSet } from "../../base/hash.ts";
import type { Micros } from "../../base/money.ts";
import type { Snapshot } from "../../evidence/import-files.ts";
import { countsOf } from "../../ledger/imports.ts";
import { firstPriceKeyOf } from "../../ledger/indexes/footprint.ts";
import { BATCH } from "../../ledger/ledger.ts";
import { catalogId } from "../../lifecycle/catalogs/catalog.ts";
import { addToBasket, type Basket } from "../../lifecycle/catalogs/import.ts";
import type { CatalogFacts } from "../../lifecycle/catalogs/known-products.ts";
import { isPaid, type Job } from "../../lifecycle/job.ts";
import { isUnbought } from "../../lifecycle/ownership.ts";
import { purchasesBehind } from "../../plan/expansion/purchases.ts";
import { priceKey } from "../../plan/identity.ts";
import type { PaidKind, Route } from "../../plan/wanted.ts";
import { priceBook } from "../../purchase/budget/prices.ts";
import type { Context } from "../../runtime/context.ts";
import { findJobRecords } from "../../runtime/ended.ts";

/** Prices a revision from the purchases that it touches. The catalog's counters give those that it does not. */
export class Estimate {
  readonly #context: Context;
  readonly #catalog: string;
  readonly #prices: CatalogFacts["prices"];
  readonly #taken = new IdSet();
  /** By purchase: the slots that let go of it. */
  readonly #dropped = new Map<string, number>();
  /** By price key: the unbought jobs that its products want, and those that the counters have and must not. */
  readonly #own = new Map<string, number>();
  readonly #recounted = new Map<string, number>();
  readonly #kinds = new Map<string, PaidKind>();
  newPurchases = 0;

  constructor(context: Context, catalog: string, prices: CatalogFacts["prices"]) {
    this.#context = context;
    this.#catalog = catalog;
    this.#prices = prices;
  }

  drop({ videos, purchases }: Snapshot): void {
    for (const video of videos) for (const { id } of purchasesBehind([video], purchases)) add(this.#dropped, id, 1);
  }

  async take(snapshots: Snapshot[]): Promise<void> {
    const purchases = snapshots.flatMap((snapshot) => snapshot.purchases).filter(({ id }) => this.#taken.add(id));
    const jobs = await findJobRecords(
      this.#context,
      purchases.map(({ id }) => id),
    );
    for (const wanted of purchases) {
      const job = jobs.get(wanted.id);
      this.newPurchases += Number(!job?.uses);
      if (!job || isUnbought(job)) {
        const key = priceKey(wanted.routes[0] as Route, wanted);
        add(this.#own, key, 1);
        this.#kinds.set(key, wanted.kind);
      }
      if (job && this.#slotsWith(job) > 0) this.#recount(job);
    }
    for (const { id } of purchases) this.#dropped.delete(id);
  }

  /** What its products have yet to buy. */
  async byKind(): Promise<Basket> {
    const basket: Basket = {};
    for (const [key, count] of this.#own)
      addToBasket(basket, this.#kinds.get(key) as PaidKind, count, await this.#priceOf([[key, count]]));
    return basket;
  }

  /** `own`: for its products. `more`: beyond what the catalog was to pay before. `all`: for the whole catalog. */
  async totals(): Promise<Record<"own" | "more" | "all", Micros>> {
    const { ledger } = this.#context;
    const dropped = [...this.#dropped].filter(([id]) => !this.#taken.has(id));
    for (let start = 0; start < dropped.length; start += BATCH) {
      const slots = new Map(dropped.slice(start, start + BATCH));
      for (const { record: job } of (await ledger.readMany([...slots.keys()])).values())
        if (this.#slotsWith(job) > 0 && this.#slotsWith(job) <= (slots.get(job.id) ?? 0)) this.#recount(job);
    }
    const counters = Object.entries(await countsOf(ledger, catalogId(this.#catalog)));
    const counted = counters.flatMap(([field, jobs]) =>
      field.startsWith("unbought:") ? [[field.split(":")[1], jobs] as [string, number]] : [],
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

  async #priceOf(jobs: Iterable<[key: string, count: number]>): Promise<Micros> {
    const reported = priceBook(this.#context.ledger);
    let total = 0;
    for (const [key, count] of jobs) {
      const planned = this.#prices[key];
      if (planned) total += count * (await reported.amountFor(key, planned));
    }
    return total;
  }
}

function add(counts: Map<string, number>, key: string, more: number): void {
  counts.set(key, (counts.get(key) ?? 0) + more);
}
