import { sha256 } from "../base/hash.ts";
import { toUsd } from "../base/money.ts";
import type { Catalog, Finding, Product } from "../catalog/product.ts";
import type { Chunk, Photo } from "../ledger/import-files.ts";
import type { HttpClient } from "../net/http-client.ts";
import type { Providers } from "../providers/registry.ts";
import { createPhotoFetcher } from "../steps/import/photos.ts";
import { priceKey } from "../steps/import/prices.ts";
import { byRow } from "../steps/import/report.ts";
import { snapshotChunk } from "../steps/import/snapshot.ts";
import { priceFootage } from "./footage.ts";
import {
  aboutFile,
  chunksOf,
  inChunks,
  localImages,
  type Reading,
  readBrand,
  readSubmission,
  type Submission,
} from "./submission.ts";

/** Stands in when no plan is given: it wants one photo of each product, and nothing else. */
const ANY_PLAN = "catalog: check\ntemplates: [{ name: check, footage: { provider: sandbox } }]";

export const KEEP_NOTHING = { keep: async () => {} };

export interface CheckTools {
  http: HttpClient;
  providers: Providers;
  retryMs: number;
}

export interface CheckOptions {
  encoding?: string;
  images_base?: string;
  offline: boolean;
}

export interface CheckReport {
  layout: Catalog["layout"];
  products: ReturnType<typeof productView>[];
  findings: Finding[];
  left_out: { inactive: number; filtered: number };
  /** With a plan: what a first import would make. `cost` is null when it needs a quote that was not asked for. */
  planned: { videos: number; clips: number; cost: number | null } | null;
}

function productView({
  id,
  name,
  description,
  price,
  compare_at_price,
  price_varies,
  currency,
  category,
  brand,
  images,
  active,
  skus,
}: Product) {
  return {
    id,
    name,
    description,
    price,
    compare_at_price,
    price_varies,
    currency,
    category,
    brand,
    image: images[0] ?? null,
    active,
    skus,
  };
}

/** Validates a catalog and a plan as an import would, with no Redis and no spending. */
export async function check(
  tools: CheckTools,
  submission: Omit<Submission, "plan"> & { plan?: string },
  options: CheckOptions,
): Promise<CheckReport> {
  const hasPlan = submission.plan !== undefined;
  const reading = readSubmission(
    { ...submission, plan: submission.plan ?? ANY_PLAN },
    options.encoding,
    hasPlan ? undefined : true,
  );
  const { plan, catalog, leftOut, findings } = reading;
  const report: CheckReport = {
    layout: catalog.layout,
    products: catalog.products.map(productView),
    findings,
    left_out: { inactive: leftOut.inactive.length, filtered: leftOut.filtered.length },
    planned: null,
  };
  const [path] = options.offline ? localImages(reading.products, 1, options.images_base) : [];
  if (path) {
    const reason =
      "Images are paths, not URLs. They are read from below the catalog's or the plan's folder, or from --images (a folder or a base URL).";
    findings.push({ ...aboutFile("note", "image", reason), value: path.slice(0, 200) });
  }
  if (reading.isStopped || (options.offline && !hasPlan)) return { ...report, findings: byRow(findings) };

  const brand = await readBrand(plan, submission);
  const prices = await priceFootage(plan, tools.providers, options.offline);
  const inputs = {
    setup: { plan, brand: brand.hashes, imagesBase: options.images_base },
    font: brand.files.font,
    acceptedCopy: new Set<string>(),
  };
  const fetchPhoto = options.offline ? unseenPhoto : createPhotoFetcher(tools.http, KEEP_NOTHING, tools.retryMs);
  const clips = new Map<string, number>();
  let videos = 0;
  for (const chunk of options.offline
    ? unseenChunks(reading)
    : await chunksOf(reading, submission, options.images_base, KEEP_NOTHING)) {
    for (const snapshot of await snapshotChunk(chunk, inputs, fetchPhoto)) {
      findings.push(...snapshot.findings);
      videos += snapshot.videos.length;
      for (const {
        id,
        routes: [route],
        shot,
      } of snapshot.clips)
        clips.set(id, (route && prices[priceKey(route, shot)]?.amount) ?? Number.NaN);
    }
  }
  const cost = [...clips.values()].reduce((sum, amount) => sum + amount, 0);
  const planned = hasPlan ? { videos, clips: clips.size, cost: Number.isNaN(cost) ? null : toUsd(cost) } : null;
  return { ...report, findings: byRow(findings), planned };
}

/** Offline, an image is taken to be good, and to differ from those with other names. */
function unseenPhoto(image: string): Photo {
  return { sha256: sha256(image), width: Number.POSITIVE_INFINITY, height: Number.POSITIVE_INFINITY };
}

function unseenChunks({ plan, products, photosWanted }: Reading): Chunk[] {
  return inChunks(plan, products).map((part) => ({
    products: part,
    photos: Object.fromEntries(localImages(part, photosWanted, undefined).map((path) => [path, unseenPhoto(path)])),
  }));
}
