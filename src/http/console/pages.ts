import { type RequestHandler, Router } from "express";
import type { Context } from "../../runtime/context.ts";
import { requires } from "../auth.ts";
import { allowedDecision } from "./actions.ts";
import type { Page } from "./layout.tsx";
import { attentionPage } from "./pages/attention.tsx";
import { catalogsPage } from "./pages/catalogs.tsx";
import { confirmPage } from "./pages/confirm.tsx";
import { feedPage } from "./pages/feed.tsx";
import { cancelImportPage, importPage, revertPage } from "./pages/import.tsx";
import { importsPage, uploadPage } from "./pages/imports.tsx";
import { jobPage } from "./pages/job.tsx";
import { jobsPage } from "./pages/jobs.tsx";
import { overviewPage } from "./pages/overview.tsx";
import { reviewPage } from "./pages/review.tsx";
import { spendPage } from "./pages/spend.tsx";
import { stylesPage } from "./pages/styles.tsx";
import { fieldsOf, show, type Visit } from "./visit.ts";
import { address, pathOf } from "./words.ts";

export function pagesRouter(context: Context): Router {
  const page =
    (pageOf: (visit: Visit, id: string) => Page | Promise<Page>): RequestHandler =>
    (request, response) =>
      show(context, request, response, (visit) => pageOf(visit, String(request.params.id)));

  return Router()
    .get("/", page(overviewPage))
    .get("/attention", page(attentionPage))
    .get("/review", page(reviewPage))
    .get("/spend", page(spendPage))
    .get("/styles", page(stylesPage))
    .get("/jobs", page(jobsPage))
    .get(
      "/jobs/:id",
      page(async (visit, id) => jobPage(visit, await visit.service.showJob(id))),
    )
    .get("/catalogs", page(catalogsPage))
    .get("/imports", page(importsPage))
    .get(
      "/imports/new",
      requires("create"),
      page(() => uploadPage()),
    )
    .get(
      "/imports/:id",
      page(async (visit, id) => importPage(visit, await visit.service.getImport(id))),
    )
    .get(
      "/imports/:id/cancel",
      requires("create"),
      page(async ({ service }, id) => cancelImportPage(await service.getImport(id))),
    )
    .get(
      "/imports/:id/revert",
      requires("create"),
      page(async ({ service }, id) => revertPage(id, await service.revert(id, { dry_run: true }))),
    )
    .get("/imports/:id/feed", requires("create"), page(feedPage))
    .get("/decide", (request, response) => {
      const decision = allowedDecision(response, fieldsOf(request.query));
      return show(context, request, response, async (visit) =>
        confirmPage(visit, await visit.service.decide({ ...decision, seen_at: visit.now, dry_run: true })),
      );
    })
    .get("/search", (request, response) => {
      const text = fieldsOf(request.query).q?.trim() ?? "";
      response.redirect(303, /^[cvi]-[0-9a-f]{16,}$/.test(text) ? pathOf(text) : address("/jobs", { product: text }));
    });
}
