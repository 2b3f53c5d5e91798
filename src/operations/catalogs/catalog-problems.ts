import { counted } from "../../base/counted.ts";
import { findSource } from "../../ledger/catalogs.ts";
import { importsOfCatalog, latestImport } from "../../ledger/imports.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { type CatalogRecord, RECENT_IMPORTS } from "../../lifecycle/catalogs/catalog.ts";
import type { Import } from "../../lifecycle/catalogs/import.ts";
import { isFailing, PRICES_TRUSTED_DAYS } from "../../lifecycle/catalogs/source.ts";

export const LOST_FILES =
  "Storage lost some of this catalog's files. Import the catalog again, with its plan and photos.";

export function describeHeldRemovals(products: number): string {
  return `The file would take ${counted(products, "product")} out of the feeds. That is held until \`release\` or an import with --allow-removals confirms it, or a file has them again.`;
}

/** A partial import mends a stopped one that was partial, but not a whole file. */
export async function stoppedImportOf(ledger: Ledger, catalog: string): Promise<Import | undefined> {
  const latest = await latestImport(ledger, catalog);
  if (!latest?.partial || latest.rejected) return latest?.rejected ? latest : undefined;
  for await (const { record } of importsOfCatalog(ledger, catalog, latest.sequence - RECENT_IMPORTS))
    if (!record.partial) return record.rejected ? record : undefined;
  return undefined;
}

/** What has gone wrong with a catalog as a whole. It costs the same at any size. */
export async function troubleOf(ledger: Ledger, { catalog, heldRemovals, hasLostFiles }: CatalogRecord) {
  const [source, stopped] = await Promise.all([findSource(ledger, catalog), stoppedImportOf(ledger, catalog)]);
  const expiry = `Once it has failed for ${PRICES_TRUSTED_DAYS} days, videos with a price leave the feeds.`;
  const problems = [
    source &&
      isFailing(source.record) &&
      `Its source has failed ${source.record.failures} times in a row. ${source.record.problem} ${expiry}`,
    stopped &&
      `A finding stopped its last file, import ${stopped.id}.${source && stopped.isFetched ? ` That counts as a failure of its source. ${expiry}` : ""}`,
    heldRemovals > 0 && describeHeldRemovals(heldRemovals),
    hasLostFiles && LOST_FILES,
  ].filter((problem) => typeof problem === "string");
  return {
    source_failures: source?.record.failures ?? 0,
    held_removals: heldRemovals,
    is_stopped: stopped !== undefined,
    problems,
  };
}
