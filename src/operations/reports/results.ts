import type { z } from "zod";
import { slicesOf } from "../../base/lists.ts";
import { findImportFile } from "../../evidence/import-files.ts";
import { spreadsheetCsv } from "../../feeds/spreadsheet.ts";
import { hasEnded, type Named } from "../../imports/named.ts";
import { readSlots, slotBatches } from "../../ledger/catalogs.ts";
import { BATCH } from "../../ledger/ledger.ts";
import { objectionTo } from "../../lifecycle/catalogs/showing.ts";
import { isListed, type ProductSlots } from "../../lifecycle/catalogs/slots.ts";
import type { Job } from "../../lifecycle/job.ts";
import { NEVER, type Span } from "../../plan/times.ts";
import type { Context } from "../../runtime/context.ts";
import { jobsFrom, seedsIn, snapshotsOfNamed } from "../catalogs/past-imports.ts";
import { jobViews } from "../jobs/job-view.ts";
import { recordsIn } from "../records.ts";
import type { videoChoice } from "../requests.ts";
import { isoTime, type JobView } from "../views.ts";
import { withWantedViews } from "./slot-views.ts";
import { isChosen, noticeFor, readProducts } from "./slots.ts";

export type VideoChoice = z.output<typeof videoChoice>;

export interface Result {
  /** The product's. */
  name: string;
  video: Job<"video">;
  /** With no asset, and the reason, where the video is finished and must not be used. */
  view: JobView;
  /** The time for which it is right, where that is not always. */
  span?: Span;
}

/** The catalog's videos as they stand, in the order of its file. For an import that has ended, those that it had. */
export function resultsOf(context: Context, named: Named, choice: VideoChoice = {}): AsyncGenerator<Result> {
  return hasEnded(named) ? pastResults(context, named, choice) : presentResults(context, named, choice);
}

async function* productsInOrder({ ledger, storage }: Context, { catalog }: Named): AsyncGenerator<ProductSlots[]> {
  const ids = (await findImportFile(storage, catalog.current ?? "none", "rows"))?.ids ?? [];
  for (const some of slicesOf(ids, BATCH)) yield recordsIn(await readSlots(ledger, catalog.catalog, some));
  const listed = new Set(ids);
  for await (const products of slotBatches(ledger, catalog.catalog))
    yield products.filter(({ product }) => !listed.has(product));
}

async function* presentResults(context: Context, named: Named, choice: VideoChoice): AsyncGenerator<Result> {
  const notice = await noticeFor(context, named.catalog.catalog);
  for await (const products of productsInOrder(context, named)) {
    const now = context.ledger.now();
    const listed = (await readProducts(context, products, choice, notice)).filter(({ slot }) => isListed(slot, now));
    for (const { product, slot, wanted, view } of await withWantedViews(context, listed)) {
      const reason = objectionTo(product, slot, notice, now);
      yield {
        name: product.name,
        video: wanted,
        view: reason ? { ...view, state: "held", reason, asset: null } : view,
        span: slot.airing?.times.find(([, until]) => until > now),
      };
    }
  }
}

async function* pastResults(context: Context, named: Named, choice: VideoChoice): AsyncGenerator<Result> {
  const { record } = named;
  for await (const snapshots of snapshotsOfNamed(context, named)) {
    const names = new Map(snapshots.map(({ product }) => [product.id, product.name]));
    const chosen = snapshots.map((snapshot) => ({
      ...snapshot,
      purchases: [],
      videos: snapshot.videos.filter((video) => isChosen(video, choice) && isListed(video, record.at)),
    }));
    const seeds = chosen.flatMap((snapshot) => seedsIn(snapshot, record));
    const videos = (await jobsFrom(context, seeds, record)) as Job<"video">[];
    const views = await jobViews(context, videos);
    for (const [place, video] of videos.entries())
      yield { name: names.get(video.product) ?? "", video, view: views[place] as JobView };
  }
}

const COLUMNS = [
  "product_id",
  "name",
  "template",
  "template_version",
  "locale",
  "aspect_ratio",
  "variant",
  "state",
  "reason",
  "file",
  "url",
  "duration",
  "sha256",
  "video_id",
  "clip_id",
  "product_url",
  "from",
  "until",
];

/** Where a video that may be used lies in a folder or a zip of results. */
export function videoPathOf({ view: { state, asset } }: Result): string | undefined {
  return state === "complete" && asset ? `videos/${asset.file_name}` : undefined;
}

/** `file` is where a complete video is: its place in storage, unless the caller has a copy. */
export function resultRow({ name, view, span = [0, NEVER] }: Result, file?: string): (string | number | null)[] {
  const asset = view.state === "complete" ? view.asset : null;
  const what = [
    view.product_id,
    name,
    view.template,
    view.template_version,
    view.locale,
    view.aspect_ratio,
    view.variant,
  ];
  const output = asset ? [file ?? asset.uri, asset.url, asset.duration, asset.sha256] : [null, null, null, null];
  const times = span.map((time) => (time > 0 && time < NEVER ? isoTime(time) : null));
  return [...what, view.state, view.reason, ...output, view.id, view.clip?.id ?? null, view.product_url, ...times];
}

export function resultsCsv(rows: ReturnType<typeof resultRow>[]): string {
  return spreadsheetCsv(COLUMNS, rows);
}
