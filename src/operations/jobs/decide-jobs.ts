import pLimit from "p-limit";
import type { z } from "zod";
import { Conflict, Refusal } from "../../base/errors.ts";
import { oncePerKey } from "../../base/memoize.ts";
import { type Micros, refuseIfDearer, toUsd } from "../../base/money.ts";
import { showImportAgain } from "../../imports/flow.ts";
import { budgetOf } from "../../ledger/budget.ts";
import { findCatalog } from "../../ledger/catalogs.ts";
import type { Ledger, Stored } from "../../ledger/ledger.ts";
import { readPauses } from "../../ledger/pauses.ts";
import { costOf, routeBoughtBy } from "../../lifecycle/decisions/advice.ts";
import { choicesFor, targetOf } from "../../lifecycle/decisions/choices.ts";
import type { Action, Job, PaidJob } from "../../lifecycle/job.ts";
import { KINDS } from "../../lifecycle/kinds.ts";
import { wantersOf } from "../../lifecycle/ownership.ts";
import { priceProblemIn } from "../../lifecycle/replies.ts";
import { amountOf, currentSends, hasUnconfirmedTask, isUnconfirmed, sendNumbered } from "../../lifecycle/sends.ts";
import type { TextOrder } from "../../plan/wanted.ts";
import { checkTask } from "../../purchase/attach.ts";
import { priceBook } from "../../purchase/budget/prices.ts";
import type { Context } from "../../runtime/context.ts";
import { findInputs } from "../../runtime/inputs.ts";
import { syncJobFromStorage } from "../../runtime/sync-job.ts";
import { basketView } from "../reports/kinds.ts";
import type { decisionRequest } from "../requests.ts";
import type { DecisionView } from "../views.ts";
import { carryOut, describeEarlier } from "./carry-out.ts";
import { boughtOnTopOf } from "./dependents.ts";
import { storeEdit } from "./edit.ts";
import { findJobs, readJob } from "./find-jobs.ts";

type Request = z.output<typeof decisionRequest>;

const AT_ONCE = 32;

const GIVING_UP: Action[] = ["cancel", "reject", "regenerate"];

const UNCONFIRMED = "The provider does not confirm that the task is this job's, so its output will wait for approval.";

/** The jobs that the request is about. A video stands for its clip where the decision is really the clip's. */
async function selectJobs(context: Context, { ids, filter, action }: Request): Promise<Stored[]> {
  const hasFilter = Object.values(filter).some(Boolean);
  if (hasFilter === ids.length > 0) throw new Refusal("Name the jobs, either by id or by a filter.");
  const jobs = await Promise.all(ids.map((id) => readJob(context, id)));
  for (let cursor: string | undefined, isLast = !hasFilter; !isLast; isLast = !cursor) {
    const page = await findJobs(context, filter, cursor, 1000);
    jobs.push(...page.jobs);
    cursor = page.cursor;
  }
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

function objectionTo(job: Job, { action, ids, filter, seen_at, send }: Request): string | undefined {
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

/** What was paid, or may have been, for an output that the job has or could still collect. */
function usableValueOf(job: Job): Micros {
  const usable = currentSends(job).filter(({ outcome }) => outcome === "accepted" || outcome === "unknown");
  return job.fault?.class === "output_gone" ? 0 : usable.reduce((sum, send) => sum + amountOf(send), 0);
}

/** Says, of each job in turn, why what the action buys for it must wait. The jobs before it have used up budget. */
async function purchaseForecast(ledger: Ledger, action: Action) {
  const pauses = await readPauses(ledger);
  const budgets = oncePerKey((catalog) => budgetOf(ledger, catalog, ledger.now()));
  return async (job: Job, price: Micros): Promise<string | undefined> => {
    const route = job.purchase?.routes[routeBoughtBy(job, action) ?? -1];
    if (!route) return undefined;
    const payers = await Promise.all(wantersOf(job).map(budgets));
    const payer = payers.find(({ limit, committed }) => price === 0 || committed + price <= limit);
    if (!payer) return "It waits for budget: this month's is used up. Raise it with `release --budget`, or cancel.";
    payer.committed += price;
    return pauses[route.provider] && `It waits for ${route.provider}, which is paused.`;
  };
}

/** Applies one decision to the jobs that it fits, and says what it did to each and what it buys. */
export async function decideJobs(context: Context, by: string, request: Request): Promise<DecisionView> {
  const { ledger } = context;
  const { action, task, text, note, send, dry_run, ids, max_cost } = request;
  if ((action === "attach") !== (task !== undefined))
    throw new Refusal("A task id goes with attach, and only with it.");
  if ((action === "edit") !== (text !== undefined)) throw new Refusal("A text goes with edit, and only with it.");
  if (action === "edit" && ids.length !== 1) throw new Refusal("Name the one text to edit, by its id.");
  if (send && action !== "not_charged") throw new Refusal("A send's number goes only with not_charged.");
  const targets = await selectJobs(context, request);
  const result: Omit<DecisionView, `${"dependents" | "cost" | "given"}${string}`> = {
    action,
    dry_run,
    jobs: [],
    skipped: [],
    waiting: [],
  };
  const fitting = targets.filter(({ record: job }) => {
    const reason = objectionTo(job, request);
    // A filter is expected to take in jobs that the action is not for.
    if (reason && (ids.length > 0 || choicesFor(job).includes(action))) result.skipped.push({ id: job.id, reason });
    return !reason;
  });
  if (ids.length > 0 && fitting.length === 0)
    throw new Conflict(result.skipped.map(({ id, reason }) => `${id}: ${reason}`).join("\n"));
  if (task && fitting.length !== 1) throw new Refusal(`A task belongs to one job, and ${fitting.length} were named.`);

  const [prices, forecast] = [priceBook(ledger), await purchaseForecast(ledger, action)];
  const orders: { stored: Stored; price: Micros; waitsFor: string | undefined }[] = [];
  for (const stored of fitting) {
    const price = costOf(await prices.priced(stored.record), action);
    orders.push({ stored, price, waitsFor: await forecast(stored.record, price) });
  }
  const total = orders.reduce((sum, { price }) => sum + price, 0);
  if (max_cost !== undefined) refuseIfDearer(toUsd(total), max_cost);
  const unconfirmed = (task && !(await checkTask(context, fitting[0]?.record as PaidJob, task))) || undefined;

  const renewed = action === "regenerate" || action === "edit" ? fitting.map(({ record }) => record) : [];
  const dependents = await boughtOnTopOf(ledger, renewed);
  const edited = text !== undefined && !dry_run ? await storeEdit(context, renewed[0] as Job, text) : undefined;

  let [cost, givenUp] = [0, 0];
  await pLimit(AT_ONCE).map(orders, async ({ stored, price, waitsFor = unconfirmed && UNCONFIRMED }) => {
    const { id } = stored.record;
    const outcome = await carryOut(
      context,
      stored,
      { action, by, note, task, unconfirmed, edited },
      { send, isDryRun: dry_run },
    );
    if (outcome.list !== "jobs") return void result[outcome.list].push({ id, reason: outcome.reason });
    result.jobs.push(id);
    if (waitsFor) result.waiting.push({ id, reason: waitsFor });
    cost += price;
    if (GIVING_UP.includes(action)) givenUp += usableValueOf(stored.record);
  });
  for (const catalog of new Set(dry_run ? [] : fitting.map(({ record }) => record.catalog)))
    await showImportAgain(context, (await findCatalog(ledger, catalog))?.record.current);
  return {
    ...{ ...result, jobs: result.jobs.sort(), cost: toUsd(cost) },
    given_up: toUsd(givenUp),
    dependents: basketView(dependents),
    dependents_cost: toUsd(Object.values(dependents).reduce((sum, { amount }) => sum + amount, 0)),
  };
}
