import type { DocumentType } from "../evidence/documents.ts";
import type { CatalogRecord } from "../lifecycle/catalogs/catalog.ts";
import type { Import } from "../lifecycle/catalogs/import.ts";
import type { ProductSlots } from "../lifecycle/catalogs/slots.ts";
import type { Source } from "../lifecycle/catalogs/source.ts";
import type { Job } from "../lifecycle/job.ts";
import { KINDS } from "../lifecycle/kinds.ts";

export type LedgerRecord = Job | Import | CatalogRecord | ProductSlots | Source;

export function isJob(record: LedgerRecord): record is Job {
  return record.kind in KINDS;
}

export function typeOfRecord({ kind }: { kind?: unknown }): DocumentType {
  return String(kind) in KINDS ? "job" : (kind as DocumentType);
}
