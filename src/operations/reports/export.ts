import type { z } from "zod";
import { Conflict, Refusal } from "../../base/errors.ts";
import { readImportFile } from "../../evidence/import-files.ts";
import type { Context } from "../../runtime/context.ts";
import { findImport } from "../catalogs/find-import.ts";
import type { exportRequest } from "../requests.ts";
import type { ExportView } from "../views.ts";
import { feedOfImport } from "./feeds.ts";
import { resultRow, resultsCsv, resultsOf } from "./results.ts";

/** An import's results, or a platform's supplemental feed of its videos. `match` is that platform's own feed. */
export async function exportImport(
  context: Context,
  id: string,
  { format, ...choice }: z.output<typeof exportRequest>,
  match?: Uint8Array,
): Promise<ExportView> {
  const { keeper: record } = await findImport(context, id);
  if (!record.summary)
    throw new Conflict(
      `Import ${id} has no videos: it is ${record.standing === "live" ? record.phase : record.standing}.`,
    );
  const { plan } = await readImportFile(context.storage, record.id, "setup");
  const offered = {
    locale: plan.locales,
    ratio: plan.aspect_ratios,
    template: plan.templates.map(({ name }) => name),
    variant: [...new Set(plan.templates.flatMap(({ variants }) => Object.keys(variants)))],
  };
  for (const field of ["locale", "ratio", "template", "variant"] as const) {
    const values: string[] = offered[field];
    if (choice[field] && !values.includes(choice[field]))
      throw new Refusal(`The plan has no ${field} ${choice[field]}. It has ${values.join(", ")}.`);
  }

  if (format === "csv") {
    if (match) throw new Refusal("Only a platform's feed can be matched. Choose a format.");
    const rows = [];
    for await (const result of resultsOf(context, record, choice)) rows.push(resultRow(result));
    return { csv: resultsCsv(rows), rows: rows.length, left_out: [], unmatched: [], feed_url: null };
  }
  if (!context.settings.publicUrl)
    throw new Refusal(
      "A feed needs lasting links. Set REELQUEUE_PUBLIC_URL to the address at which `reelqueue serve` is reached.",
    );
  const name = { catalog: record.catalog, platform: format, locale: choice.locale ?? (plan.locales[0] as string) };
  return feedOfImport(context, name, record, choice, match);
}
