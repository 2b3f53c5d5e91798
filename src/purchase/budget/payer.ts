import { type Budget, budgetOf } from "../../ledger/budget.ts";
import { readCatalogRecord } from "../../ledger/catalogs.ts";
import { hasOpenImports, readImports } from "../../ledger/imports.ts";
import { keys } from "../../ledger/keys.ts";
import type { Ledger, Stored } from "../../ledger/ledger.ts";
import { catalogId, statusOf } from "../../lifecycle/catalogs/catalog.ts";
import {
  type Job,
  markDependentsStale,
  moveTo,
  type PaidJob,
  type Purchase,
  patchPurchase,
} from "../../lifecycle/job.ts";
import { laneAt } from "../../lifecycle/next-action.ts";
import { catalogsThat, type Owner, ownedBy, wantersOf, withCatalogs } from "../../lifecycle/ownership.ts";
import { nextRoute } from "../../lifecycle/sends.ts";
import { commit } from "../../runtime/advance.ts";
import type { Context } from "../../runtime/context.ts";
import { dropIfUnneeded } from "../unneeded.ts";
import { holdBacklog, releaseHeldJobs } from "./held-jobs.ts";
import { holdFor, type Price, priceBook } from "./prices.ts";
import { awaitsPromise, promiseChain } from "./promise.ts";

/** An import that may pay for a job, with its catalog's budget and the job's price as they were read. */
export interface Payer {
  by: Owner;
  budget: Budget;
  price: Price;
}

export async function readPayer(ledger: Ledger, job: PaidJob, by: Owner): Promise<Payer> {
  // The budget first: a dearer price that is reported after this read changes the budget's revision.
  const budget = await budgetOf(ledger, by.catalog, ledger.now());
  return { by, budget, price: await priceBook(ledger).nextPrice(job, budget) };
}

/** The import that a catalog's purchase of the job is for: the partial one that named it, or else its current one. */
export async function importFor(ledger: Ledger, job: Job, catalog: string): Promise<Owner> {
  const [{ record }, own] = await Promise.all([
    readCatalogRecord(ledger, catalog),
    readImports(ledger, job.imports ?? []),
  ]);
  const partial = own.findLast((one) => one.partial && one.catalog === catalog && statusOf(one, record) === "live");
  return { id: partial?.id ?? record.current ?? job.owner, catalog };
}

/**
 * Finds the first catalog that wants the job and can afford it. With none, it holds or withdraws the job.
 * This is an early check, to avoid uploading a photo that we cannot afford. reserve.ts enforces the budget.
 */
export async function choosePayer(context: Context, due: Stored<PaidJob>): Promise<Payer | undefined> {
  const { ledger } = context;
  const job = due.record;
  const wanting = wantersOf(job);
  if (wanting.length === 0) return void (await withdrawUnwanted(context, due));
  if (await dropIfUnneeded(context, due)) return undefined;

  const unheld = catalogsThat(job, "wanted");
  // A job that a person has decided on is bought even outside the sample.
  const payers = unheld.length === 0 && job.lastDecision ? wanting : unheld;
  let hold: Job["hold"] = "sample";
  const needs: NonNullable<Purchase["needs"]> = [];
  let owner: Owner = { id: job.owner, catalog: wanting[0] as string };
  const { promised } = job.purchase;
  const hasPromised = (catalog: string) => Number(catalog === promised?.catalog);
  for (const catalog of payers.toSorted((a, b) => hasPromised(b) - hasPromised(a))) {
    const [by, isChanging] = await Promise.all([importFor(ledger, job, catalog), hasOpenImports(ledger, catalog)]);
    if (isChanging) return void (await queueAgain(context, due, by));
    const payer = await readPayer(ledger, job, by);
    let reason = holdFor(payer.budget, payer.price);
    // Two catalogs that would both hold the job must not pass its promise back and forth.
    const keepsPromise = reason && payers.some(hasPromised);
    if (payer.price.amount > 0 && awaitsPromise(job, catalog) && !keepsPromise) {
      const total = await promiseChain(context, due, catalog);
      if (total === undefined) return undefined;
      needs.push([catalog, total]);
      reason = "budget";
    }
    if (!reason) return payer;
    if (hold === "sample" || reason === "price") [hold, owner] = [reason, by];
    await holdBacklog(context, catalog, keys.backlog(laneAt(nextRoute(job).provider, job.kind), catalogId(catalog)));
  }
  const to = moveTo(
    ownedBy(withCatalogs(patchPurchase(job, { needs: needs.length > 0 ? needs : undefined }), payers), owner),
    "held",
    ledger.now(),
    {
      hold,
    },
  );
  await commit(context, [{ from: due, to, event: "held" }]);
  // The trials may have reported since the budget was read.
  if (hold === "price") await releaseHeldJobs(context, owner.catalog);
  return undefined;
}

/** An open import may no longer want the job, so it gives up its seat and waits with the rest of that catalog's. */
async function queueAgain(context: Context, due: Stored<PaidJob>, by: Owner): Promise<void> {
  const job = due.record;
  const to = moveTo(ownedBy(job, by), "ready", Math.max(context.ledger.now(), job.since + 1), { fault: job.fault });
  await commit(context, [{ from: due, to, event: "put_back" }]);
}

async function withdrawUnwanted(context: Context, due: Stored<PaidJob>): Promise<void> {
  const endedBy = catalogsThat(due.record, "stopped").length > 0 ? "import" : "superseded";
  const to = markDependentsStale(moveTo(due.record, "cancelled", context.ledger.now(), { endedBy }));
  await commit(context, [{ from: due, to, event: "withdrawn" }]);
}
