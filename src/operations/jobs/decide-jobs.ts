import pLimit from "p-limit";
import type { z } from "zod";
import { Conflict, Refusal } from "../../base/errors.ts";
import { oncePerKey } from "../../base/memoize.ts";
import { type Micros, refuseIfDearer, toUsd } from "../../base/money.ts";
import { showImportAgain } from "../../imports/flow.ts";
import { budgetOf } from "../../ledger/budget.ts";
import { findCatalog } from "../../ledger/catalogs.ts";
import { readPauses } from "../../ledger/installation/pauses.ts";
import type { Ledger, Stored } from "../../ledger/ledger.ts";
import { costOf, routeBoughtBy } from "../../lifecycle/decisions/advice.ts";
import type { Action, Job, PaidJob } from "../../lifecycle/job.ts";
import { wantersOf } from "../../lifecycle/ownership.ts";
import { amountOf, currentSends } from "../../lifecycle/sends.ts";
import { checkTask } from "../../purchase/attach.ts";
import { priceBook } from "../../purchase/budget/prices.ts";
import type { Context } from "../../runtime/context.ts";
import { basketView } from "../reports/kinds.ts";
import type { decisionRequest } from "../requests.ts";
import type { DecisionView } from "../views.ts";
import { carryOut } from "./carry-out.ts";
import { boughtOnTopOf } from "./dependents.ts";
import { storeEdit } from "./edit.ts";
import { selectJobs, sortOut } from "./select-jobs.ts";

type Request = z.output<typeof decisionRequest>;

const AT_ONCE = 32;

const GIVING_UP: Action[] = ["cancel", "reject", "regenerate"];

const UNCONFIRMED = "The provider does not confirm that the task is this job's, so its output will wait for approval.";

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

interface Order {
  stored: Stored;
  price: Micros;
  waitsFor: string | undefined;
}

async function ordersFor(ledger: Ledger, jobs: Stored[], action: Action): Promise<Order[]> {
  const prices = priceBook(ledger);
  const forecast = await purchaseForecast(ledger, action);
  const orders: Order[] = [];
  for (const stored of jobs) {
    const price = costOf(await prices.priced(stored.record), action);
    orders.push({ stored, price, waitsFor: await forecast(stored.record, price) });
  }
  return orders;
}

function refuseStrayOptions({ action, task, text, send, ids }: Request): void {
  if ((action === "attach") !== (task !== undefined))
    throw new Refusal("A task id goes with attach, and only with it.");
  if ((action === "edit") !== (text !== undefined)) throw new Refusal("A text goes with edit, and only with it.");
  if (action === "edit" && ids.length !== 1) throw new Refusal("Name the one text to edit, by its id.");
  if (send && action !== "not_charged") throw new Refusal("A send's number goes only with not_charged.");
}

/** Applies one decision to the jobs that it fits, and says what it did to each and what it buys. */
export async function decideJobs(context: Context, by: string, request: Request): Promise<DecisionView> {
  const { ledger } = context;
  const { action, task, text, note, send, dry_run, ids, max_cost } = request;
  refuseStrayOptions(request);
  const { fitting, skipped } = sortOut(await selectJobs(context, request), request);
  if (ids.length > 0 && fitting.length === 0)
    throw new Conflict(skipped.map(({ id, reason }) => `${id}: ${reason}`).join("\n"));
  if (task && fitting.length !== 1) throw new Refusal(`A task belongs to one job, and ${fitting.length} were named.`);

  const orders = await ordersFor(ledger, fitting, action);
  const total = orders.reduce((sum, { price }) => sum + price, 0);
  if (max_cost !== undefined) refuseIfDearer(toUsd(total), max_cost);
  const unconfirmed = (task && !(await checkTask(context, fitting[0]?.record as PaidJob, task))) || undefined;

  const renewed = action === "regenerate" || action === "edit" ? fitting.map(({ record }) => record) : [];
  const dependents = await boughtOnTopOf(ledger, renewed);
  const edited = text !== undefined && !dry_run ? await storeEdit(context, renewed[0] as Job, text) : undefined;

  const choice = { action, by, note, task, unconfirmed, edited };
  const lists: Pick<DecisionView, "jobs" | "skipped" | "waiting"> = { jobs: [], skipped, waiting: [] };
  let [cost, givenUp] = [0, 0];
  await pLimit(AT_ONCE).map(orders, async ({ stored, price, waitsFor = unconfirmed && UNCONFIRMED }) => {
    const { id } = stored.record;
    const outcome = await carryOut(context, stored, choice, { send, isDryRun: dry_run });
    if (outcome.list !== "jobs") return void lists[outcome.list].push({ id, reason: outcome.reason });
    lists.jobs.push(id);
    if (waitsFor) lists.waiting.push({ id, reason: waitsFor });
    cost += price;
    if (GIVING_UP.includes(action)) givenUp += usableValueOf(stored.record);
  });
  for (const catalog of new Set(dry_run ? [] : fitting.map(({ record }) => record.catalog)))
    await showImportAgain(context, (await findCatalog(ledger, catalog))?.record.current);
  return {
    action,
    dry_run,
    ...lists,
    jobs: lists.jobs.sort(),
    cost: toUsd(cost),
    given_up: toUsd(givenUp),
    dependents: basketView(dependents),
    dependents_cost: toUsd(Object.values(dependents).reduce((sum, { amount }) => sum + amount, 0)),
  };
}
