import type { Micros } from "../base/money.ts";
import type { Finding } from "../catalog/product.ts";
import { RETRY_LIMITS } from "./error-classes.ts";
import type { Clock } from "./job.ts";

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
  /** The live import with the same fingerprint. Only images can differ, so it is superseded only once they do. */
  repeats?: { id: string; spent: Micros };
  file: { name: string; sha256: string; bytes: number };
  /** A finding stopped it. It is kept so that the corrected file can point at it. */
  rejected: boolean;
  partial: boolean;
  sample?: number;
  budget?: Micros;
  /** The sequence of the import that changed the catalog's budget to this amount. A raise lasts until the next change. */
  budgetSetBy?: number;
  policy: { unknownSubmit: "hold" | "resubmit"; approval: "auto" | "manual"; decode: boolean };
  products: number;
  /** Accepting or retrying a row adds chunks after these. */
  filedChunks: number;
  /** When the first of its products' dated sales starts or ends, or the end of time. */
  pricesUntil?: number;
}

export interface ImportSummary {
  /** How many of the import's chunks it covers. */
  chunks: number;
  videos: number;
  clips: number;
  diff: { new: number; changed: number; unchanged: number; removed: number };
  /** The price of the clips that nobody had paid for. */
  estimated: Micros;
  findings: Partial<Record<Finding["action"], number>>;
  /** Enough to show without reading the report. */
  firstFindings: Finding[];
}

export const PHASES = ["validating", "expanding", "releasing", "withdrawing", "done"] as const;
export type Phase = (typeof PHASES)[number];

export interface Import extends FiledImport {
  standing: "live" | "superseded" | "cancelled" | "rejected";
  phase: Phase;
  chunks: number;
  /** It wants just what the import that it repeats does, which keeps the jobs. */
  sameAs?: string;
  /** Redis lost its jobs, and they are being made again. */
  restoring?: true;
  /** Storage lost its files, and they were made again from its jobs. */
  recovered?: true;
  /** The sample's hold is lifted. */
  released?: true;
  /** The next video to expand. `products` counts those that have filled up the sample. */
  expanded?: { chunk: number; entry: number; video?: number; products: number };
  /** The last job that releasing or withdrawing has dealt with. */
  after?: string;
  dueAt?: number;
  summary?: ImportSummary;
  /** Why it is not moving. */
  problem?: string;
  /** How often a step of this phase has thrown. */
  failures?: number;
}

export function filedPartOf(record: Import): FiledImport {
  const { standing, phase, chunks, sameAs, restoring, recovered, released, ...rest } = record;
  const { expanded, after, dueAt, summary, problem, failures, ...filed } = rest;
  return filed;
}

export function inPhase(record: Import, phase: Phase, now: number): Import {
  const restoring = phase === "expanding" ? record.restoring : undefined;
  return {
    ...record,
    phase,
    restoring,
    after: undefined,
    problem: undefined,
    failures: undefined,
    dueAt: phase === "done" ? undefined : now,
  };
}

export function newImport(filed: FiledImport, now: number): Import {
  const record = { ...filed, phase: "done" as const, chunks: filed.filedChunks };
  return filed.rejected
    ? { ...record, standing: "rejected" }
    : inPhase({ ...record, standing: "live" }, "validating", now);
}

export function endImport(record: Import, standing: "superseded" | "cancelled", now: number): Import {
  return inPhase({ ...record, standing }, record.sameAs ? "done" : "withdrawing", now);
}

/** An import that is still being read releases its sample's hold when it gets there. */
export function releaseImport(record: Import, now: number): Import {
  if (record.sample === undefined || record.released) return record;
  const released = { ...record, released: true as const };
  return record.phase === "done" && record.standing === "live" ? inPhase(released, "releasing", now) : released;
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
