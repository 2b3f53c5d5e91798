import { pageOf } from "../../ledger/indexes/reading.ts";
import { keys } from "../../ledger/keys.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { addToBasket, type Basket } from "../../lifecycle/catalogs/import.ts";
import type { Job } from "../../lifecycle/job.ts";
import { idRangeOf, KINDS, kindOfId } from "../../lifecycle/kinds.ts";
import { isWanted } from "../../lifecycle/ownership.ts";
import { isPaidFor } from "../../lifecycle/sends.ts";
import { isGate, type PaidKind } from "../../plan/wanted.ts";
import { priceBook } from "../../purchase/budget/prices.ts";

/** What has been bought on top of the jobs, directly or not, at the price of buying it again. */
export async function boughtOnTopOf(ledger: Ledger, jobs: Job[]): Promise<Basket> {
  const [basket, seen, prices] = [{}, new Set(jobs.map(({ id }) => id)), priceBook(ledger)];
  const inputs = jobs.filter(({ purchase }) => purchase);
  // The list grows as it is walked, by what is made from those in it.
  for (const { id } of inputs) {
    const ids = await pageOf(ledger, keys.dependentsOf(id), undefined, -1);
    const paid = await ledger.readMany(ids.filter((one) => !seen.has(one) && KINDS[kindOfId(one) ?? "video"].isInput));
    for (const { record: job } of paid.values()) {
      const isMadeFromIt = Object.entries(job.inputs ?? {}).some(([name, input]) => input === id && !isGate(name));
      if (!isMadeFromIt || !isWanted(job) || !isPaidFor(job)) continue;
      seen.add(job.id);
      inputs.push(job);
      addToBasket(basket, job.kind as PaidKind, 1, (await prices.priced(job)).purchase?.routes[0]?.amount ?? 0);
    }
  }
  return basket;
}

/** The ids of the first videos that are made from the job. */
export function videosMadeFrom(ledger: Ledger, id: string, most: number): Promise<string[]> {
  return pageOf(ledger, keys.dependentsOf(id), idRangeOf("video")[0], most);
}
