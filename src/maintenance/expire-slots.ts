import { SlotFiller } from "../imports/revisions/fill-slots.ts";
import { waitingSince } from "../ledger/indexes/reading.ts";
import { keys } from "../ledger/keys.ts";
import { isOver, type ProductSlots } from "../lifecycle/catalogs/slots.ts";
import type { Context } from "../runtime/context.ts";

/** Keeps one write small, however many slots a product has. */
const SLOTS_AT_ONCE = 60;

/** Gives up the slots whose sale or campaign is over, so that nothing more is bought for them. Feeds do not wait for this. */
export async function expireSlots(context: Context, deadline = Number.POSITIVE_INFINITY): Promise<void> {
  const { ledger } = context;
  while (ledger.now() < deadline && !context.stopping.aborted) {
    const now = ledger.now();
    const due = await ledger.readMany<ProductSlots>(await waitingSince(ledger, keys.expiringSlots, now, 0));
    if (due.size === 0) return;
    for (const from of due.values()) {
      const { catalog, product: id, slots } = from.record;
      const obsolete = slots.filter((slot) => isOver(slot, now)).slice(0, SLOTS_AT_ONCE);
      const filler = new SlotFiller(context, { catalog, prices: {}, owner: "", isFirst: false });
      await filler.jobs.commit(await filler.changesFor([{ id, from, videos: [], obsolete, isLast: false }]));
    }
  }
}
