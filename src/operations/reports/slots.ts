import { findImportFile, noticeName } from "../../evidence/import-files.ts";
import { findCatalog, findSource, slotBatches } from "../../ledger/catalogs.ts";
import { openImports, readImports } from "../../ledger/imports.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { type Notice, type Showing, showingOf } from "../../lifecycle/catalogs/showing.ts";
import { type ProductSlots, partsOf, type Slot, type SlotParts } from "../../lifecycle/catalogs/slots.ts";
import { pricesExpireAt } from "../../lifecycle/catalogs/source.ts";
import { type Job, shownOutput } from "../../lifecycle/job.ts";
import type { Figures } from "../../plan/figures.ts";
import type { Context } from "../../runtime/context.ts";
import { readInputs } from "../../runtime/inputs.ts";

/* Feeds, links and exports all read a catalog here. */

export interface SlotReading {
  product: ProductSlots;
  slot: Slot;
  wanted: Job<"video"> | undefined;
  showing: Showing;
}

export function isChosen(parts: SlotParts, choice: Partial<SlotParts>): boolean {
  return (["locale", "ratio", "variant", "template"] as const).every(
    (field) => !choice[field] || choice[field] === parts[field],
  );
}

/** Read it before the slots. */
export async function noticeFor(context: Context, catalog: string): Promise<Notice> {
  const [ofFiles, expiry] = await Promise.all([
    noticeOfOpenImports(context, catalog),
    priceExpiryOf(context.ledger, catalog),
  ]);
  return { ...ofFiles, pricesExpireAt: expiry };
}

async function priceExpiryOf(ledger: Ledger, catalog: string): Promise<number | undefined> {
  const source = (await findSource(ledger, catalog))?.record;
  if (!source?.failingSince) return undefined;
  const current = (await findCatalog(ledger, catalog))?.record.current;
  const [lastWhole] = await readImports(ledger, current ? [current] : []);
  return pricesExpireAt(source, lastWhole?.at);
}

/** So that a feed drops an outdated price as soon as its import is answered. */
async function noticeOfOpenImports({ ledger, storage, caches }: Context, catalog: string): Promise<Notice> {
  const open = await openImports(ledger, catalog);
  const sequence = open.length > 0 ? ((await findCatalog(ledger, catalog))?.record.sequence ?? 0) : 0;
  const waiting = open.filter((record) => record.sequence > sequence);
  return caches.notices(waiting.map(({ id, cancelled }) => `${id} ${cancelled}`).join(), async () => {
    const notice = { gone: new Set<string>(), said: new Map<string, Figures>() };
    for (const record of waiting) {
      const { gone = [], said = [] } = (await findImportFile(storage, record.id, noticeName(record))) ?? {};
      // A whole file has the last word on which products there are.
      if (!record.partial && !record.rejected) notice.gone.clear();
      for (const id of record.cancelled ? [] : gone) notice.gone.add(id);
      for (const [id, figures] of said) notice.said.set(id, { ...notice.said.get(id), ...figures });
    }
    return notice;
  });
}

export async function readProducts(
  { ledger }: Context,
  products: ProductSlots[],
  choice: Partial<SlotParts>,
  notice: Notice,
  now = ledger.now(),
): Promise<SlotReading[]> {
  const slots = products.flatMap((product) =>
    product.slots.flatMap((slot) => (isChosen(partsOf(slot.name), choice) ? { product, slot } : [])),
  );
  const videos = await ledger.readEach<Job<"video">>(
    slots.flatMap(({ slot: { video, standIn } }) => (standIn ? [video, standIn.video] : video)),
  );
  const inputs = await readInputs(
    ledger,
    [...videos.values()].flatMap(({ record }) => (shownOutput(record) ? record : [])),
  );
  const find = (id: string) => videos.get(id)?.record ?? inputs.find(id);
  return slots.map(({ product, slot }) => ({
    product,
    slot,
    wanted: videos.get(slot.video)?.record,
    showing: showingOf(product, slot, find, notice, now),
  }));
}

/** All at one moment, so that a sale that ends meanwhile gives neither two prices nor none. */
export async function* slotsOf(
  context: Context,
  catalog: string,
  choice: Partial<SlotParts> = {},
  moment?: { notice: Notice; now: number },
): AsyncGenerator<SlotReading[]> {
  const { notice, now } = moment ?? { notice: await noticeFor(context, catalog), now: context.ledger.now() };
  for await (const products of slotBatches(context.ledger, catalog))
    yield readProducts(context, products, choice, notice, now);
}
