import type { z } from "zod";
import { Conflict, Refusal } from "../../base/errors.ts";
import { hasEnded } from "../../imports/named.ts";
import { readSlots } from "../../ledger/catalogs.ts";
import type { CatalogRecord } from "../../lifecycle/catalogs/catalog.ts";
import { partsOf } from "../../lifecycle/catalogs/slots.ts";
import type { Context } from "../../runtime/context.ts";
import { findImport } from "../catalogs/find-import.ts";
import { findingsOfCatalog } from "../catalogs/findings.ts";
import type { exportRequest } from "../requests.ts";
import type { ExportView } from "../views.ts";
import { currentFeed } from "./feeds.ts";
import { resultRow, resultsCsv, resultsOf, type VideoChoice } from "./results.ts";

/** Refuses an import that has no videos, and a choice that its plan does not have. */
export async function findExportable(context: Context, name: string, choice: VideoChoice, isFeed = false) {
  const found = await findImport(context, name);
  const { record, catalog, status } = found;
  if (!catalog.current || (!record.summary && !found.isByName))
    throw new Conflict(`Import ${record.id} has no videos: it is ${status === "live" ? record.phase : status}.`);
  // An import that has ended may have had choices that the catalog no longer has.
  if (!isFeed && hasEnded(found)) return found;
  for (const field of ["locale", "ratio", "template", "variant"] as const) {
    const values = catalog.choices[field];
    if (choice[field] && !values.includes(choice[field]))
      throw new Refusal(`The plan has no ${field} ${choice[field]}. It has ${values.join(", ")}.`);
  }
  return found;
}

/** The results, or a platform's supplemental feed of the catalog as it stands. `match` is that platform's own feed. */
export async function exportImport(
  context: Context,
  name: string,
  { format, ...choice }: z.output<typeof exportRequest>,
  match?: Uint8Array,
): Promise<ExportView> {
  const found = await findExportable(context, name, choice, format !== "csv");
  const { record, catalog } = found;
  if (format === "csv") {
    if (match) throw new Refusal("Only a platform's feed can be matched. Choose a format.");
    const rows = [];
    for await (const result of resultsOf(context, found, choice)) rows.push(resultRow(result));
    return { csv: resultsCsv(rows), rows: rows.length, left_out: [], unmatched: [], notes: [], feed_url: null };
  }
  if (!context.settings.publicUrl)
    throw new Refusal(
      "A feed needs lasting links. Set REELQUEUE_PUBLIC_URL to the address at which `reelqueue serve` is reached.",
    );
  const locale = choice.locale ?? (catalog.choices.locale[0] as string);
  const feed = await currentFeed(context, { catalog: record.catalog, platform: format, locale }, choice, match);
  return { ...feed, left_out: [...(await productsWithoutVideos(context, catalog, locale)), ...feed.left_out] };
}

/** Those that a finding has left with no slot in the locale. */
async function productsWithoutVideos(
  context: Context,
  catalog: CatalogRecord,
  locale: string,
): Promise<ExportView["left_out"]> {
  const reasons = new Map<string, string>();
  for (const { product, action, reason, locale: own = locale } of await findingsOfCatalog(context, catalog))
    if (product && own === locale && action !== "note" && !reasons.has(product)) reasons.set(product, reason);
  for (const [product, { record }] of await readSlots(context.ledger, catalog.catalog, [...reasons.keys()]))
    if (record.slots.some(({ name }) => partsOf(name).locale === locale)) reasons.delete(product);
  return [...reasons].map(([product, reason]) => ({
    video: "",
    product,
    reason: `Product ${product} has no video. ${reason}`,
  }));
}
