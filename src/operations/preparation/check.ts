import type { z } from "zod";
import { IdSet, sha256 } from "../../base/hash.ts";
import { toUsd } from "../../base/money.ts";
import { byRow, FindingList } from "../../catalog/findings.ts";
import type { Products } from "../../catalog/product-list.ts";
import { firstOf } from "../../catalog/product-list.ts";
import type { Photo } from "../../evidence/import-files.ts";
import { createCaptionChecker } from "../../imports/captions.ts";
import { createPhotoFetcher, KEEP_NOTHING } from "../../imports/photos/fetch.ts";
import { snapshotChunk } from "../../imports/snapshot.ts";
import { addToBasket, type Basket } from "../../lifecycle/catalogs/import.ts";
import type { HttpClient } from "../../net/http-client.ts";
import { priceKey } from "../../plan/identity.ts";
import type { Route } from "../../plan/wanted.ts";
import type { Providers } from "../../providers/registry.ts";
import { basketView } from "../reports/kinds.ts";
import type { checkOptions } from "../requests.ts";
import type { CheckReport } from "../views.ts";
import { readAssets } from "./assets.ts";
import { checkAssets } from "./check-assets.ts";
import { hasPathForPhoto, noteOnPaths, productView } from "./check-file.ts";
import { chunksOf, readLocalPhotos } from "./chunks.ts";
import { priceRoutes } from "./routes.ts";
import { type PlanlessSubmission, readSubmission } from "./submission.ts";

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
): Promise<CheckReport> {
  const reading = await readSubmission(submission, options.encoding);
  const { plan, catalog, leftOut, findings } = reading;
  const { offline, images_base: imagesBase } = options;
  const report: CheckReport = {
    layout: catalog.layout,
    products: viewsOf(reading.all),
    findings,
    left_out: { inactive: leftOut.inactive, filtered: leftOut.filtered },
    planned: null,
    by_kind: {},
  };
  if (offline && !imagesBase)
    findings.push(...noteOnPaths((await firstOf(reading.products, 1, hasPathForPhoto))[0], imagesBase));
  if (reading.isStopped) return { ...report, findings: byRow(findings) };

  const assets = await readAssets(plan, submission);
  findings.push(...(await checkAssets(reading, assets)));
  const prices = await priceRoutes(plan, tools.providers, offline);
  const setup = { plan, ...assets.hashes, imagesBase, readAt: reading.readAt };
  const inputs = { setup, captions: await createCaptionChecker(setup, assets.read), acceptedCopy: new Set<string>() };
  const fetchPhoto = offline ? unseenPhoto : createPhotoFetcher(tools.http, KEEP_NOTHING, tools.retryMs);
  const [basket, seen]: [Basket, IdSet] = [{}, new IdSet()];
  let videos = 0;
  const local = offline ? undefined : await readLocalPhotos(reading, submission, imagesBase, KEEP_NOTHING);
  const ofProducts = new FindingList();
  for await (const chunk of chunksOf(reading, imagesBase, (path) => local?.get(path) ?? unseenPhoto(path))) {
    for (const snapshot of await snapshotChunk(chunk, inputs, fetchPhoto)) {
      ofProducts.add(snapshot.findings);
      videos += snapshot.videos.length;
      for (const wanted of snapshot.purchases.filter(({ id }) => seen.add(id)))
        addToBasket(basket, wanted.kind, 1, prices[priceKey(wanted.routes[0] as Route, wanted)]?.amount ?? Number.NaN);
    }
  }
  const total = Object.values(basket).reduce((sum, { amount }) => sum + amount, 0);
  const cost = Number.isNaN(total) ? null : toUsd(total);
  const planned = submission.plan !== undefined ? { videos, clips: basket.clip?.count ?? 0, cost } : null;
  return {
    ...report,
    findings: byRow(ofProducts.after(findings)),
    planned,
    by_kind: basketView(planned ? basket : {}),
  };
}

/** Offline, an image is taken to be good, and to differ from those with other names. */
function unseenPhoto(image: string): Photo {
  return { sha256: sha256(image), width: Number.POSITIVE_INFINITY, height: Number.POSITIVE_INFINITY };
}

async function* viewsOf(products: Products) {
  for await (const some of products) for (const product of some) yield productView(product);
}
