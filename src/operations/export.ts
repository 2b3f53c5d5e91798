import type { z } from "zod";
import { Conflict, NotFound, Refusal } from "../base/errors.ts";
import type { Product } from "../catalog/product.ts";
import { buildFeed, type FeedVideo } from "../feeds/feed.ts";
import { readImportFile } from "../ledger/import-files.ts";
import { baselineOf, importsOfCatalog } from "../ledger/imports.ts";
import type { Import } from "../lifecycle/import.ts";
import { shownPrice } from "../plan/expand.ts";
import { usesPrice } from "../plan/plan.ts";
import type { Context } from "../steps/context.ts";
import { slotOf } from "../steps/import/report.ts";
import { findImport } from "./find-import.ts";
import { type FeedName, feedLink } from "./links.ts";
import type { exportRequest } from "./requests.ts";
import { resultRow, resultsCsv, resultsOf, type VideoChoice } from "./results.ts";
import type { ExportView } from "./views.ts";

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
  return feedOf(context, name, [record], choice, match);
}

/** The catalog's feed as it stands. While a new import is being validated, the one before it supplies the videos. */
export async function currentFeed(context: Context, name: FeedName, choice: VideoChoice = {}): Promise<ExportView> {
  const sources = await baselineOf(context.ledger, name.catalog);
  const whole = sources.find(({ partial }) => !partial);
  // Its jobs are still being made, and the same videos are known through the import before it.
  if (whole?.phase === "expanding")
    sources.unshift(...(await baselineOf(context.ledger, name.catalog, whole.sequence)));
  if (sources.length === 0) throw new NotFound("This catalog has no videos yet.");
  return feedOf(context, name, sources, choice);
}

/** What the catalog's newest files say of each product, whether or not they have been validated. */
async function currentProducts({ ledger, storage }: Context, catalog: string, locale: string) {
  const current = new Map<string, (Pick<Product, "skus" | "link"> & { price: string }) | undefined>();
  for await (const { record } of importsOfCatalog(ledger, catalog)) {
    if (record.rejected) continue;
    for (let chunk = 0; chunk < record.filedChunks; chunk++) {
      for (const product of (await readImportFile(storage, record.id, `chunks/${chunk}`)).products) {
        const link = product.locales[locale]?.link ?? product.link;
        if (!current.has(product.id))
          current.set(product.id, { skus: product.skus, link, price: shownPrice(product, locale) });
      }
    }
    if (!record.partial) break;
    const { leftOut } = await readImportFile(storage, record.id, "setup");
    for (const id of Object.values(leftOut).flat()) if (!current.has(id)) current.set(id, undefined);
  }
  return current;
}

/** `sources` are oldest first, and a newer one's video takes the place of an older one's. */
async function feedOf(
  context: Context,
  name: FeedName,
  sources: Import[],
  choice: VideoChoice,
  match?: Uint8Array,
): Promise<ExportView> {
  const current = await currentProducts(context, name.catalog, name.locale);
  const slots = new Map<number, FeedVideo | ExportView["left_out"][number]>();
  for (const source of sources) {
    const showsPrice = usesPrice((await readImportFile(context.storage, source.id, "setup")).plan);
    for await (const { product, video, view } of resultsOf(context, source, { ...choice, locale: name.locale })) {
      const now = current.get(product.id);
      const leaveOut = (reason: string) => slots.set(slotOf(video), { video: video.id, reason });
      if (!now) leaveOut(`Product ${product.id} is no longer in the catalog.`);
      else if (showsPrice && now.price !== shownPrice(product, name.locale))
        leaveOut(`The price of ${product.id} has changed.`);
      else if (video.state !== "complete" || !video.asset) leaveOut(`It is ${video.state}.`);
      else {
        const { id, locale, ratio, template, variant, asset: media } = video;
        slots.set(slotOf(video), {
          id,
          product: product.id,
          skus: now.skus,
          link: now.link,
          locale,
          ratio,
          template,
          variant,
          media,
          url: view.asset?.url ?? "",
        });
      }
    }
  }
  const entries = [...slots.values()];
  const feed = buildFeed(
    name.platform,
    entries.filter((entry) => "url" in entry),
    { match },
  );
  const leftOut = [...entries.filter((entry) => "reason" in entry), ...feed.leftOut];
  return {
    csv: feed.csv,
    rows: feed.rows,
    left_out: leftOut,
    unmatched: feed.unmatched,
    feed_url: await feedLink(context, name, choice),
  };
}
