import express, { type Response, Router } from "express";
import { counted } from "../../base/counted.ts";
import { Conflict, Refusal } from "../../base/errors.ts";
import { formatUsd } from "../../base/money.ts";
import { decisionRequest, parseRequest } from "../../operations/requests.ts";
import type { DecisionView } from "../../operations/views.ts";
import type { Context } from "../../runtime/context.ts";
import { demand, permissionFor } from "../auth.ts";
import { inFormWords } from "./form-words.ts";
import { confirmPage } from "./pages/confirm.tsx";
import { type Fields, fieldsOf, goTo, serviceOf, show } from "./visit.ts";
import { ACTION_WORDS } from "./words.ts";

/** The decision that a form or a link asks for, if the caller may make it. */
function allowedDecision(response: Response, fields: Fields) {
  const { action, id, task, text, note, max_cost, seen_at, ...filter } = fields;
  const request = { action, ids: id ? [id] : [], filter, task: task?.trim(), text, note, max_cost, seen_at };
  const decision = parseRequest(decisionRequest, request);
  demand(response, permissionFor(decision.action));
  return decision;
}

function outcomeOf({ action, jobs, skipped, waiting, cost }: DecisionView): string {
  const paid = cost > 0 ? ` for ${formatUsd(cost)}` : "";
  const done =
    jobs.length > 0
      ? `${ACTION_WORDS[action].done} ${counted(jobs.length, "job")}${paid}.`
      : waiting.length === 0 && "Nothing was done.";
  const some = ([first, ...rest]: DecisionView["skipped"], are: string) =>
    first && `${counted(rest.length + 1, "job")} ${are}, such as ${first.id}: ${first.reason}`;
  return [done, some(waiting, "must wait"), some(skipped, "left alone")].filter(Boolean).join(" ");
}

/** A GET states what a decision would do and cost. Its form makes the decision, bound to what was stated. */
export function decisionsRouter(context: Context): Router {
  return Router()
    .get("/decide", (request, response) => {
      const decision = allowedDecision(response, fieldsOf(request.query));
      return show(context, request, response, async (visit) =>
        confirmPage(visit, await visit.service.decide({ ...decision, seen_at: visit.now, dry_run: true })),
      );
    })
    .post("/decide", express.urlencoded({ limit: "128kb" }), async (request, response) => {
      const [fields, service] = [fieldsOf(request.body), serviceOf(context, response)];
      const decision = allowedDecision(response, fields);
      if (decision.max_cost === undefined || !decision.seen_at)
        throw new Refusal("A decision needs max_cost and seen_at, as the page that states its cost sends them.");
      const view = await service.decide(decision);
      if (request.accepts("html", "json") !== "json") return goTo(response, fields.back, outcomeOf(view));

      // The review grid does not reload, so the answer carries the time and the choices for its next decision.
      const [id] = view.jobs;
      if (!id) throw new Conflict(view.skipped[0]?.reason ?? "Nothing was done.");
      const now = new Date(context.ledger.now() + 1).toISOString();
      const choices = decision.action === "reject" ? (await service.showJob(id)).choices : [];
      const waiting = view.waiting.map((one) => ({ ...one, reason: inFormWords(one.reason) }));
      response.json({ ...view, waiting, choices, now });
    });
}
