import { counted } from "../../base/counted.ts";
import { findSource } from "../../ledger/catalogs.ts";
import { latestImport } from "../../ledger/imports.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { CatalogRecord } from "../../lifecycle/catalogs/catalog.ts";
import { isFailing } from "../../lifecycle/catalogs/source.ts";

export const LOST_FILES =
  "Storage lost some of this catalog's files. Import the catalog again, with its plan and photos.";

export function describeHeldRemovals(products: number): string {
  return `The file would take ${counted(products, "product")} out of the feeds. That is held until \`release\` confirms it, or a file has them again.`;
}

/** What has gone wrong with a catalog as a whole. It costs the same at any size. */
export async function troubleOf(ledger: Ledger, { catalog, heldRemovals, hasLostFiles }: CatalogRecord) {
  const [source, latest] = await Promise.all([findSource(ledger, catalog), latestImport(ledger, catalog)]);
  const problems = [
    source &&
      isFailing(source.record) &&
      `Its source has failed ${source.record.failures} times in a row. ${source.record.problem}`,
    latest?.rejected && `A finding stopped its last file, import ${latest.id}.`,
    heldRemovals > 0 && describeHeldRemovals(heldRemovals),
    hasLostFiles && LOST_FILES,
  ].filter((problem) => typeof problem === "string");
  return {
    source_failures: source?.record.failures ?? 0,
    held_removals: heldRemovals,
    is_stopped: latest?.rejected === true,
    problems,
  };
}
