import { postpone } from "../ledger/catalogs.ts";
import { waitingSince } from "../ledger/indexes/reading.ts";
import { keys } from "../ledger/keys.ts";
import type { Stored } from "../ledger/ledger.ts";
import { isFit } from "../lifecycle/catalogs/showing.ts";
import type { ProductSlots } from "../lifecycle/catalogs/slots.ts";
import type { Context } from "../runtime/context.ts";
import { JobSet } from "../runtime/job-set.ts";

/** Keeps one write small, however many slots a product has. */
const SLOTS_AT_ONCE = 100;

/** Drops the stand-ins whose successors are finished. It looks at those that have waited longest, until `deadline`. */
export async function dropStandIns(context: Context, deadline = Number.POSITIVE_INFINITY): Promise<void> {
  const { ledger } = context;
  const start = ledger.now() - 1;
  while (ledger.now() < deadline && !context.stopping.aborted) {
    const ids = await waitingSince(ledger, keys.standIns, start, 0);
    if (ids.length === 0) return;
    const products = [...(await ledger.readMany<ProductSlots>(ids)).values()];
    const more = await Promise.all(products.map((from) => dropFromProduct(context, from)));
    await postpone(
      ledger,
      keys.standIns,
      ids.filter((id) => !more.includes(id)),
    );
  }
}

/** Returns the product's id if it is worth another look at once. */
async function dropFromProduct(context: Context, from: Stored<ProductSlots>): Promise<string | undefined> {
  const { id, catalog, slots } = from.record;
  const jobs = new JobSet(context, catalog);
  await jobs.read(slots.flatMap(({ video, standIn }) => (standIn ? [video, standIn.video] : [])));
  const isFinished = (video: string) => jobs.find(video)?.state === "complete" && isFit(jobs.find(video), jobs.find);
  const finished = slots.filter(({ video, standIn }) => standIn && isFinished(video));
  if (finished.length === 0) return undefined;
  const dropped = new Set(finished.slice(0, SLOTS_AT_ONCE));
  for (const { standIn } of dropped) jobs.count(standIn?.video ?? "", "kept", -1);
  jobs.useAsCounted();
  const to = {
    ...from.record,
    slots: slots.map((slot) => (dropped.has(slot) ? { ...slot, standIn: undefined } : slot)),
  };
  const written = await jobs.commit([{ from, to, event: "replaced" }, ...jobs.changes(() => "replaced")]);
  return !written || finished.length > dropped.size ? id : undefined;
}
