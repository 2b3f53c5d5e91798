import { Conflict, NotFound } from "../../base/errors.ts";
import { findImportFile, type Setup } from "../../evidence/import-files.ts";
import { type Named, named } from "../../imports/named.ts";
import { findCatalog } from "../../ledger/catalogs.ts";
import { importsOfCatalog } from "../../ledger/imports.ts";
import { keys } from "../../ledger/keys.ts";
import { type CatalogRecord, statusOf } from "../../lifecycle/catalogs/catalog.ts";
import type { Import } from "../../lifecycle/catalogs/import.ts";
import type { Context } from "../../runtime/context.ts";
import { findImports } from "../../runtime/ended.ts";

export type Found = Named & { isByName: boolean };

export async function catalogNamed({ ledger }: Context, name: string): Promise<CatalogRecord> {
  const stored = await findCatalog(ledger, name);
  if (!stored) throw new NotFound(`There is no catalog ${name.slice(0, 80)}.`);
  return stored.record;
}

/** The newest whole import that is or may become the catalog's, or with none of those the newest of any sort. */
export async function importOfCatalog({ ledger }: Context, { catalog, current }: CatalogRecord): Promise<Import> {
  let fallback: Import | undefined;
  for await (const { record } of importsOfCatalog(ledger, catalog)) {
    if (record.id === current || !(record.partial || record.rejected || record.skipped)) return record;
    if (!fallback || (fallback.rejected && !record.rejected)) fallback = record;
  }
  return fallback as Import;
}

/** Newest first. */
export async function liveImportsOf({ ledger }: Context, catalog: CatalogRecord): Promise<Import[]> {
  const imports: Import[] = [];
  for await (const { record } of importsOfCatalog(ledger, catalog.catalog, catalog.liveFrom))
    if (statusOf(record, catalog) === "live") imports.push(record);
  return imports;
}

/** The import that a user named. A catalog's name stands for the catalog as it stands. */
export async function findImport(context: Context, name: string): Promise<Found> {
  const [record] = /^i-[0-9a-f]{1,40}$/.test(name) ? await findImports(context, [name]) : [];
  if (record) return { ...(await named(context, record)), isByName: false };
  const catalog = await findCatalog(context.ledger, name);
  if (!catalog) throw new NotFound(`There is no import or catalog ${name.slice(0, 80)}.`);
  const found = await named(context, await importOfCatalog(context, catalog.record));
  // Only a successor that was cancelled before its turn leaves a catalog with a superseded import.
  return {
    ...found,
    status: found.status === "superseded" ? "cancelled" : found.status,
    isCatalog: true,
    isByName: true,
  };
}

/** The index of the jobs that count for it. */
export function jobIndexOf({ isCatalog, catalog, work }: Named): string {
  return keys.jobsOf(isCatalog ? catalog.id : work.id);
}

export async function setupOf({ storage }: Context, { id, recovered }: Import): Promise<Setup> {
  const setup = recovered ? undefined : await findImportFile(storage, id, "setup");
  if (!setup) throw new Conflict(`Storage has lost the plan of import ${id}. Import the catalog with its plan.`);
  return setup;
}

export async function setupOfCatalog(context: Context, name: string): Promise<Setup> {
  return setupOf(context, await importOfCatalog(context, await catalogNamed(context, name)));
}
