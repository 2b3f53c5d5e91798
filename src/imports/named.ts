import { readCatalogRecord } from "../ledger/catalogs.ts";
import { type CatalogRecord, type ImportStatus, standsForCatalog, statusOf } from "../lifecycle/catalogs/catalog.ts";
import type { Import } from "../lifecycle/catalogs/import.ts";
import type { Context } from "../runtime/context.ts";
import { findImports } from "../runtime/ended.ts";

/** An import as somebody named it, by its id or by its catalog's name. */
export interface Named {
  record: Import;
  /** The import whose work it names: itself, unless it changed nothing. */
  work: Import;
  catalog: CatalogRecord;
  status: ImportStatus;
  /** Its videos are those in the catalog's slots. */
  isCatalog: boolean;
  /** Its work has left Redis, so its counts are final. */
  isFinal: boolean;
}

export async function named(context: Context, record: Import): Promise<Named> {
  const { ledger } = context;
  const [{ record: catalog }, stored] = await Promise.all([
    readCatalogRecord(ledger, record.catalog),
    ledger.read<Import>(record.sameAs ?? record.id),
  ]);
  const work =
    stored?.record ?? (record.sameAs ? (await findImports(context, [record.sameAs]))[0] : undefined) ?? record;
  return {
    record,
    work,
    catalog,
    status: statusOf(record, catalog, work),
    isCatalog: standsForCatalog(record, catalog),
    isFinal: !stored,
  };
}

/** The products that wait for `release` to confirm their removal. Before it is validated, as far as its file shows. */
export function heldRemovalsOf({ record, catalog, status }: Named): number {
  if (status !== "live") return 0;
  if (record.sequence > catalog.sequence) return record.summary?.heldRemovals ?? record.heldRemovals ?? 0;
  return record.partial ? Math.min(record.summary?.heldRemovals ?? 0, catalog.heldRemovals) : catalog.heldRemovals;
}

/** Whether a later whole import has taken the catalog's slots over. */
export function hasEnded({ record, catalog, isCatalog }: Named): boolean {
  return !isCatalog && !(record.partial && record.sequence >= catalog.liveFrom);
}
