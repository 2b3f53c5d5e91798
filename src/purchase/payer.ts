import { type Budget, budgetOf } from "../ledger/budget.ts";
import { liveImports, readImports } from "../ledger/imports.ts";
import { keys } from "../ledger/keys.ts";
import type { Ledger, Stored } from "../ledger/ledger.ts";
import type { Import } from "../lifecycle/import.ts";
import { type Job, markDependentsStale, moveTo, type PaidJob } from "../lifecycle/job.ts";
import { liveImportsOf, ownedBy, payersOf, withCatalogs } from "../lifecycle/ownership.ts";
import { nextRoute } from "../lifecycle/sends.ts";
import { commit } from "../runtime/advance.ts";
import type { Context } from "../runtime/context.ts";
import { holdBacklog, releaseHeldJobs } from "./held-jobs.ts";
import { holdFor, type Price, priceBook } from "./prices.ts";

/** An import that may pay for a job, with its catalog's budget and the job's price as they were read. */
export interface Payer {
  by: Import;
  budget: Budget;
  price: Price;
}

export async function readPayer(ledger: Ledger, job: PaidJob, by: Import): Promise<Payer> {
  // The budget first: a dearer price that is reported after this read changes the budget's revision.
  const budget = await budgetOf(ledger, by.catalog, ledger.now());
  return { by, budget, price: await priceBook(ledger).nextPrice(job, budget) };
}

/**
 * Finds the first live import that wants the job and can afford it. With none, it holds or withdraws the job.
 * This is an early check, to avoid uploading a photo that we cannot afford. reserve.ts enforces the budget.
 */
export async function choosePayer(context: Context, due: Stored<PaidJob>): Promise<Payer | undefined> {
  const { ledger } = context;
  const job = due.record;
  const live = await liveImports(ledger, job.imports);
  const wanting = liveImportsOf(job, live);
  if (!wanting[0]) return void (await withdrawUnwanted(context, due));

  const unheld = payersOf(job, live);
  // A person's decision about the job counts for more than a sample.
  const payers = unheld.length === 0 && job.lastDecision ? wanting : unheld;
  let hold: Job["hold"] = "sample";
  let owner = wanting[0];
  for (const by of payers) {
    const payer = await readPayer(ledger, job, by);
    const reason = holdFor(payer.budget, payer.price);
    if (!reason) return payer;
    if (hold === "sample" || reason === "price") [hold, owner] = [reason, by];
    await holdBacklog(context, by.catalog, keys.backlog(nextRoute(job).provider, by.id));
  }
  const to = moveTo(ownedBy(withCatalogs(job, payers), owner), "held", ledger.now(), { hold });
  await commit(context, [{ from: due, to, event: "held" }]);
  // The trials may have reported since the budget was read.
  if (hold === "price") await releaseHeldJobs(context, owner.catalog);
  return undefined;
}

async function withdrawUnwanted(context: Context, due: Stored<PaidJob>): Promise<void> {
  const [owner] = await readImports(context.ledger, [due.record.owner]);
  const endedBy = owner?.standing === "cancelled" ? "import" : "superseded";
  const to = markDependentsStale(moveTo(due.record, "cancelled", context.ledger.now(), { endedBy }));
  await commit(context, [{ from: due, to, event: "withdrawn" }]);
}
