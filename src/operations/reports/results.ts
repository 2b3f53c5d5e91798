import type { z } from "zod";
import { Unreachable } from "../../base/errors.ts";
import type { Product } from "../../catalog/product.ts";
import { snapshotsOf } from "../../evidence/import-files.ts";
import { spreadsheetCsv } from "../../feeds/spreadsheet.ts";
import type { Import } from "../../lifecycle/import.ts";
import type { Job } from "../../lifecycle/job.ts";
import type { WantedVideo } from "../../plan/wanted.ts";
import type { Context } from "../../runtime/context.ts";
import { jobViews } from "../jobs/job-view.ts";
import type { videoChoice } from "../requests.ts";
import type { JobView } from "../views.ts";

export type VideoChoice = z.output<typeof videoChoice>;

export interface Result {
  /** As the import had it. */
  product: Product;
  video: Job<"video">;
  view: JobView;
}

function isChosen(video: WantedVideo, choice: VideoChoice): boolean {
  return (["locale", "ratio", "variant", "template"] as const).every(
    (field) => !choice[field] || choice[field] === video[field],
  );
}

/** The import's videos as they stand now, in the order of its file. */
export async function* resultsOf(context: Context, record: Import, choice: VideoChoice = {}): AsyncGenerator<Result> {
  if (!record.summary) return;
  if (record.restoring)
    throw new Unreachable("Redis lost data, and this import is being restored. Try again once a worker has done that.");
  for await (const snapshots of snapshotsOf(context.storage, record)) {
    const wanted = snapshots.flatMap(({ product, videos }) =>
      videos.filter((video) => isChosen(video, choice)).map(({ id }) => [id, product] as const),
    );
    const products = new Map(wanted);
    const videos = [...(await context.ledger.readMany<Job<"video">>([...products.keys()])).values()].map(
      (stored) => stored.record,
    );
    const views = await jobViews(context, videos);
    for (const [index, video] of videos.entries())
      yield { product: products.get(video.id) as Product, video, view: views[index] as JobView };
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
];

/** `file` is where a complete video is: its place in storage, unless the caller has a copy. */
export function resultRow({ product, view }: Result, file?: string): (string | number | null)[] {
  const asset = view.state === "complete" ? view.asset : null;
  const what = [
    view.product_id,
    product.name,
    view.template,
    view.template_version,
    view.locale,
    view.aspect_ratio,
    view.variant,
  ];
  const output = asset ? [file ?? asset.uri, asset.url, asset.duration, asset.sha256] : [null, null, null, null];
  return [...what, view.state, view.reason, ...output, view.id, view.clip?.id ?? null];
}

export function resultsCsv(rows: ReturnType<typeof resultRow>[]): string {
  return spreadsheetCsv(COLUMNS, rows);
}
