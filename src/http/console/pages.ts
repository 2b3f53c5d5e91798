import { type RequestHandler, Router } from "express";
import { NotFound } from "../../base/errors.ts";
import { isJobId } from "../../lifecycle/kinds.ts";
import type { Context } from "../../runtime/context.ts";
import { requires } from "../auth.ts";
import type { Page } from "./layout.tsx";
import { attentionPage } from "./pages/attention.tsx";
import { catalogPage } from "./pages/catalog.tsx";
import { catalogsPage } from "./pages/catalogs.tsx";
import { feedPage } from "./pages/feed.tsx";
import { amendPage, findingsPage } from "./pages/findings.tsx";
import { cancelImportPage, importPage, revertPage } from "./pages/import.tsx";
import { importsPage } from "./pages/imports.tsx";
import { jobPage } from "./pages/job.tsx";
import { jobsPage } from "./pages/jobs.tsx";
import { overviewPage } from "./pages/overview.tsx";
import { reviewPage } from "./pages/review.tsx";
import { spendPage } from "./pages/spend.tsx";
import { stylesPage } from "./pages/styles.tsx";
import { fieldsOf, serviceOf, show, type Visit } from "./visit.ts";
import { address, isImportId, pathOf } from "./words.ts";

type PageOf = (visit: Visit, id: string) => Page | Promise<Page>;

const FOR_READERS: Record<string, PageOf> = {
  "/": overviewPage,
  "/attention": attentionPage,
  "/review": reviewPage,
  "/spend": spendPage,
  "/styles": stylesPage,
  "/jobs": jobsPage,
  "/jobs/:id": async (visit, id) => jobPage(visit, await visit.service.showJob(id)),
  "/catalogs": catalogsPage,
  "/catalogs/:id": catalogPage,
  "/imports": importsPage,
  "/imports/:id": (visit, id) => (isImportId(id) ? importPage : catalogPage)(visit, id),
  "/imports/:id/findings": findingsPage,
};

const FOR_CREATORS: Record<string, PageOf> = {
  "/imports/:id/accept": (visit, id) => amendPage(visit, id, "accept"),
  "/imports/:id/retry": (visit, id) => amendPage(visit, id, "retry"),
  "/imports/:id/cancel": async ({ service }, id) => cancelImportPage(await service.getImport(id)),
  "/imports/:id/revert": async ({ service }, id) => revertPage(id, await service.revert(id, { dry_run: true })),
  "/imports/:id/feed": feedPage,
};

export function pagesRouter(context: Context): Router {
  const router = Router();
  const page =
    (pageOf: PageOf): RequestHandler =>
    (request, response) =>
      show(context, request, response, (visit) => pageOf(visit, String(request.params.id)));
  for (const [path, pageOf] of Object.entries(FOR_READERS)) router.get(path, page(pageOf));
  for (const [path, pageOf] of Object.entries(FOR_CREATORS)) router.get(path, requires("create"), page(pageOf));

  return router.get("/search", async (request, response) => {
    const [service, text] = [serviceOf(context, response), fieldsOf(request.query).q?.trim() ?? ""];
    const id = text.toLowerCase();
    const isImport = /^i-[0-9a-f]{4,}$/.test(id);
    const imports = isImport && id.length < 18 ? (await service.listImports({ limit: 1000 })).items : [];
    const whole = imports.find((one) => one.id?.startsWith(id))?.id ?? id;
    const named = isImport ? service.getImport(whole) : isJobId(id) ? service.showJob(id) : undefined;
    const isFound = await named?.catch((error) => (error instanceof NotFound ? undefined : Promise.reject(error)));
    response.redirect(303, isFound ? pathOf(whole) : address("/jobs", { search: text }));
  });
}
