import { NotFound } from "../../base/errors.ts";
import type { Product } from "../../catalog/product.ts";
import { readImportFile } from "../../evidence/import-files.ts";
import { buildFeed, type FeedVideo } from "../../feeds/feed.ts";
import { slotOf } from "../../imports/report.ts";
import { baselineOf, importsOfCatalog, RECENT_IMPORTS } from "../../ledger/imports.ts";
import type { Import } from "../../lifecycle/import.ts";
import { type Job, shownOutput } from "../../lifecycle/job.ts";
import { shownPrice } from "../../plan/expand.ts";
import { type Plan, usesPrice } from "../../plan/plan.ts";
import type { Context } from "../../runtime/context.ts";
import type { ExportView } from "../views.ts";
import { type FeedName, feedLink, videoLinker } from "./links.ts";
import { resultsOf, type VideoChoice } from "./results.ts";

type Video = Job<"video">;
type Listed = Pick<Product, "skus" | "link" | "price_until"> & { price: string };

/** A feed in the making: each slot has its newest video that may be listed, or the reason why the newest may not. */
interface Draft {
  name: FeedName;
  choice: VideoChoice;
  products: Map<string, Listed | undefined>;
  slots: Map<number, FeedVideo | ExportView["left_out"][number]>;
}

/** A feed of one import's videos. `match` is the platform's own feed. */
export async function feedOfImport(
  context: Context,
  name: FeedName,
  record: Import,
  choice: VideoChoice,
  match?: Uint8Array,
) {
  const draft = await startDraft(context, name, choice);
  await fillFrom(context, draft, record);
  return finish(context, draft, match);
}

/** The catalog's feed as it stands. Until a new video is finished, the one that it replaces stays, if its price is right. */
export async function currentFeed(context: Context, name: FeedName, choice: VideoChoice = {}): Promise<ExportView> {
  const newest = await baselineOf(context.ledger, name.catalog);
  if (!newest[0]) throw new NotFound("This catalog has no videos yet.");
  const draft = await startDraft(context, name, choice);
  for (const source of newest.toReversed()) await fillFrom(context, draft, source);

  const { plan } = await readImportFile(context.storage, newest[0].id, "setup");
  let oldest: Import | undefined = newest[0];
  for (let searched = 1; oldest && searched < RECENT_IMPORTS && hasGaps(draft); searched++) {
    const earlier: Import[] = await baselineOf(context.ledger, name.catalog, oldest.sequence);
    for (const source of earlier.toReversed())
      await fillFrom(context, draft, source, (video) => isPlanned(video, plan));
    [oldest] = earlier;
  }
  return finish(context, draft);
}

function isPlanned({ template, spec: { variant, ratio, locale } }: Video, plan: Plan): boolean {
  const variants = plan.templates.find(({ name }) => name === template)?.variants ?? {};
  return Object.hasOwn(variants, variant) && plan.aspect_ratios.includes(ratio) && plan.locales.includes(locale);
}

function hasGaps({ products, slots }: Draft): boolean {
  const listed = new Set([...slots.values()].map((slot) => ("url" in slot ? slot.product : undefined)));
  return listed.has(undefined) || [...products].some(([id, product]) => product && !listed.has(id));
}

/** Starts from what the catalog's newest files say of each product, whether or not they have been validated. */
async function startDraft({ ledger, storage }: Context, name: FeedName, choice: VideoChoice): Promise<Draft> {
  const { catalog, locale } = name;
  const products: Draft["products"] = new Map();
  for await (const { record } of importsOfCatalog(ledger, catalog)) {
    if (record.rejected) continue;
    for (let chunk = 0; chunk < record.filedChunks; chunk++) {
      for (const product of (await readImportFile(storage, record.id, `chunks/${chunk}`)).products) {
        const link = product.locales[locale]?.link ?? product.link;
        if (!products.has(product.id))
          products.set(product.id, {
            skus: product.skus,
            link,
            price_until: product.price_until,
            price: shownPrice(product, locale),
          });
      }
    }
    if (!record.partial) break;
    const { leftOut } = await readImportFile(storage, record.id, "setup");
    for (const id of Object.values(leftOut).flat()) if (!products.has(id)) products.set(id, undefined);
  }
  return { name, choice, products, slots: new Map() };
}

/** Fills the slots that no newer import has filled. With `standsIn`, only with the videos that it picks. */
async function fillFrom(context: Context, draft: Draft, source: Import, standsIn?: (video: Video) => boolean) {
  const { name, choice, products, slots } = draft;
  const showsPrice = usesPrice((await readImportFile(context.storage, source.id, "setup")).plan);
  const linkTo = await videoLinker(context);
  for await (const { product, video } of resultsOf(context, source, { ...choice, locale: name.locale })) {
    const slot = slotOf({ ...video, ...video.spec });
    const media = shownOutput(video);
    const taken = slots.get(slot);
    if ((taken && "url" in taken) || standsIn?.(video) === false) continue;
    const now = products.get(product.id);
    const leaveOut = (reason: string) => taken || standsIn || slots.set(slot, { video: video.id, reason });
    if (!now) leaveOut(`Product ${product.id} is no longer in the catalog.`);
    else if (showsPrice && now.price !== shownPrice(product, name.locale))
      leaveOut(`The price of ${product.id} has changed.`);
    else if (showsPrice && now.price_until !== undefined && now.price_until <= context.ledger.now())
      leaveOut(`A sale of ${product.id} has begun or ended. Import the catalog again.`);
    else if (!media) leaveOut(`It is ${video.state}.`);
    else {
      const {
        id,
        template,
        spec: { locale, ratio, variant },
      } = video;
      const what = { id, product: product.id, locale, ratio, template, variant, media };
      slots.set(slot, { ...what, skus: now.skus, link: now.link, url: linkTo(video) ?? "" });
    }
  }
}

async function finish(context: Context, { name, choice, slots }: Draft, match?: Uint8Array): Promise<ExportView> {
  const entries = [...slots.values()];
  const videos = entries.filter((entry) => "url" in entry);
  const { csv, rows, leftOut, unmatched } = buildFeed(name.platform, videos, { match });
  const left_out = [...entries.filter((entry) => "reason" in entry), ...leftOut];
  return { csv, rows, left_out, unmatched, feed_url: await feedLink(context, name, choice) };
}
