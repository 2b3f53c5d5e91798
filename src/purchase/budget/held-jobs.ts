import { budgetOf } from "../../ledger/budget.ts";
import { oldestIn } from "../../ledger/indexes/reading.ts";
import { keys } from "../../ledger/keys.ts";
import type { Change, Ledger, Stored } from "../../ledger/ledger.ts";
import { moveTo, type PaidJob } from "../../lifecycle/job.ts";
import { needsIn } from "../../lifecycle/ownership.ts";
import { commit } from "../../runtime/advance.ts";
import type { Context } from "../../runtime/context.ts";
import { holdFor, priceBook } from "./prices.ts";

/** What released jobs will reserve, and have not yet. */
interface Underway {
  amount: number;
  trials: number;
  /** The products whose whole price is in `amount`. */
  products: Set<string>;
}

const nothingUnderway = (): Underway => ({ amount: 0, trials: 0, products: new Set() });

/** An index's oldest jobs, each with why it must still wait. One that may go is added to `underway`. */
async function judgeOldest(ledger: Ledger, catalog: string, index: string, underway: Underway) {
  const ids = await oldestIn(ledger, index);
  if (ids.length === 0) return [];
  const [budget, jobs] = await Promise.all([budgetOf(ledger, catalog, ledger.now()), ledger.readMany<PaidJob>(ids)]);
  const prices = priceBook(ledger);
  const judged: { from: Stored<PaidJob>; hold: ReturnType<typeof holdFor> }[] = [];
  for (const from of jobs.values()) {
    const price = await prices.nextPrice(from.record, budget);
    const [trials, unpriced] = [budget.trials + underway.trials, budget.unpriced + underway.trials];
    const [{ product }, needs] = [from.record, needsIn(from.record, catalog)];
    const isCounted = needs !== undefined && underway.products.has(product);
    const committed = budget.committed + (isCounted ? 0 : underway.amount);
    const hold = holdFor({ ...budget, committed, trials, unpriced }, price);
    judged.push({ from, hold });
    if (hold) continue;
    if (needs) underway.products.add(product);
    if (!isCounted) underway.amount += needs ?? price.amount;
    underway.trials += Number(price.isTrial);
  }
  return judged;
}

/** Whether a job that is held for budget now fits in it, and so is about to go on. */
export async function hasAffordableJobs(ledger: Ledger, catalog: string): Promise<boolean> {
  const judged = await judgeOldest(ledger, catalog, keys.overBudget(catalog), nothingUnderway());
  return judged.some(({ hold }) => hold !== "budget");
}

/** Holds a batch of a backlog at once, so that a large import that must wait does not pass through the queue job by job. */
export function holdBacklog(context: Context, catalog: string, backlog: string): Promise<unknown> {
  const { ledger } = context;
  return context.holdLock(async () => {
    const changes = (await judgeOldest(ledger, catalog, backlog, nothingUnderway()))
      .filter(({ from: { record: job }, hold }) => hold && job.state === "ready" && !job.purchase.catalogs)
      .map(
        ({ from, hold }): Change => ({ from, to: moveTo(from.record, "held", ledger.now(), { hold }), event: "held" }),
      );
    return commit(context, changes);
  });
}

/** Releases held jobs after a raise, a refund, a trial's report or the turn of the month. Each still has to reserve. */
export function releaseHeldJobs(context: Context, catalog: string): Promise<void> {
  return context.holdLock(async () => {
    const underway = nothingUnderway();
    for (const index of [keys.awaitingPrice(catalog), keys.overBudget(catalog)])
      while (await releaseBatch(context, catalog, index, underway));
  });
}

/** True when the index's next batch is worth a look. */
async function releaseBatch(context: Context, catalog: string, index: string, underway: Underway): Promise<boolean> {
  const now = context.ledger.now();
  const before = structuredClone(underway);
  const judged = await judgeOldest(context.ledger, catalog, index, underway);
  const changes = judged.flatMap(({ from, hold }): Change[] => {
    const job = from.record;
    if (job.hold !== "budget" && job.hold !== "price") return [];
    if (!hold) return [{ from, to: moveTo(job, "ready", now), event: "let_go" }];
    // A job that catalogs share is held for its owner's reason.
    return hold !== job.hold && job.catalog === catalog ? [{ from, to: { ...job, hold }, event: "held" }] : [];
  });
  if ((await commit(context, changes)) === "conflict") {
    Object.assign(underway, before);
    return true;
  }
  // If this batch only went on to wait for a price, the next one would too.
  return changes.some(({ to }) => (to as PaidJob).hold !== "price");
}
