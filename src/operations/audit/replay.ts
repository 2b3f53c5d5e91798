import { isDeepStrictEqual } from "node:util";
import { LANES } from "../../ledger/bookkeeping.ts";
import { footprintOf } from "../../ledger/footprint.ts";
import { allEntries } from "../../ledger/history/archive.ts";
import { applyPatch, compareEntryIds } from "../../ledger/history/entries.ts";
import { keys } from "../../ledger/keys.ts";
import { BATCH, type LedgerRecord } from "../../ledger/ledger.ts";
import type { Job } from "../../lifecycle/job.ts";
import { dueAtOf, laneOf } from "../../lifecycle/next-action.ts";
import { STATES } from "../../lifecycle/states.ts";
import type { Context } from "../../runtime/context.ts";
import type { Auditor } from "./auditor.ts";

/** A large ledger is replayed several times, a share of the records each, to bound memory. */
const RECORDS_PER_PASS = 250_000;

type Tally = Map<string, number>;

function add(tally: Tally, name: string, amount: number): void {
  tally.set(name, (tally.get(name) ?? 0) + amount);
}

/** The counters and index sizes that Redis holds, with the entry that they are as of. */
async function readTallies({ ledger }: Context) {
  const live = await ledger.redis.smembers(ledger.key(keys.liveImports));
  const hashes = [keys.committed, keys.providerSpend, keys.causes, ...live.map(keys.counts)];
  const indexes = [
    ...STATES.map(keys.state),
    ...live.map(keys.jobsOfImport),
    keys.charges,
    keys.awaitingApproval,
    keys.unknownSends,
  ];
  const transaction = ledger.redis
    .multi()
    .xrevrange(ledger.key(keys.stream), "+", "-", "COUNT", 1)
    .smembers(ledger.key(keys.liveImports));
  for (const key of hashes) transaction.hgetall(ledger.key(key));
  for (const key of indexes) transaction.zcard(ledger.key(key));
  const [last, stillLive, ...values] = ((await transaction.exec()) ?? []).map(([, value]) => value);

  const ended = live.filter((id) => !(stillLive as string[]).includes(id));
  const held = new Set([...hashes, ...indexes].filter((key) => !ended.some((id) => key.endsWith(id))));
  const tally: Tally = new Map();
  hashes.forEach((key, index) => {
    for (const [field, count] of Object.entries(values[index] as object)) add(tally, `${key} ${field}`, Number(count));
  });
  for (const [index, key] of indexes.entries()) add(tally, `${key} size`, values[hashes.length + index] as number);
  return { asOf: (last as [string][])[0]?.[0], held, tally };
}

/** Replays the ledger, and holds the result against the records, the counters and the schedule. */
export async function auditLedger(context: Context, auditor: Auditor): Promise<void> {
  const { asOf, held, tally } = await readTallies(context);
  const jobs = STATES.reduce((sum, state) => sum + (tally.get(`${keys.state(state)} size`) ?? 0), 0);
  const passes = Math.max(1, Math.ceil(jobs / RECORDS_PER_PASS));
  const expected: Tally = new Map();
  for (let pass = 0; pass < passes && asOf; pass++) {
    const replayed = [
      ...(await replay(context, auditor, asOf, (id) => Number.parseInt(id.slice(2, 5), 16) % passes === pass)),
    ];
    for (let start = 0; start < replayed.length; start += BATCH)
      await compare(context, auditor, replayed.slice(start, start + BATCH));
    for (const [, { record }] of replayed) {
      if (record.kind === "import") continue;
      const { members, counts } = footprintOf(record);
      for (const [key] of members) if (held.has(key)) add(expected, `${key} size`, 1);
      for (const [key, field, amount] of counts) if (held.has(key)) add(expected, `${key} ${field}`, amount);
    }
  }
  for (const name of new Set([...tally.keys(), ...expected.keys()])) {
    const [has, should] = [tally.get(name) ?? 0, expected.get(name) ?? 0];
    if (has !== should && held.has(name.split(" ")[0] as string))
      auditor.mismatch(name, `Redis counts ${has}, and the ledger gives ${should}.`);
  }
  await auditSlots(context, auditor);
}

type Replayed = { record: LedgerRecord; entry: string };

async function replay({ ledger, storage }: Context, auditor: Auditor, asOf: string, isInPass: (id: string) => boolean) {
  const records = new Map<string, Replayed>();
  for await (const entry of allEntries(ledger, storage)) {
    if (compareEntryIds(entry.id, asOf) > 0) break;
    if (!isInPass(entry.record)) continue;
    auditor.checked.entries++;
    const before = records.get(entry.record);
    if ((before?.entry ?? "") !== entry.previous)
      auditor.mismatch(entry.record, `Entry ${entry.id} follows ${entry.previous}, which is not in the ledger.`);
    records.set(entry.record, {
      record: applyPatch(before?.record, entry.patch) as unknown as LedgerRecord,
      entry: entry.id,
    });
  }
  return records;
}

async function compare(context: Context, auditor: Auditor, replayed: [string, Replayed][]): Promise<void> {
  const stored = await context.ledger.readMany<LedgerRecord>(replayed.map(([id]) => id));
  const checks = replayed.map(async ([id, { record, entry }]) => {
    if (record.kind !== "import") auditor.checked.jobs++;
    const now = stored.get(id);
    if (!now) return auditor.mismatch(id, "The ledger has it, and its record is missing.");
    // It has moved on since the audit began.
    if (compareEntryIds(now.entry, entry) > 0) return;
    if (!isDeepStrictEqual(now.record, record))
      return auditor.mismatch(id, "Its record is not what its ledger entries add up to.");
    const needsWorker =
      record.kind === "import" ? record.phase !== "done" : record.state === "ready" || dueAtOf(record) !== undefined;
    if (!needsWorker || now.dueAt !== undefined || (record.kind !== "import" && (await isInBacklog(context, record))))
      return;
    const again = await context.ledger.read<LedgerRecord>(id);
    if (again?.token === now.token && again.dueAt === undefined)
      auditor.mismatch(id, "It needs a worker, and is not scheduled.");
  });
  await Promise.all(checks);
}

async function isInBacklog({ ledger }: Context, job: Job): Promise<boolean> {
  return (await ledger.redis.zscore(ledger.key(keys.backlog(laneOf(job) ?? "", job.owner)), job.id)) !== null;
}

async function auditSlots({ ledger }: Context, auditor: Auditor): Promise<void> {
  for (const lane of LANES) {
    const slots = ledger.key(keys.slots(lane));
    for (const { record: job, token } of (await ledger.readMany(await ledger.redis.smembers(slots))).values()) {
      const isStray =
        laneOf(job) !== lane &&
        (await ledger.redis.sismember(slots, job.id)) &&
        (await ledger.read(job.id))?.token === token;
      if (isStray) auditor.mismatch(job.id, `It is ${job.state}, and holds a slot of ${lane}.`);
    }
  }
}
