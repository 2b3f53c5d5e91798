import type { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import type { Stored } from "../../ledger/ledger.ts";
import { routeBoughtBy } from "../../lifecycle/decisions/advice.ts";
import { choicesFor, targetOf } from "../../lifecycle/decisions/choices.ts";
import type { Job } from "../../lifecycle/job.ts";
import { KINDS } from "../../lifecycle/kinds.ts";
import { wantersOf } from "../../lifecycle/ownership.ts";
import { priceProblemIn } from "../../lifecycle/replies.ts";
import { hasUnconfirmedTask, isUnconfirmed, sendNumbered } from "../../lifecycle/sends.ts";
import type { TextOrder } from "../../plan/wanted.ts";
import type { Context } from "../../runtime/context.ts";
import { findInputs } from "../../runtime/inputs.ts";
import { syncJobFromStorage } from "../../runtime/sync-job.ts";
import type { decisionRequest } from "../requests.ts";
import { allPages } from "../service.ts";
import type { DecisionView } from "../views.ts";
import { describeEarlier } from "./carry-out.ts";
import { findJobs, type JobFilter, readJob } from "./find-jobs.ts";

/* Which jobs a decision is made about. */

type Request = z.output<typeof decisionRequest>;

const PAGE = 1000;

function jobsMatching(context: Context, filter: JobFilter): AsyncGenerator<Job> {
  return allPages(async (start) => {
    const { jobs, cursor } = await findJobs(context, filter, start, PAGE);
    return { items: jobs, next_cursor: cursor ?? null };
  });
}

/** The jobs that the request is about. A video stands for its clip where the decision is really the clip's. */
export async function selectJobs(context: Context, { ids, filter, action }: Request): Promise<Stored[]> {
  const hasFilter = Object.values(filter).some(Boolean);
  const hasIds = ids.length > 0;
  if (hasFilter === hasIds) throw new Refusal("Name the jobs, either by id or by a filter.");
  const jobs = await Promise.all(ids.map((id) => readJob(context, id)));
  if (hasFilter) for await (const job of jobsMatching(context, filter)) jobs.push(job);
  // Approving a whole import or product must not take rejections back.
  const sparesCarried = action === "approve" && hasFilter && filter.state !== "rejected";
  const chosen = jobs.filter(({ carried }) => !(carried && sparesCarried));
  const find = await findInputs(context, chosen);
  const targets = new Map(chosen.map((job) => targetOf(job, find, action)).map((job) => [job.id, job]));
  const stored = await context.ledger.readMany([...targets.keys()]);
  // A decision is applied in the ledger, so a job that has left it comes back.
  for (const job of targets.values()) {
    const back =
      !stored.has(job.id) &&
      (!hasFilter || choicesFor(job).includes(action)) &&
      (await syncJobFromStorage(context, job.id));
    if (back) stored.set(job.id, back);
  }
  return [...stored.values()];
}

function whySkipped(job: Job, { action, ids, filter, seen_at, send }: Request): string | undefined {
  const choices = choicesFor(job);
  const isUnseen = (time: number) => seen_at !== undefined && time > Date.parse(seen_at);
  const last = job.decisions?.findLast(({ effect }) => effect !== "none");
  if (last && isUnseen(last.at)) return describeEarlier(last);
  if (action === "not_charged" && !choices.includes(action)) return "It has no unknown submit that counts in spend.";
  if (!choices.includes(action)) {
    return `It is ${job.state}, so ${action} does not apply${choices.length > 0 ? `; ${choices.join(", ")} would` : ""}.`;
  }
  const text = action === "approve" && KINDS[job.kind].isEditable && job.output?.text;
  const priceProblem = text && priceProblemIn(text, job.spec as TextOrder);
  if (priceProblem) return priceProblem;
  const isSingledOut = ids.length > 0 || filter.state === "needs_attention" || filter.error || filter.product;
  if (action === "approve" && job.state === "needs_attention" && !isSingledOut)
    return "It broke a review rule. Watch it, then approve it by its id or with --state needs_attention.";
  if (action === "approve" && job.stale && ids.length === 0 && !filter.stale)
    return "What it was made from has changed. To go on with it as it is, approve it by its id or with --stale.";
  const isDoubted = job.awaitsApproval && hasUnconfirmedTask(job);
  if (action === "approve" && isDoubted && !isSingledOut && !filter.awaiting_approval)
    return "Its task was attached unconfirmed. Watch it, then approve it by its id, or `resolve --detach` it.";
  if (isUnseen(job.since)) return "It has changed since you looked at it. Look again.";
  const named = sendNumbered(job, send);
  if (send && !(named && isUnconfirmed(named))) return `It has no unknown send ${send}.`;
  return routeBoughtBy(job, action) !== undefined && wantersOf(job).length === 0
    ? "No live import wants it, so nobody would pay for it. Cancel it, or import it again."
    : undefined;
}

/** Parts the jobs that the action fits from those that it must leave as they are. */
export function sortOut(targets: Stored[], request: Request): { fitting: Stored[]; skipped: DecisionView["skipped"] } {
  const fitting: Stored[] = [];
  const skipped: DecisionView["skipped"] = [];
  for (const stored of targets) {
    const { record: job } = stored;
    const reason = whySkipped(job, request);
    if (!reason) fitting.push(stored);
    // A filter is expected to take in jobs that the action is not for, so those are not listed.
    else if (request.ids.length > 0 || choicesFor(job).includes(request.action)) skipped.push({ id: job.id, reason });
  }
  return { fitting, skipped };
}
