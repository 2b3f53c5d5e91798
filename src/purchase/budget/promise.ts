import { budgetOf, ceilingForPromise } from "../../ledger/budget.ts";
import { readSlots } from "../../ledger/catalogs.ts";
import type { Change, Stored } from "../../ledger/ledger.ts";
import { jobsBehind } from "../../lifecycle/dependencies.ts";
import { isPaid, moveTo, type PaidJob, patchPurchase } from "../../lifecycle/job.ts";
import { catalogsThat, isEnded, isUnbought } from "../../lifecycle/ownership.ts";
import { commit } from "../../runtime/advance.ts";
import type { Context } from "../../runtime/context.ts";
import { findInputs } from "../../runtime/inputs.ts";
import { priceBook } from "./prices.ts";

/*
 * A budget finishes products before it starts others. Before the first of a product's purchases is sent, the budget
 * promises room to them all. A promise only decides who goes first: each send still reserves its own price.
 */

export function awaitsPromise({ purchase }: PaidJob, catalog: string): boolean {
  return purchase.chained === true && purchase.promised?.catalog !== catalog;
}

/** The job, and the other purchases of its product that the catalog has yet to make room for. */
async function chainOf(context: Context, due: Stored<PaidJob>, catalog: string): Promise<Stored<PaidJob>[]> {
  const { ledger } = context;
  const { id, product } = due.record;
  const slots = (await readSlots(ledger, catalog, [product])).get(product)?.record.slots ?? [];
  const videos = [...(await ledger.readMany(slots.map(({ video }) => video))).values()].map(({ record }) => record);
  const find = await findInputs(context, videos);
  const ids = new Set(videos.flatMap((video) => jobsBehind(video, find)).map((job) => job.id));
  ids.delete(id);
  const others = [...(await ledger.readMany<PaidJob>([...ids])).values()].filter(({ record: job }) => {
    const isWaiting = isPaid(job) && isUnbought(job) && !isEnded(job) && !job.lease;
    return isWaiting && job.purchase.promised?.catalog !== catalog && catalogsThat(job, "wanted").includes(catalog);
  });
  return [due, ...others];
}

/** Promises room to the job's whole product, which wakes the job again. Returns what that takes, if it does not fit. */
export async function promiseChain(
  context: Context,
  due: Stored<PaidJob>,
  catalog: string,
): Promise<number | undefined> {
  const { ledger } = context;
  const prices = priceBook(ledger);
  for (;;) {
    const [chain, budget] = [await chainOf(context, due, catalog), await budgetOf(ledger, catalog, ledger.now())];
    const amounts = await Promise.all(chain.map(async ({ record }) => (await prices.nextPrice(record, budget)).amount));
    const total = amounts.reduce((sum, amount) => sum + amount, 0);
    if (budget.committed + budget.promised + total > budget.limit) return total;

    const changes = chain.map((from, at): Change => {
      const job = patchPurchase(from.record, {
        promised: { catalog, amount: amounts[at] as number },
        needs: undefined,
      });
      return { from, to: job.hold === "budget" ? moveTo(job, "ready", ledger.now()) : job, event: "promised" };
    });
    const written = await commit(context, changes, { reserve: { ceilings: [ceilingForPromise(budget, total)] } });
    if (typeof written !== "string" || (await ledger.read(due.record.id))?.token !== due.token) return undefined;
  }
}
