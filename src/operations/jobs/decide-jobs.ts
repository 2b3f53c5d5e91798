import pLimit from "p-limit";
import type { z } from "zod";
import { Conflict, Refusal, Unreachable } from "../../base/errors.ts";
import { formatUsd, toMicros, toUsd } from "../../base/money.ts";
import { liveImports } from "../../ledger/imports.ts";
import type { Stored } from "../../ledger/ledger.ts";
import { claimTask } from "../../ledger/tasks.ts";
import { costOf } from "../../lifecycle/advice.ts";
import { choicesFor, targetOf } from "../../lifecycle/decisions.ts";
import { FaultError } from "../../lifecycle/error-classes.ts";
import type { Clip, Job, Send, Video } from "../../lifecycle/job.ts";
import { type LiveImports, liveImportsOf } from "../../lifecycle/ownership.ts";
import { lastSend } from "../../lifecycle/sends.ts";
import { lookFor } from "../../purchase/reconcile.ts";
import type { Context } from "../../runtime/context.ts";
import { decide } from "../../runtime/decide.ts";
import { catchUpWithClip, tellVideos } from "../../steps/update-dependents.ts";
import type { decisionRequest } from "../requests.ts";
import type { DecisionView } from "../views.ts";
import { findJobs, readJob } from "./find-jobs.ts";

type Request = z.output<typeof decisionRequest>;

const AT_ONCE = 32;

async function selectJobs(context: Context, { ids, filter }: Request): Promise<Job[]> {
  const hasFilter = Object.values(filter).some(Boolean);
  if (hasFilter === ids.length > 0) throw new Refusal("Name the jobs, either by id or by a filter.");
  if (!hasFilter) return Promise.all(ids.map(async (id) => (await readJob(context, id)).record));
  const jobs: Job[] = [];
  let cursor: string | undefined;
  do {
    const page = await findJobs(context, filter, cursor, 1000);
    jobs.push(...page.found.map(({ record }) => record));
    cursor = page.cursor;
  } while (cursor);
  return jobs;
}

function objectionTo(job: Job, { action, ids, filter, seen_at }: Request, live: LiveImports): string | undefined {
  const choices = choicesFor(job);
  if (!choices.includes(action)) {
    return `It is ${job.state}, so ${action} does not apply${choices.length > 0 ? `; ${choices.join(", ")} would` : ""}.`;
  }
  const isSingledOut = ids.length > 0 || filter.state === "needs_attention" || filter.error || filter.product;
  if (action === "approve" && job.state === "needs_attention" && !isSingledOut)
    return "It broke a review rule. Watch it, then approve it by its id or with --state needs_attention.";
  if (seen_at && job.since > Date.parse(seen_at)) return "It has changed since you looked at it. Look again.";
  const buys = job.kind === "clip" && (action === "regenerate" || action === "resubmit" || costOf(job, action) > 0);
  return buys && liveImportsOf(job, live).length === 0
    ? "No live import wants it, so nobody would pay for it. Cancel it, or import it again."
    : undefined;
}

/** Applies one decision to the jobs that it fits, and says what it buys. */
export async function decideJobs(context: Context, by: string, request: Request): Promise<DecisionView> {
  const { action, task, note, dry_run, ids, max_cost } = request;
  if ((action === "attach") !== (task !== undefined))
    throw new Refusal("A task id goes with attach, and only with it.");
  const targets = await context.ledger.readMany([
    ...new Set((await selectJobs(context, request)).map((job) => targetOf(job, action))),
  ]);
  const live = await liveImports(context.ledger);
  const result: DecisionView = { action, dry_run, jobs: [], skipped: [], cost: 0 };
  const fitting = [...targets.values()].filter(({ record: job }) => {
    const reason = objectionTo(job, request, live);
    // A filter is expected to take in jobs that the action is not for.
    if (reason && (ids.length > 0 || choicesFor(job).includes(action))) result.skipped.push({ id: job.id, reason });
    return !reason;
  });
  if (ids.length > 0 && fitting.length === 0)
    throw new Conflict(result.skipped.map(({ id, reason }) => `${id}: ${reason}`).join("\n"));
  if (task && fitting.length !== 1) throw new Refusal(`A task belongs to one clip, and ${fitting.length} were named.`);
  const price = fitting.reduce((sum, { record }) => sum + costOf(record, action), 0);
  if (max_cost !== undefined && price > toMicros(max_cost))
    throw new Conflict(`It would now cost ${formatUsd(toUsd(price))}, not ${formatUsd(max_cost)}. Nothing was done.`);
  if (task) await verifyTask(context, fitting[0]?.record as Clip, task, dry_run);

  let cost = 0;
  await pLimit(AT_ONCE).map(fitting, async (stored) => {
    const { id } = stored.record;
    const reason = dry_run ? undefined : await apply(context, stored, { action, by, note, task });
    if (reason) return void result.skipped.push({ id, reason });
    result.jobs.push(id);
    cost += costOf(stored.record, action);
  });
  return { ...result, jobs: result.jobs.sort(), cost: toUsd(cost) };
}

/** Returns why it was not applied, if it was not. */
async function apply(
  context: Context,
  stored: Stored,
  choice: Parameters<typeof decide>[2],
): Promise<string | undefined> {
  if (choice.action === "resubmit" && (await lookFor(context, stored as Stored<Clip>)) === "found") {
    return "The provider lists its task now, so that was attached instead, and nothing was bought.";
  }
  if (!(await decide(context, stored, choice))) return "Another decision about it came first.";
  const decided = await context.ledger.read(stored.record.id);
  // Here and now, so that a rejected clip's videos are out of the feed when the answer comes.
  if (decided?.record.kind === "clip") await tellVideos(context, decided as Stored<Clip>);
  else if (decided && choice.action === "regenerate") await catchUpWithClip(context, decided as Stored<Video>);
  return undefined;
}

async function verifyTask(context: Context, clip: Clip, task: string, isDryRun: boolean): Promise<void> {
  const send = lastSend(clip) as Send;
  try {
    await context.providers.get(send.provider, send.address).poll(task, send.model);
  } catch (error) {
    if (!(error instanceof FaultError)) throw error;
    if (error.fault.class === "task_missing") throw new Refusal(`${send.provider} knows no task ${task}.`);
    const message = `The task could not be checked with ${send.provider}: ${error.message}`;
    throw error.fault.class === "auth" ? new Refusal(message) : new Unreachable(message);
  }
  const holder = isDryRun ? undefined : await claimTask(context.ledger, clip.id, send, task);
  if (holder) throw new Conflict(`Task ${task} already belongs to ${holder}.`);
}
