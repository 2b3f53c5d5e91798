import type { Micros } from "../../base/money.ts";
import type { Finding } from "../../catalog/product.ts";
import type { PaidKind } from "../../plan/wanted.ts";
import { RETRY_LIMITS } from "../error-classes.ts";
import type { Clock } from "../job.ts";

/** What a file is not believed about until a person says so. */
export const DOUBTS = ["removals", "price", "row", "photo"] as const;
export type Doubt = (typeof DOUBTS)[number];

/** An import as it was sent. It never changes. */
export interface FiledImport {
  kind: "import";
  id: string;
  catalog: string;
  /** 1, 2, 3… within the catalog. */
  sequence: number;
  previous?: string;
  at: number;
  sender: string;
  /** Covers the file, the plan, their local files and the options. */
  fingerprint: string;
  /** Covers all but a product's own row that shapes its jobs. Imports of formats 1 to 3 have none. */
  recipe?: string;
  /** Names its chunks and its notice, which are worked out anew each time that filing it is tried. */
  stamp?: string;
  file: { name: string; sha256: string; bytes: number };
  /** A finding stopped it. It is kept so that the corrected file can point at it. */
  rejected: boolean;
  partial: boolean;
  sample?: number;
  /** Photos at unchanged addresses are not asked after. */
  keepsPhotos?: true;
  /** Its file came from the address that the catalog follows. */
  isFetched?: true;
  /** What its sender vouched for. */
  trusts?: Doubt[];
  /** As far as the file alone shows. Its summary has the final count. */
  heldRemovals?: number;
  budget?: Micros;
  /** The sequence of the import that changed the catalog's budget to this amount. A raise lasts until the next change. */
  budgetSetBy?: number;
  policy: { unknownSubmit: "hold" | "resubmit"; approval: "auto" | "manual"; decode: boolean };
  products: number;
  /** Accepting or retrying a row adds chunks after these. */
  filedChunks: number;
  /** From when the first of its products' prices is not known, or the end of time. */
  pricesUntil?: number;
}

/** A field of a product that differs from what the catalog had. The field `product` is one that came or went. */
export interface ProductChange {
  product: string;
  field: string;
  old: string | null;
  new: string | null;
  /** For a price: the old one's, and the new one's. */
  currencies?: [string | null, string | null];
  /** It takes effect only once a person has released or accepted it. */
  held?: true;
}

/** What is to be bought, by kind. */
export type Basket = Partial<Record<PaidKind, { count: number; amount: Micros }>>;

export function addToBasket(basket: Basket, kind: PaidKind, count: number, amount: Micros): void {
  basket[kind] = { count: count + (basket[kind]?.count ?? 0), amount: amount + (basket[kind]?.amount ?? 0) };
}

export interface ImportSummary {
  /** How many of the import's chunks it covers. */
  chunks: number;
  /** The name of its report, where that is not the number of chunks. */
  report?: string;
  diff: { new: number; changed: number; unchanged: number; removed: number };
  /** The price of what nobody had paid for. */
  estimated: Micros;
  /** For the products that it changes. */
  basket?: Basket;
  findings: Partial<Record<Finding["action"], number>>;
  /** Enough to show without reading the report. */
  firstFindings: Finding[];
  changes?: number;
  firstChanges?: ProductChange[];
  heldRemovals?: number;
  /** Some of its file was not believed. */
  hadDoubts?: true;
}

/** What has been asked of an import, by its file and by people since. */
export interface Steering {
  chunks: number;
  /** The sample's hold is lifted. */
  released?: true;
  /** Its held removals are to go ahead. */
  confirmed?: true;
  cancelled?: true;
}

/** What a revision of the catalog did for an import. */
export interface Revised {
  revision: number;
  covers: Steering;
  summary?: ImportSummary;
  /** It changed nothing, so it is another name for the work of this one. */
  sameAs?: string;
  /** Its file was never taken in. */
  skipped?: true;
}

/** Jobs by `KIND:STATE`. */
export type Counts = Record<string, number>;

export const PHASES = ["validating", "expanding", "releasing", "withdrawing", "done"] as const;
export type Phase = (typeof PHASES)[number];

export interface Import extends FiledImport, Steering, Partial<Revised> {
  phase: Phase;
  /** Once it has ended: the jobs that no longer count for it, as they last stood. */
  counts?: Counts;
  /** Storage lost its files. */
  recovered?: true;
  dueAt?: number;
  /** Why it is not moving. */
  problem?: string;
  /** How often a step of this phase has thrown. */
  failures?: number;
  /** The jobs that Redis had no room for. */
  lacksRoomFor?: number;
}

export function filedPartOf(record: Import): FiledImport {
  const { chunks, released, confirmed, cancelled, revision, covers, summary, sameAs, skipped, ...rest } = record;
  const { phase, counts, recovered, dueAt, problem, failures, lacksRoomFor, ...filed } = rest;
  return filed;
}

export function steeringOf({ chunks, released, confirmed, cancelled }: Import): Steering {
  return { chunks, released, confirmed, cancelled };
}

export function inPhase(record: Import, phase: Phase, dueAt: number): Import {
  const fresh = { problem: undefined, failures: undefined, lacksRoomFor: undefined };
  return { ...record, ...fresh, phase, dueAt: phase === "done" ? undefined : dueAt };
}

/** What the import has yet to put to its catalog, once its last revision has been applied. */
export function nextPhase(record: Import): Phase {
  const { covers, cancelled } = record;
  if (!covers) return record.rejected || cancelled ? "withdrawing" : "validating";
  if (cancelled) return covers.cancelled ? "done" : "withdrawing";
  if (record.chunks > covers.chunks) return "validating";
  return record.released === covers.released && record.confirmed === covers.confirmed ? "done" : "releasing";
}

export function newImport(filed: FiledImport, dueAt: number): Import {
  const record: Import = { ...filed, phase: "done", chunks: filed.filedChunks };
  return inPhase(record, nextPhase(record), dueAt);
}

/** An import that is being applied comes to what is asked of it afterwards. */
export function steered(before: Import, asked: Partial<Steering>, dueAt: number): Import {
  const record = { ...before, ...asked };
  return record.phase === "expanding" ? record : inPhase(record, nextPhase(record), dueAt);
}

export function holdsSample(record: Import): boolean {
  return record.sample !== undefined && !record.released;
}

/** The import after a step that threw: due again later, or stopped with the cause once it has no retries left. */
export function afterFailure(record: Import, message: string, { now, retryMs }: Clock): Import {
  const failures = (record.failures ?? 0) + 1;
  if (failures <= RETRY_LIMITS.internal) return { ...record, failures, dueAt: now + retryMs * failures };
  const problem = `It stopped while ${record.phase}: ${message} Mend that and run \`audit --repair\`, or import again.`;
  return { ...record, failures, problem, dueAt: undefined };
}
