import { isDeepStrictEqual } from "node:util";
import { nameKey } from "../../base/hash.ts";
import { slicesOf } from "../../base/lists.ts";
import { upgrade } from "../../evidence/documents.ts";
import { allBills } from "../../evidence/ended.ts";
import { allEntries, segmentsBeforeLoss } from "../../ledger/history/archive.ts";
import { applyEntry, compareEntryIds, isWhole } from "../../ledger/history/entries.ts";
import { readTallies, type Tally } from "../../ledger/history/tallies.ts";
import { LANES } from "../../ledger/indexes/bookkeeping.ts";
import { footprintOf, moneyOf } from "../../ledger/indexes/footprint.ts";
import { membersAmong, seatHolders } from "../../ledger/indexes/reading.ts";
import { keys } from "../../ledger/keys.ts";
import { BATCH } from "../../ledger/ledger.ts";
import { isJob, type LedgerRecord, typeOfRecord } from "../../ledger/records.ts";
import { catalogId } from "../../lifecycle/catalogs/catalog.ts";
import type { Job } from "../../lifecycle/job.ts";
import { dueAtOf, laneOf } from "../../lifecycle/next-action.ts";
import { STATES } from "../../lifecycle/states.ts";
import type { Context } from "../../runtime/context.ts";
import type { Auditor } from "./auditor.ts";

/** A large ledger is replayed several times, a share of the records each, to bound memory. */
const RECORDS_PER_PASS = 250_000;

/** Replays the ledger, and holds the result against the records, the counters and the schedule. */
export async function auditLedger(context: Context, auditor: Auditor): Promise<void> {
  if ((await segmentsBeforeLoss(context.ledger, context.storage)) !== undefined)
    return auditor.mismatch("ledger", "Storage lacks some of its archived entries, so it cannot be replayed.");
  const { asOf, held, tally } = await readTallies(context.ledger);
  const jobs = STATES.reduce((sum, state) => sum + (tally.get(`${keys.state(state)} size`) ?? 0), 0);
  const passes = Math.max(1, Math.ceil(jobs / RECORDS_PER_PASS));
  const expected: Tally = new Map();
  const count = (key: string, field: string, amount: number) => {
    if (held.has(key)) expected.set(`${key} ${field}`, (expected.get(`${key} ${field}`) ?? 0) + amount);
  };
  const missing = new Set<string>();
  const bills = await allBills(context.storage);
  for (let pass = 0; pass < passes && asOf; pass++) {
    const isInPass = (id: string) => passes === 1 || Number.parseInt(nameKey(id).slice(0, 4), 16) % passes === pass;
    const replayed = await replay(context, auditor, asOf, isInPass);
    for (const some of slicesOf(replayed, BATCH)) await compare(context, auditor, some, missing);
    const inRedis = new Set(replayed.map(([id]) => id));
    for (const bill of bills.filter(({ id }) => isInPass(id) && !inRedis.has(id)))
      for (const money of moneyOf(bill)) count(...money);
    for (const [, { record }] of replayed) {
      if (!isJob(record)) continue;
      const { members, counts } = footprintOf(record);
      for (const [key] of members) count(key, "size", 1);
      for (const counter of counts) count(...counter);
    }
  }
  for (const name of new Set([...tally.keys(), ...expected.keys()])) {
    const [has, should] = [tally.get(name) ?? 0, expected.get(name) ?? 0];
    if (has !== should && held.has(name.split(" ")[0] as string))
      auditor.mismatch(name, `Redis counts ${has}, and the ledger gives ${should}.`);
  }
  // A missing record may have left Redis since the audit began.
  for await (const { record, removes } of missing.size > 0 ? allEntries(context.ledger, context.storage, asOf) : [])
    if (removes) missing.delete(record);
  for (const id of missing) auditor.mismatch(id, "The ledger has it, and its record is missing.");
  await auditSeats(context, auditor);
}

/** Part of a repair. The entries say what a damaged record was. */
export async function mendUnreadableRecords(context: Context): Promise<void> {
  const { ledger, storage } = context;
  const unreadable = new Set<string>();
  const ids = new Set<string>();
  let asOf = "";
  if ((await segmentsBeforeLoss(ledger, storage)) !== undefined) return;
  for await (const { record, id, removes } of allEntries(ledger, storage)) {
    if (removes) ids.delete(record);
    else ids.add(record);
    asOf = id;
  }
  for (const some of slicesOf([...ids], BATCH)) await ledger.readEach(some, (id) => unreadable.add(id));
  if (unreadable.size === 0) return;
  // One whose entries have a gap stays as it is.
  const auditor: Auditor = {
    checked: { entries: 0, jobs: 0, assets: 0, charges: 0 },
    mismatch: (id) => unreadable.delete(id),
  };
  for (const [id, { record, entry }] of await replay(context, auditor, asOf, (id) => unreadable.has(id)))
    if (unreadable.has(id)) await ledger.mend(record, entry);
}

type Replayed = { record: LedgerRecord; entry: string };

async function replay({ ledger, storage }: Context, auditor: Auditor, asOf: string, isInPass: (id: string) => boolean) {
  const records = new Map<string, { document: Record<string, unknown>; entry: string; gap?: string }>();
  for await (const entry of allEntries(ledger, storage)) {
    if (compareEntryIds(entry.id, asOf) > 0) break;
    if (!isInPass(entry.record)) continue;
    auditor.checked.entries++;
    if (entry.removes) {
      records.delete(entry.record);
      continue;
    }
    const before = records.get(entry.record);
    const follows = (before?.entry ?? "") === entry.previous;
    const gap = follows ? before?.gap : `Entry ${entry.id} follows ${entry.previous}, which is not in the ledger.`;
    // An entry with the whole record needs none of those before it.
    const replayed = { document: applyEntry(before?.document, entry), entry: entry.id };
    records.set(entry.record, isWhole(entry) ? replayed : { ...replayed, gap });
  }
  return [...records].flatMap(([id, { document, entry, gap }]): [string, Replayed][] => {
    if (gap) auditor.mismatch(id, gap);
    return "v" in document ? [[id, { record: upgrade(typeOfRecord(document), document as { v: number }), entry }]] : [];
  });
}

async function compare(
  context: Context,
  auditor: Auditor,
  replayed: [string, Replayed][],
  missing: Set<string>,
): Promise<void> {
  const unreadable = new Map<string, string>();
  const stored = await context.ledger.readEach<LedgerRecord>(
    replayed.map(([id]) => id),
    (id, reason) => unreadable.set(id, reason),
  );
  const checks = replayed.map(async ([id, { record, entry }]) => {
    if (isJob(record)) auditor.checked.jobs++;
    const now = stored.get(id);
    if (!now) return unreadable.has(id) ? auditor.mismatch(id, unreadable.get(id) as string) : void missing.add(id);
    // It has moved on since the audit began.
    if (compareEntryIds(now.entry, entry) > 0) return;
    if (!isDeepStrictEqual(now.record, record))
      return auditor.mismatch(id, "Its record is not what its ledger entries add up to.");
    const needsWorker = isJob(record) ? record.state === "ready" || dueAtOf(record) !== undefined : "dueAt" in record;
    if (!needsWorker || now.dueAt !== undefined || (isJob(record) && (await isInBacklog(context, record)))) return;
    const again = await context.ledger.read<LedgerRecord>(id);
    if (again?.token === now.token && again.dueAt === undefined)
      auditor.mismatch(id, "It needs a worker, and is not scheduled.");
  });
  await Promise.all(checks);
}

async function isInBacklog({ ledger }: Context, job: Job): Promise<boolean> {
  return (await membersAmong(ledger, keys.backlog(laneOf(job) ?? "", catalogId(job.catalog)), [job.id])).length > 0;
}

async function auditSeats({ ledger }: Context, auditor: Auditor): Promise<void> {
  for (const lane of LANES) {
    for (const { record: job, token } of (await ledger.readEach(await seatHolders(ledger, lane))).values()) {
      const isStray =
        laneOf(job) !== lane &&
        (await seatHolders(ledger, lane)).includes(job.id) &&
        (await ledger.read(job.id))?.token === token;
      if (isStray) auditor.mismatch(job.id, `It is ${job.state}, and holds a seat of ${lane}.`);
    }
  }
}
