import { type RequestHandler, Router } from "express";
import { storeIdOf } from "../evidence/installation-files.ts";
import { openFeedLink, openSlotLink, openVideoLink } from "../operations/reports/links.ts";
import { parseRequest, videoChoice } from "../operations/requests.ts";
import type { Context } from "../runtime/context.ts";
import { feedCache } from "./feed-cache.ts";
import { HttpRefusal } from "./problems.ts";
import { sendStoredFile } from "./stored-file.ts";

/** Where the links of videos, slots and feeds begin. */
export const LINK_PATHS = ["/v", "/p", "/feeds"];

/** Short, since a video may be withdrawn. */
const VIDEO_CACHING = "public, max-age=60";

/** The link's signature covers the locale. Other parameters are let be, since platforms add their own. */
const feedChoice = videoChoice.omit({ locale: true });

const usableByAnySite: RequestHandler = (_request, response, next) => {
  response.set({ "Cross-Origin-Resource-Policy": "cross-origin", "Access-Control-Allow-Origin": "*" });
  next();
};

/** All that opens without a token: the health checks, and the signed links of videos, slots and feeds. */
export function publicRouter(context: Context, believeLedger: () => Promise<void>): Router {
  const feedOf = feedCache(context);
  return Router()
    .get("/healthz", (_request, response) => {
      response.json({ status: "ok" });
    })
    .get("/readyz", async (_request, response) => {
      const checks = { Redis: believeLedger(), Storage: storeIdOf(context.storage) };
      await Promise.all(
        Object.entries(checks).map(([name, check]) =>
          check.catch(() => Promise.reject(new HttpRefusal(503, `${name} is not ready.`))),
        ),
      );
      response.json({ status: "ready" });
    })
    .use(LINK_PATHS, usableByAnySite)
    .get("/v/:signature/:claim.mp4", async (request, response) => {
      await believeLedger();
      const key = await openVideoLink(context, request.params.signature, request.params.claim);
      await sendStoredFile(request, response, context.storage, { key, type: "mp4", cacheControl: VIDEO_CACHING });
    })
    .get("/p/:signature/:claim.mp4", async (request, response) => {
      await believeLedger();
      const link = await openSlotLink(context, request.params.signature, request.params.claim);
      // Sent on, so that a player's ranges are all of one video. Relative, so that it holds behind any proxy.
      response.set("Cache-Control", "no-cache").redirect(302, `../..${link.slice(link.lastIndexOf("/v/"))}`);
    })
    .get("/feeds/:signature/:claim.csv", async (request, response) => {
      const name = await openFeedLink(context, request.params.signature, request.params.claim);
      const choice = parseRequest(feedChoice, request.query);
      await believeLedger();
      const { csv, etag } = await feedOf(name, choice);
      response.type("csv").set({ "Cache-Control": "no-cache", ETag: etag }).send(csv);
    });
}
