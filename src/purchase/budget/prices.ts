import { oncePerKey } from "../../base/memoize.ts";
import type { Micros } from "../../base/money.ts";
import { type Budget, priceReports } from "../../ledger/budget.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { type Job, type PaidJob, type PricedRoute, patchPurchase } from "../../lifecycle/job.ts";
import { KINDS } from "../../lifecycle/kinds.ts";
import { needsIn } from "../../lifecycle/ownership.ts";
import { nextRoute } from "../../lifecycle/sends.ts";
import { priceKey } from "../../plan/identity.ts";
import { providerRules } from "../../providers/registry.ts";

/*
 * A quote or a plan's price can be wrong, and only a finished task shows the real one. So a send reserves the higher
 * of the planned and the reported price. Until its route has a fresh report it is a *trial*, and few of those are open.
 */
const DAY_MS = 86_400_000;
/** More than one, so that a single slow task does not hold up a catalog. */
const LEAST_TRIALS = 2;
/** Further trials leave only while the budget could bear this many times their price, as when cents are read as dollars. */
const TRIAL_MARGIN = 100;
/** A trial that stalls makes room for another. On a route that has never reported, these bound how often. */
export const LEAST_UNPRICED = 3;
const UNPRICED_MARGIN = 10;
const ANY = Number.MAX_SAFE_INTEGER;

export interface Price {
  planned: Micros;
  /** What a send reserves. */
  amount: Micros;
  /** What must be left of the budget: `amount`, or its whole product's price, plus what is promised to other jobs. */
  room: Micros;
  isTrial: boolean;
  /** It is a trial, and its route has no report of any age. */
  isGuess: boolean;
}

/** Reads the prices that tasks have shown. It asks Redis once for each route, so make one for each piece of work. */
export function priceBook(ledger: Ledger) {
  const reportedFor = oncePerKey(async (key) => {
    const reports = await priceReports(ledger, key);
    const at = reports[0]?.at ?? 0;
    return { at, amount: Math.max(0, ...reports.filter((one) => one.at > at - DAY_MS).map(({ amount }) => amount)) };
  });

  async function amountFor(key: string, planned: Pick<PricedRoute, "amount" | "basis">): Promise<Micros> {
    return planned.basis === "free" ? 0 : Math.max(planned.amount, (await reportedFor(key)).amount);
  }

  return {
    amountFor,

    /** The price of the job's next send. A report is fresh for a day, and until the catalog's next import. */
    async nextPrice(job: PaidJob, budget: Pick<Budget, "catalog" | "importedAt" | "promised">): Promise<Price> {
      const route = nextRoute(job);
      const key = priceKey(route, job);
      const isFresh = async () => (await reportedFor(key)).at >= Math.max(budget.importedAt, ledger.now() - DAY_MS);
      // No chat reply shows a price.
      const reportsCost = providerRules[route.provider]?.reportsCost === true && KINDS[job.kind].capability !== "text";
      const isTrial = reportsCost && !(await isFresh());
      const isGuess = isTrial && (await reportedFor(key)).at === 0;
      const amount = await amountFor(key, route);
      const [{ promised }, needs = 0] = [job.purchase, needsIn(job, budget.catalog)];
      const room = promised?.catalog === budget.catalog ? amount : budget.promised + Math.max(amount, needs);
      return { planned: route.amount, amount, room, isTrial, isGuess };
    },

    /** The job with its routes at the prices that they would be bought at. For stating costs, never for committing. */
    async priced(job: Job): Promise<Job> {
      if (!job.purchase) return job;
      const routes = job.purchase.routes.map(async (route) => ({
        ...route,
        amount: await amountFor(priceKey(route, job), route),
      }));
      return patchPurchase(job, { routes: await Promise.all(routes) });
    },
  };
}

/** The most that a catalog may have committed, and the most trials that it may have, for a send to leave. */
export function mostFor({ limit, committed, trials }: Budget, { planned, amount, isTrial, isGuess }: Price) {
  // Open trials were reserved at the planned price, and will most likely cost what this route has shown.
  const underReserved = isTrial ? 0 : trials * (amount - planned);
  const bearable = (margin: number) => Math.floor((limit - committed) / (amount * margin));
  return {
    committed: limit - amount - underReserved,
    trials: isTrial ? Math.max(LEAST_TRIALS, bearable(TRIAL_MARGIN)) - 1 : ANY,
    unpriced: isGuess ? Math.max(LEAST_UNPRICED, bearable(UNPRICED_MARGIN)) - 1 : ANY,
  };
}

/** Why a send at this price must wait: for budget, or for open trials to report. Undefined when it may leave. */
export function holdFor(budget: Budget, price: Price): "budget" | "price" | undefined {
  if (price.amount === 0) return undefined;
  if (budget.committed + price.room > budget.limit) return "budget";
  const most = mostFor(budget, price);
  // With no trial left open no report is coming, so it waits for a person or for more budget.
  if (budget.unpriced > most.unpriced) return budget.trials > 0 ? "price" : "budget";
  return budget.committed > most.committed || budget.trials > most.trials ? "price" : undefined;
}
