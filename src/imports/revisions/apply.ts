import { setTimeout as sleep } from "node:timers/promises";
import { storeEndedImport } from "../../evidence/ended.ts";
import { snapshotFinder } from "../../evidence/import-files.ts";
import {
  asDifference,
  findRevision,
  type Revision,
  readDifference,
  readKnowledge,
  readRevision,
} from "../../evidence/revisions.ts";
import { readCatalogRecord, readSlots, slotBatches } from "../../ledger/catalogs.ts";
import { countsOf, importsOfCatalog } from "../../ledger/imports.ts";
import type { Change, Stored } from "../../ledger/ledger.ts";
import { isJob } from "../../ledger/records.ts";
import type { Applying, CatalogRecord } from "../../lifecycle/catalogs/catalog.ts";
import { type Counts, type Import, inPhase } from "../../lifecycle/catalogs/import.ts";
import { byPlace, type Difference, type KnownProduct } from "../../lifecycle/catalogs/known-products.ts";
import { slotName } from "../../lifecycle/catalogs/slots.ts";
import { catalogsOf } from "../../lifecycle/ownership.ts";
import { catchUpWithSlotDecisions } from "../../runtime/carried-rejections.ts";
import type { Context } from "../../runtime/context.ts";
import { jobCountsOf, withFinalCounts } from "../progress.ts";
import { type Part, SlotFiller } from "./fill-slots.ts";

/** With the jobs that they take and let go of, this keeps one Redis call well under 50 ms. */
const SLOTS_AT_ONCE = 60;

type Finder = ReturnType<typeof snapshotFinder>;

/** Applies the catalog's stored revisions to its slots and jobs. False when it had to stop before the last was done. */
export async function catchUp(
  context: Context,
  catalog: string,
  deadline = Number.POSITIVE_INFINITY,
): Promise<boolean> {
  const { ledger, storage, settings, stopping } = context;
  const find = snapshotFinder(storage);
  let revision: Revision | undefined;
  for (;;) {
    const from = await readCatalogRecord(ledger, catalog);
    const { applying, pruningUntil = 0 } = from.record;
    const next = applying ? undefined : await findRevision(storage, catalog, from.record.revision + 1);
    if (!applying && !next) return true;
    if (stopping.aborted || ledger.now() > deadline) return false;
    if (pruningUntil > ledger.now()) await sleep(Math.min(settings.pollMs, pruningUntil - ledger.now()));
    else if (next) await begin(context, from, next);
    else if (applying) {
      if (revision?.number !== applying.to) revision = await readRevision(storage, catalog, applying.to);
      await applySome(context, from, applying, revision, find);
    }
  }
}

export function startOf(revision: Revision, wholeSince: number | undefined): Applying {
  return { to: revision.number, wholeSince, product: 0, video: 0, added: {} };
}

async function begin({ ledger, settings }: Context, from: Stored<CatalogRecord>, revision: Revision): Promise<void> {
  // A whole import has made all the snapshots again.
  const hasLostFiles = revision.standing.current === from.record.current ? from.record.hasLostFiles : undefined;
  const changes: Change[] = [
    {
      from,
      to: { ...from.record, applying: startOf(revision, revision.isWhole && ledger.now()), hasLostFiles },
      event: "applying",
    },
  ];
  for (const [id, stored] of await ledger.readMany<Import>(Object.keys(revision.imports))) {
    const record = { ...stored.record, ...revision.imports[id], revision: revision.number };
    changes.push({ from: stored, to: inPhase(record, "expanding", ledger.now() + settings.leaseMs), event: "revised" });
  }
  await ledger.commit(changes);
}

function differenceOf(
  context: Context,
  catalog: string,
  revision: Revision,
  { wholeSince: since }: Applying,
): Promise<Difference> {
  const { ledger, storage, caches } = context;
  const read = async () => {
    if (!since) return readDifference(storage, catalog, revision);
    const knowledge = await readKnowledge(storage, catalog, revision.number);
    const removed: string[] = [];
    for await (const batch of slotBatches(ledger, catalog))
      removed.push(...batch.flatMap(({ product }) => (knowledge.products.has(product) ? [] : product)));
    const { facts, products } = asDifference(knowledge);
    return { facts, products: byPlace(products, ({ at }) => at), removed: removed.sort() };
  };
  return caches.differences(catalog, read, `${revision.difference} ${since}`);
}

/** The next slots to fill or give up, and the place after them. Products come before removals, whose clips they may share. */
async function nextParts(
  { ledger }: Context,
  catalog: string,
  { products, removed }: Difference,
  start: Applying,
  find: Finder,
) {
  const coming: { id: string; known?: KnownProduct }[] = [];
  for (let place = start.product, size = 0; place < products.length && size < SLOTS_AT_ONCE; place++) {
    const known = products[place] as KnownProduct;
    coming.push({ id: known.id, known });
    size += Math.max(1, known.videos);
  }
  if (coming.length === 0) {
    const first = start.removed === undefined ? 0 : indexAfter(removed, start.removed);
    coming.push(...removed.slice(first, first + SLOTS_AT_ONCE).map((id) => ({ id })));
  }
  const stored = await readSlots(
    ledger,
    catalog,
    coming.map(({ id }) => id),
  );

  const parts: Part[] = [];
  let [next, room, hasLostFiles] = [start, SLOTS_AT_ONCE, false];
  for (const { id, known } of coming) {
    const [from, source] = [stored.get(id), known && (await sourceOf(known, find))];
    const all = source?.snapshot.videos ?? [];
    const videos = all.slice(next.video, next.video + room);
    const names = new Set(all.map(slotName));
    const allObsolete = (from?.record.slots ?? []).filter(({ name }) => !names.has(name));
    const obsolete = allObsolete.slice(0, room - videos.length);
    const isLast = next.video + videos.length >= all.length && obsolete.length === allObsolete.length;
    // A product whose snapshot is lost gives up its slots, since that may have had other prices.
    hasLostFiles ||= known?.at !== undefined && !source;
    parts.push({ id, from, source, videos, obsolete, isLast });
    if (!isLast) next = { ...next, video: next.video + videos.length };
    else next = known ? { ...next, product: next.product + 1, video: 0 } : { ...next, removed: id };
    room -= videos.length + obsolete.length;
    if (!isLast || room <= 0) break;
  }
  return { parts, next, hasLostFiles };
}

function indexAfter(sorted: string[], id: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] as string) <= id) low = middle + 1;
    else high = middle;
  }
  return low;
}

async function sourceOf(known: KnownProduct, find: Finder): Promise<Part["source"]> {
  const snapshot = await find(known.at, known.id);
  const earlier = [];
  for (const at of known.earlier ?? []) {
    const older = await find(at, known.id);
    if (older) earlier.push({ at, snapshot: older });
  }
  return snapshot && { known, snapshot, earlier };
}

/** Each write has the catalog's place in the revision, so that nothing is done twice. */
async function applySome(
  context: Context,
  from: Stored<CatalogRecord>,
  applying: Applying,
  revision: Revision,
  find: Finder,
) {
  const { catalog, base } = from.record;
  const difference = await differenceOf(context, catalog, revision, applying);
  const { parts, next, hasLostFiles } = await nextParts(context, catalog, difference, applying, find);
  const ends = applying.wholeSince || revision.standing.base === base ? undefined : base;
  if (parts.length === 0) return finish(context, from, revision, ends);

  const owner = revision.standing.current ?? "";
  const filler = new SlotFiller(context, {
    catalog,
    prices: difference.facts.prices,
    owner,
    ends,
    isFirst: revision.number === 1,
  });
  const changes = await filler.changesFor(parts);
  const added = { ...applying.added };
  for (const { to } of ends ? changes : []) {
    const before = filler.jobs.before(to.id);
    if (isJob(to) && catalogsOf(to).includes(catalog) && !(before && catalogsOf(before).includes(catalog)))
      added[`${to.kind}:${to.state}`] = (added[`${to.kind}:${to.state}`] ?? 0) + 1;
  }
  const to = { ...from.record, applying: { ...next, added }, hasLostFiles: hasLostFiles || from.record.hasLostFiles };
  const written = await filler.jobs.commit([{ from, to, event: "applying" }, ...changes]);
  if (written) await catchUpWithSlotDecisions(context, written);
}

/** The catalog's jobs but those that were just added. One of those that has moved on since is most likely complete. */
function countsBefore(now: Counts, added: Counts): Counts {
  const counts = { ...now };
  for (const [field, jobs] of Object.entries(added)) {
    const [there, complete] = [Math.min(jobs, counts[field] ?? 0), `${field.split(":")[0]}:complete`];
    counts[field] = (counts[field] ?? 0) - there;
    counts[complete] = Math.max(0, (counts[complete] ?? 0) - (jobs - there));
  }
  return jobCountsOf(counts);
}

async function finish(
  context: Context,
  from: Stored<CatalogRecord>,
  { number, standing }: Revision,
  ends: string | undefined,
) {
  const { ledger, storage } = context;
  const { id, catalog, applying, liveFrom } = from.record;
  const to = {
    ...from.record,
    ...standing,
    liveFrom: Math.max(liveFrom, standing.liveFrom),
    revision: number,
    applying: undefined,
  };
  const changes: Change[] = [{ from, to, event: "applying" }];
  const base = ends ? await ledger.read<Import>(ends) : undefined;
  // An import from before there were slots counts its jobs by itself.
  if (base?.record.recipe) {
    const counts = countsBefore(await countsOf(ledger, id), applying?.added ?? {});
    changes.push({ from: base, to: { ...base.record, counts }, event: "superseded", note: standing.base });
  }
  if (typeof (await ledger.commit(changes)) === "string" || !base) return;
  // So that they have their counts after a loss of Redis.
  for await (const { record } of importsOfCatalog(ledger, catalog, base.record.sequence))
    if (record.sequence < standing.sequence && record.phase === "done")
      await storeEndedImport(storage, await withFinalCounts(ledger, record));
}
