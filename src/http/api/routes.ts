import type { Response } from "express";
import { z } from "zod";
import { isStop } from "../../catalog/findings.ts";
import { ACTIONS, type Action } from "../../lifecycle/job.ts";
import * as requests from "../../operations/requests.ts";
import * as views from "../../operations/views.ts";
import { permissionFor } from "../auth.ts";
import { Download } from "../download.ts";
import { HttpRefusal } from "../problems.ts";
import { withItsPlan, withItsUrl, withUpload } from "../upload.ts";
import { type Route, route } from "./route.ts";

/** Answers 202 for an import that was filed, and 422 for one that a finding stopped. */
function filed(response: Response, view: views.ImportView): views.ImportView {
  if (view.id) response.status(202).location(`/api/imports/${view.id}`);
  if (view.status !== "rejected") return view;
  const reasons = view.findings.filter(isStop).map(({ reason }) => reason);
  throw new HttpRefusal(422, `The catalog was rejected. ${reasons.join(" ")}`, {
    findings: view.findings,
    import: view,
  });
}

const DECISIONS: Record<Action, string> = {
  approve: "Pass jobs that wait for a person, keep stale ones, or take a carried rejection back",
  reject: "Turn outputs down",
  reinstate: "Undo a rejection, free",
  regenerate: "Make jobs anew, which buys those that are paid",
  edit: "Replace a generated text with a person's, free",
  redrive: "Send dead jobs on from the last paid-for step",
  resubmit: "Resolve an unknown submit by sending it again, which may pay twice",
  attach: "Resolve an unknown submit by collecting a task of the provider's",
  detach: "Take back a wrong attach, which makes the submit unknown again",
  not_charged: "Strike unknown submits from spend and budget",
  cancel: "Resolve jobs by giving them up",
};

/** A misspelt filter would widen the decision. */
const decisionInput = requests.decisionRequest
  .omit({ action: true })
  .extend({ filter: requests.jobFilter.strict().prefault({}) });

const exported = {
  input: requests.exportRequest,
  output: views.exportView,
  file: { type: "text/csv", of: ({ csv }: views.ExportView) => csv },
};

/** The whole API. The router and the OpenAPI document are both made from it. */
export const ROUTES: Route[] = [
  route("starterPlan", "POST /init", "create", {
    summary: "Write a starter plan that fits a catalog",
    uploads: "catalog",
    input: requests.starterOptions,
    output: views.starterView,
    file: { type: "application/yaml", of: ({ plan }) => plan },
    needsNoLedger: true,
    run: ({ service, request, context }) =>
      withUpload(request, context, requests.starterOptions, ({ catalog }, options) =>
        service.starterPlan(catalog, options),
      ),
  }),
  route("check", "POST /check", "create", {
    summary: "Validate a catalog, and count and price its plan if one is sent",
    uploads: "catalog and any plan",
    input: requests.checkOptions,
    output: views.checkView,
    needsNoLedger: true,
    run: async ({ service, request, context }) =>
      Download.json(await withUpload(request, context, requests.checkOptions, service.check)),
  }),
  route("preview", "POST /preview", "create", {
    summary: "Draw one product's videos through time",
    uploads: "catalog and plan",
    input: requests.previewOptions,
    output: views.previewView,
    file: { type: "image/jpeg", of: ({ jpeg }) => Buffer.from(jpeg, "base64") },
    needsNoLedger: true,
    run: ({ service, request, context }) =>
      withUpload(request, context, requests.previewOptions, (submission, options) =>
        service.preview(withItsPlan(submission), options),
      ),
  }),
  route("listStyles", "GET /styles", "read", {
    summary: "List the built-in styles",
    output: views.styleView.omit({ html: true }).array(),
    needsNoLedger: true,
    run: ({ service }) => service.listStyles(),
  }),
  route("getStyle", "GET /styles/:id", "read", {
    summary: "Give a built-in style's HTML, to edit",
    output: views.styleView,
    needsNoLedger: true,
    run: ({ service, id }) => service.getStyle(id),
  }),
  route("importCatalog", "POST /imports", "create", {
    summary: "Import a catalog with its plan, or with the plan that it has. Safe to repeat",
    uploads: "catalog and any plan",
    filesImport: true,
    input: requests.importOptions,
    output: views.importView,
    run: async ({ service, request, response, context }) =>
      filed(response, await withUpload(request, context, requests.importOptions, service.importCatalog)),
  }),
  route("revert", "POST /imports/:id/revert", "create", {
    summary: "Import that import's file and plan again",
    filesImport: true,
    input: requests.revertRequest,
    output: views.importView,
    run: async ({ service, id, input, response }) => filed(response, await service.revert(id, input)),
  }),
  route("listCatalogs", "GET /catalogs", "read", {
    summary: "List each catalog's source, fetches, videos shown, and what needs a person",
    output: views.catalogView.array(),
    run: ({ service }) => service.listCatalogs(),
  }),
  route("follow", "POST /catalogs", "create", {
    summary: "Import from an address now, and then on a schedule",
    uploads: "catalog and any plan",
    filesImport: true,
    input: requests.followOptions,
    output: views.importView,
    run: async ({ service, request, response, context }) =>
      filed(
        response,
        await withUpload(request, context, requests.followOptions, (sent, options) =>
          service.follow(withItsUrl(sent), options),
        ),
      ),
  }),
  route("getPlan", "GET /catalogs/:id/plan", "read", {
    summary: "Give the plan that a catalog has",
    output: views.planView,
    file: { type: "application/yaml", of: ({ plan }) => plan },
    run: ({ service, id }) => service.getPlan(id),
  }),
  route("refresh", "POST /catalogs/:id/refresh", "create", {
    summary: "Fetch a followed catalog now",
    filesImport: true,
    output: views.importView,
    run: async ({ service, id, response }) => filed(response, await service.refresh(id)),
  }),
  route("unfollow", "POST /catalogs/:id/unfollow", "create", {
    summary: "Stop fetching a catalog. Its videos and feeds stay",
    output: views.catalogView,
    run: ({ service, id }) => service.unfollow(id),
  }),
  route("prune", "POST /prune", "operate", {
    summary: "Delete free renders that no slot has used for long",
    input: requests.pruneRequest,
    output: views.pruneView,
    run: ({ service, input }) => service.prune(input),
  }),
  route("listImports", "GET /imports", "read", {
    summary: "List imports, newest first",
    input: requests.importsRequest,
    output: views.pageView(views.importView),
    run: ({ service, input }) => service.listImports(input),
  }),
  route("getImport", "GET /imports/:id", "read", {
    summary: "Show an import's status",
    output: views.importView,
    run: ({ service, id }) => service.getImport(id),
  }),
  route("listFindings", "GET /imports/:id/findings", "read", {
    summary: "List what is wrong with an import's rows, on one page",
    output: views.pageView(views.findingView),
    run: async ({ service, id }) => ({ items: await service.listFindings(id), next_cursor: null }),
  }),
  route("release", "POST /imports/:id/release", "create", {
    summary: "Let held jobs go, confirm held removals, and raise this month's budget if asked",
    input: requests.releaseRequest,
    output: views.importView,
    run: ({ service, id, input }) => service.release(id, input),
  }),
  route("cancel", "POST /imports/:id/cancel", "create", {
    summary: "Stop what is not yet paid for",
    output: views.importView,
    run: ({ service, id }) => service.cancel(id),
  }),
  route("acceptCopy", "POST /imports/:id/accept", "create", {
    summary: "Let rows with long text or a doubted price through",
    input: requests.amendRequest,
    output: views.importView,
    run: ({ service, id, input }) => service.acceptCopy(id, input),
  }),
  route("retryImages", "POST /imports/:id/retry", "create", {
    summary: "Fetch failed images again",
    input: requests.amendRequest,
    output: views.importView,
    run: ({ service, id, input }) => service.retryImages(id, input),
  }),
  route("exportImport", "GET /imports/:id/export", "create", {
    ...exported,
    summary: "Export the results, or an ad platform's supplemental feed. `format=zip` answers with the videos, zipped",
    input: requests.exportRequest.extend({ format: z.enum([...requests.EXPORT_FORMATS, "zip"]).optional() }),
    run: async ({ service, id, input: { format, ...choice } }) =>
      format === "zip" ? Download.zip(service, id, choice) : service.exportImport(id, { format, ...choice }),
  }),
  route("exportMatched", "POST /imports/:id/export", "create", {
    ...exported,
    summary: "Export a supplemental feed, joined on the platform's own feed in the body",
    body: "feed",
    run: ({ service, id, input, request }) => service.exportImport(id, input, request.body ?? new Uint8Array()),
  }),
  route("overview", "GET /overview", "read", {
    summary: "Show counts, budgets, providers and workers",
    output: views.overviewView,
    run: ({ service }) => service.overview(),
  }),
  route("listJobs", "GET /jobs", "read", {
    summary: "List jobs. A page may be short, or empty, and still have a next_cursor",
    input: requests.jobsRequest,
    output: views.pageView(views.jobView),
    run: ({ service, input }) => service.listJobs(input),
  }),
  route("showJob", "GET /jobs/:id", "read", {
    summary: "Show a job's attempts and its next safe action",
    output: views.jobDetailView,
    run: ({ service, id }) => service.showJob(id),
  }),
  ...ACTIONS.map((action) =>
    route(`${action.replace("_charged", "Charged")}Jobs`, `POST /jobs/${action}`, permissionFor(action), {
      summary: DECISIONS[action],
      input: decisionInput,
      output: views.decisionView,
      run: ({ service, input }) => service.decide({ ...input, action }),
    }),
  ),
  route("pause", "POST /providers/:id/pause", "operate", {
    summary: "Stop a provider's submits",
    output: views.providerView,
    run: ({ service, id }) => service.pause(id),
  }),
  route("resume", "POST /providers/:id/resume", "operate", {
    summary: "Restart a provider's submits",
    output: views.providerView,
    run: ({ service, id }) => service.resume(id),
  }),
  route("listCharges", "GET /spend", "read", {
    summary: "List every charge",
    input: requests.chargesRequest,
    output: views.pageView(views.chargeView),
    run: ({ service, input }) => service.listCharges(input),
  }),
  route("spendTotals", "GET /spend/totals", "read", {
    summary: "Total the charges by day, provider, model or catalog",
    input: requests.totalsRequest,
    output: views.totalsView,
    run: ({ service, input }) => service.spendTotals(input),
  }),
  route("audit", "POST /audit", "operate", {
    summary: "Hold ledger, queues, storage and spend against each other",
    input: requests.auditRequest,
    output: views.auditView,
    run: ({ service, input }) => service.audit(input),
  }),
  route("doctor", "GET /doctor", "operate", {
    summary: "Check the set-up",
    output: views.doctorView,
    needsNoLedger: true,
    run: ({ service }) => service.doctor(),
  }),
];
