import { hasSlotDecision } from "../lifecycle/decisions/carried-rejections.ts";
import type { Job } from "../lifecycle/job.ts";
import { jobBatches } from "./indexes/listings.ts";
import { keys } from "./keys.ts";
import type { Ledger } from "./ledger.ts";

/** The products' videos that hold a decision for their slots, in any catalog. One round trip where there are none. */
export async function videosWithSlotDecisions(ledger: Ledger, products: string[]): Promise<Job[]> {
  const indexes = products.map((product) => ledger.key(keys.slotDecisions(product)));
  const list = () => ledger.redis.zunion(indexes.length, indexes);
  let [isIndexed, ids] = await Promise.all([ledger.redis.exists(ledger.key(keys.slotDecisionsIndexed)), list()]);
  if (!isIndexed) ids = await indexEarlierRejections(ledger).then(list);
  return [...(await ledger.readMany(ids)).values()].map(({ record }) => record).filter(hasSlotDecision);
}

/** Commits keep the index, but earlier releases did not. An id too many does no harm, so this needs no fence. */
async function indexEarlierRejections(ledger: Ledger): Promise<void> {
  for await (const batch of jobBatches(ledger, [keys.state("rejected")])) {
    const videos = batch.map(({ record }) => record).filter(hasSlotDecision);
    await Promise.all(
      videos.map(({ id, product }) => ledger.redis.zadd(ledger.key(keys.slotDecisions(product)), 0, id)),
    );
  }
  await ledger.redis.set(ledger.key(keys.slotDecisionsIndexed), 1);
}
