import { byRow } from "../../catalog/findings.ts";
import type { Finding } from "../../catalog/product.ts";
import { findImportFile, readImportFile, reportName } from "../../evidence/import-files.ts";
import { summariseFindings } from "../../imports/revisions/report.ts";
import { importsOfCatalog, latestImport } from "../../ledger/imports.ts";
import type { CatalogRecord } from "../../lifecycle/catalogs/catalog.ts";
import type { Import, ImportSummary } from "../../lifecycle/catalogs/import.ts";
import type { Context } from "../../runtime/context.ts";
import { type Found, findImport, importOfCatalog } from "./find-import.ts";

export type Findings = Pick<ImportSummary, "findings" | "firstFindings">;

/** Until validation ends, those of the file alone. */
async function findingsOf({ storage }: Context, { id, summary, recovered }: Import): Promise<Finding[]> {
  if (recovered) return summary?.firstFindings ?? [];
  return (await readImportFile(storage, id, summary ? reportName(summary) : "setup")).findings;
}

/** The imports whose findings stand for the catalog, oldest first: its whole one, and what has come since. */
async function importsSince({ ledger }: Context, whole: Import, { liveFrom }: CatalogRecord): Promise<Import[]> {
  const imports: Import[] = [];
  for await (const { record } of importsOfCatalog(ledger, whole.catalog, whole.partial ? liveFrom : whole.sequence)) {
    // A stopped file matters until another has come.
    const matters = record.rejected
      ? imports.length === 0
      : !record.skipped && (record.partial || record.id === whole.id);
    if (matters) imports.unshift(record);
  }
  return imports;
}

/** Each product has those of the last import that named it. */
export async function findingsOfCatalog(context: Context, catalog: CatalogRecord): Promise<Finding[]> {
  let findings: Finding[] = [];
  for (const record of await importsSince(context, await importOfCatalog(context, catalog), catalog)) {
    const own = await findingsOf(context, record);
    const rows =
      findings.length > 0 && !record.rejected ? await findImportFile(context.storage, record.id, "rows") : undefined;
    const named = new Set([...(rows?.ids ?? []), ...own.flatMap(({ product }) => product ?? [])]);
    findings = [...findings.filter(({ product }) => !product || !named.has(product)), ...own];
  }
  return findings;
}

export async function summaryOfFindings(context: Context, { record, catalog, isByName }: Found): Promise<Findings> {
  if (!isByName) return summariseFindings(await findingsOf(context, record));
  const isAlone = (await latestImport(context.ledger, record.catalog))?.id === record.id && !record.partial;
  return (isAlone && record.summary) || summariseFindings(await findingsOfCatalog(context, catalog));
}

export async function listFindings(context: Context, name: string): Promise<Finding[]> {
  const { record, catalog, isByName } = await findImport(context, name);
  return byRow(await (isByName ? findingsOfCatalog(context, catalog) : findingsOf(context, record)));
}

/** Whether the import's paths of photos are below an address, and so are fetched and not uploaded. */
export async function hasPhotoBase(context: Context, name: string): Promise<boolean> {
  const { record } = await findImport(context, name);
  return (await findImportFile(context.storage, record.id, "setup"))?.imagesBase !== undefined;
}
