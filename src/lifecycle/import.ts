import type { Micros } from "../base/money.ts";
import type { Finding } from "../catalog/product.ts";

/** An import as it was sent. It never changes. */
export interface FiledImport {
  v: 1;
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
  policy: { unknownSubmit: "hold" | "resubmit"; approval: "auto" | "manual"; decode: boolean };
  products: number;
  /** Accepting or retrying a row adds chunks after these. */
  filedChunks: number;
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

export interface Import extends FiledImport {
  standing: "live" | "superseded" | "cancelled" | "rejected";
  phase: "validating" | "expanding" | "releasing" | "withdrawing" | "done";
  chunks: number;
  /** It wants just what the import that it repeats does, which keeps the jobs. */
  sameAs?: string;
  /** Redis lost its jobs, and they are being made again. */
  restoring?: true;
  /** The sample's hold is lifted. */
  released?: true;
  /** How far expansion has come; `products` counts those with videos, for the sample. */
  expanded?: { chunk: number; entry: number; products: number };
  /** The last job that releasing or withdrawing has dealt with. */
  after?: string;
  dueAt?: number;
  summary?: ImportSummary;
  /** Why it is not moving. */
  problem?: string;
}

export function inPhase(record: Import, phase: Import["phase"], now: number): Import {
  const restoring = phase === "expanding" ? record.restoring : undefined;
  return {
    ...record,
    phase,
    restoring,
    after: undefined,
    problem: undefined,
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
