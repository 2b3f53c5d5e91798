import type { z } from "zod";
import { sha256 } from "../../base/hash.ts";
import { toUsd } from "../../base/money.ts";
import type { Chunk, Photo } from "../../evidence/import-files.ts";
import { createCaptionChecker } from "../../imports/captions.ts";
import { createPhotoFetcher, KEEP_NOTHING } from "../../imports/photos/fetch.ts";
import { byRow } from "../../imports/revisions/report.ts";
import { snapshotChunk } from "../../imports/snapshot.ts";
import { addToBasket, type Basket } from "../../lifecycle/catalogs/import.ts";
import type { HttpClient } from "../../net/http-client.ts";
import { priceKey } from "../../plan/identity.ts";
import type { Route } from "../../plan/wanted.ts";
import type { Providers } from "../../providers/registry.ts";
import { basketView } from "../reports/kinds.ts";
import type { checkOptions } from "../requests.ts";
import type { CheckView } from "../views.ts";
import { readAssets } from "./assets.ts";
import { checkAssets } from "./check-assets.ts";
import { noteOnPaths, productView } from "./check-file.ts";
import { chunksOf, inChunks, localImages } from "./chunks.ts";
import { priceRoutes } from "./routes.ts";
import { type PlanlessSubmission, type Reading, readSubmission } from "./submission.ts";

export interface CheckTools {
  http: HttpClient;
  providers: Providers;
  retryMs: number;
}

/** Validates a catalog and a plan as an import would, with no Redis and no spending. */
export async function check(
  tools: CheckTools,
  submission: PlanlessSubmission,
  options: z.output<typeof checkOptions>,
): Promise<CheckView> {
  const reading = await readSubmission(submission, options.encoding);
  const { plan, catalog, leftOut, findings } = reading;
  const report: CheckView = {
    layout: catalog.layout,
    products: catalog.products.map(productView),
    findings,
    left_out: { inactive: leftOut.inactive.length, filtered: leftOut.filtered.length },
    planned: null,
    by_kind: {},
  };
  if (options.offline) findings.push(...noteOnPaths(reading.products, options.images_base));
  if (reading.isStopped) return { ...report, findings: byRow(findings) };

  const assets = await readAssets(plan, submission);
  findings.push(...(await checkAssets(reading, assets)));
  const prices = await priceRoutes(plan, tools.providers, options.offline);
  const setup = { plan, ...assets.hashes, imagesBase: options.images_base, readAt: reading.readAt };
  const inputs = { setup, captions: await createCaptionChecker(setup, assets.read), acceptedCopy: new Set<string>() };
  const fetchPhoto = options.offline ? unseenPhoto : createPhotoFetcher(tools.http, KEEP_NOTHING, tools.retryMs);
  const [basket, seen]: [Basket, Set<string>] = [{}, new Set()];
  let videos = 0;
  for (const chunk of options.offline
    ? unseenChunks(reading)
    : await chunksOf(reading, submission, options.images_base, KEEP_NOTHING)) {
    for (const snapshot of await snapshotChunk(chunk, inputs, fetchPhoto)) {
      findings.push(...snapshot.findings);
      videos += snapshot.videos.length;
      for (const wanted of snapshot.purchases.filter(({ id }) => !seen.has(id) && seen.add(id)))
        addToBasket(basket, wanted.kind, 1, prices[priceKey(wanted.routes[0] as Route, wanted)]?.amount ?? Number.NaN);
    }
  }
  const total = Object.values(basket).reduce((sum, { amount }) => sum + amount, 0);
  const cost = Number.isNaN(total) ? null : toUsd(total);
  const planned = submission.plan !== undefined ? { videos, clips: basket.clip?.count ?? 0, cost } : null;
  return { ...report, findings: byRow(findings), planned, by_kind: basketView(planned ? basket : {}) };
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
