import { nameKey } from "../base/hash.ts";
import { catalogId } from "../lifecycle/catalogs/catalog.ts";
import type { State } from "../lifecycle/states.ts";

export function monthOf(time: number): string {
  const date = new Date(time);
  return `${date.getUTCFullYear()}-${String(date.getUTCMonth() + 1).padStart(2, "0")}`;
}

export function budgetField(catalog: string, month: string): string {
  return `${nameKey(catalog)}:${month}`;
}

/** Key names, below the prefix. Sorted sets of job ids have score 0, so that they page by id. */
export const keys = {
  meta: "meta",
  stream: "ledger",
  /** The archive segments that the stream continues. */
  segments: "segments",
  /** Job → its last entries in histories that a loss of Redis cut off. */
  earlierEntries: "earlier-entries",
  due: "due",
  /** Jobs for which a decision is being stored, by when it should have reached the ledger. */
  pendingDecisions: "deciding",
  pauses: "pauses",
  /** Catalog and month → reserved and spent. */
  committed: "committed",
  /** Provider → reserved and spent, over all time. */
  providerSpend: "provider-spend",
  /** Provider and task id → the send that owns it. */
  tasks: "tasks",
  /** Sends that may have been charged, by time. */
  charges: "charges",
  counters: "counters",
  /** Stopped jobs by state and error class. */
  causes: "causes",
  /** Import, source or paused provider → the id of its last webhook. */
  announced: "announced",
  workers: "workers",
  images: "images",
  imports: "imports",
  /** Catalog → a number that grows whenever what it shows may have changed. */
  feedVersions: "feed-versions",
  /** Products that have a stand-in, by when that was last looked at. */
  standIns: "stand-ins",
  /** Products that have a slot that ends, by when the first does. */
  expiringSlots: "expiring-slots",
  catalogs: "catalogs",
  /** These two are the search index: see search.ts. */
  phrases: "phrases",
  wordEndings: "word-endings",
  /** Sessions that were signed out of, by when they would have run out. */
  endedSessions: "ended-sessions",
  awaitingApproval: "awaiting-approval",
  /** Paid jobs whose inputs have changed since they were bought. */
  stale: "stale",
  unknownSends: "unknown-sends",
  /** Set once `slotDecisions` has the rejections that earlier releases recorded. */
  slotDecisionsIndexed: "slot-decisions-indexed",
  state: (state: State) => `state:${state}`,
  stoppedBy: (state: State, error: string) => `stopped:${state}:${error}`,
  /** The jobs in this state that no webhook has told of. */
  unannounced: (state: State) => `unannounced:${state}`,
  /** Ended jobs that no slot has, by since when. */
  unused: (cost: "free" | "paid") => `unused:${cost}`,
  /** Like `counts`, it takes the id of a catalog or of an import. */
  jobsOf: (id: string) => `jobs:${id}`,
  jobsOfProduct: (product: string) => `product:${nameKey(product)}`,
  /** The product's videos that a person has rejected, or taken back from a carried rejection. */
  slotDecisions: (product: string) => `slot-decisions:${nameKey(product)}`,
  dependentsOf: (id: string) => `videos:${id}`,
  counts: (id: string) => `counts:${id}`,
  checkedChunks: (importId: string) => `checked:${importId}`,
  importsOfCatalog: (catalog: string) => `imports:${nameKey(catalog)}`,
  /** Those whose records are in Redis. */
  recentImports: (catalog: string) => `recent:${catalogId(catalog)}`,
  /** Those that are not done. While there is one, nothing of the catalog's is started. */
  openImports: (catalog: string) => `open:${catalogId(catalog)}`,
  productsOf: (catalog: string) => `products:${catalogId(catalog)}`,
  budget: (catalog: string) => `budget:${nameKey(catalog)}`,
  overBudget: (catalog: string) => `over-budget:${nameKey(catalog)}`,
  awaitingPrice: (catalog: string) => `awaiting-price:${nameKey(catalog)}`,
  /** The prices that finished tasks showed, by when they last did. */
  prices: (priceKey: string) => `prices:${priceKey}`,
  backlog: (lane: string, catalogId: string) => `backlog:${lane}:${catalogId}`,
  turns: (lane: string) => `turns:${lane}`,
  seats: (lane: string) => `slots:${lane}`,
  link: (id: string, send: number) => `link:${id}:${send}`,
  lock: (name: string) => `lock:${name}`,
};
