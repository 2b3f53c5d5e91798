import express, { type Response, Router } from "express";
import { counted } from "../../base/counted.ts";
import { Refusal } from "../../base/errors.ts";
import { formatUsd } from "../../base/money.ts";
import { decisionRequest, followOptions, importOptions, parseRequest } from "../../operations/requests.ts";
import type { Service } from "../../operations/service.ts";
import type { DecisionView } from "../../operations/views.ts";
import type { Context } from "../../runtime/context.ts";
import { demand, permissionFor, requires } from "../auth.ts";
import { problemOf } from "../problems.ts";
import { withItsUrl, withUpload } from "../upload.ts";
import { importPage } from "./pages/import.tsx";
import { uploadPage } from "./pages/imports.tsx";
import { type Fields, fieldsOf, goTo, serviceOf, show } from "./visit.ts";
import { ACTION_WORDS } from "./words.ts";

const importForm = importOptions.extend({ every: followOptions.shape.every.unwrap().optional() });

/** The decision that a form or a link asks for, if the caller may make it. */
export function allowedDecision(response: Response, fields: Fields) {
  const { action, id, task, text, note, max_cost, seen_at, ...filter } = fields;
  const ids = id ? [id] : [];
  const decision = parseRequest(decisionRequest, {
    action,
    ids,
    filter,
    task: task?.trim(),
    text,
    note,
    max_cost,
    seen_at,
  });
  demand(response, permissionFor(decision.action));
  return decision;
}

function outcomeOf({ action, jobs, skipped, waiting, cost }: DecisionView): string {
  const done = `${ACTION_WORDS[action].done} ${counted(jobs.length, "job")}${cost > 0 ? ` for ${formatUsd(cost)}` : ""}.`;
  const some = ([first, ...rest]: DecisionView["skipped"], are: string) =>
    first && `${counted(rest.length + 1, "job")} ${are}, such as ${first.id}: ${first.reason}`;
  return [done, some(waiting, "must wait"), some(skipped, "left alone")].filter(Boolean).join(" ");
}

export function actionsRouter(context: Context): Router {
  const router = Router();
  const form = express.urlencoded({ limit: "128kb" });

  router.post("/imports", requires("create"), async (request, response) => {
    try {
      const view = await withUpload(request, context, importForm, (sent, { every, ...options }) => {
        const service = serviceOf(context, response);
        if (!every || options.dry_run) return service.importCatalog(sent, options);
        if (options.sample || options.partial) throw new Refusal("A catalog that is followed is imported whole.");
        return service.follow(withItsUrl(sent), { ...options, every });
      });
      if (view.id) return response.redirect(303, `/imports/${view.id}`);
      await show(context, request, response, (visit) => importPage(visit, view));
    } catch (error) {
      // An upload that is still coming in is for the general handler to cut off.
      if (!(error instanceof Refusal && request.complete)) throw error;
      await show(context, request, response.status(problemOf(error).status), () => uploadPage(error.message));
    }
  });

  const steer = (
    verb: string,
    notice: string,
    act: (service: Service, id: string, fields: Fields) => Promise<unknown>,
  ) =>
    router.post(`/imports/:id/${verb}`, requires("create"), form, async (request, response) => {
      const id = String(request.params.id);
      await act(serviceOf(context, response), id, fieldsOf(request.body));
      goTo(response, `/imports/${id}`, notice);
    });
  const rowsIn = ({ row }: Fields) => ({ rows: row ? [row] : [] });
  steer("release", "Released, as far as the budget allows.", (service, id, { budget }) =>
    service.release(id, { budget }),
  );
  steer("cancel", "Cancelled what was not yet paid for.", (service, id) => service.cancel(id));
  steer("accept", "Accepted.", (service, id, fields) => service.acceptCopy(id, rowsIn(fields)));
  steer("retry", "Fetching the images again.", (service, id, fields) => service.retryImages(id, rowsIn(fields)));

  router.post("/imports/:id/revert", requires("create"), async (request, response) => {
    const { id } = await serviceOf(context, response).revert(String(request.params.id));
    goTo(response, `/imports/${id}`, "Imported that file and plan again.");
  });
  router.post("/catalogs/:name/refresh", requires("create"), async (request, response) => {
    const { id } = await serviceOf(context, response).refresh(String(request.params.name));
    goTo(response, `/imports/${id}`, "Fetched.");
  });
  router.post("/catalogs/:name/unfollow", requires("create"), async (request, response) => {
    const { name } = await serviceOf(context, response).unfollow(String(request.params.name));
    goTo(response, "/catalogs", `${name} is no longer fetched. Its videos and feeds stay.`);
  });
  router.post("/prune", requires("operate"), form, async (request, response) => {
    const { dry_run, videos, bytes } = await serviceOf(context, response).prune(fieldsOf(request.body));
    goTo(
      response,
      "/catalogs",
      `${dry_run ? "That would delete" : "Deleted"} ${counted(videos, "render")}, ${(bytes / 1e6).toFixed(1)} MB.`,
    );
  });

  for (const verb of ["pause", "resume"] as const) {
    router.post(`/providers/:name/${verb}`, requires("operate"), async (request, response) => {
      const { name, paused } = await serviceOf(context, response)[verb](String(request.params.name));
      goTo(
        response,
        "/",
        paused ? `${name} is paused. Its tasks in flight are still collected.` : `${name} takes submits.`,
      );
    });
  }

  return router.post("/decide", form, async (request, response) => {
    const fields = fieldsOf(request.body);
    const decision = allowedDecision(response, fields);
    if (decision.max_cost === undefined || !decision.seen_at)
      throw new Refusal("A decision needs max_cost and seen_at, as the page that states its cost sends them.");
    const view = await serviceOf(context, response).decide(decision);
    if (request.accepts("html", "json") === "json") response.json(view);
    else goTo(response, fields.back, outcomeOf(view));
  });
}
