import pLimit from "p-limit";
import { allBills, endedJobIds, removeEndedJob } from "../evidence/ended.ts";
import { jobFolderIds } from "../evidence/job-files.ts";
import { hasEndedJobs, noteEndedJobs } from "../ledger/catalogs.ts";
import { moneyOf } from "../ledger/indexes/footprint.ts";
import { jobBatches } from "../ledger/indexes/listings.ts";
import { readCounters, setCounters } from "../ledger/indexes/reading.ts";
import { keys } from "../ledger/keys.ts";
import type { Change, Stored } from "../ledger/ledger.ts";
import { inputsOf } from "../lifecycle/dependencies.ts";
import { stageOf } from "../lifecycle/next-action.ts";
import { markedIfUnused, withdraw } from "../lifecycle/ownership.ts";
import { type Bill, sendsOf } from "../lifecycle/sends.ts";
import { FROM_STORAGE } from "../lifecycle/transitions.ts";
import { commit } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { readInputs } from "../runtime/inputs.ts";
import { syncJobFromStorage } from "../runtime/sync-job.ts";
import { policyOf, review } from "../steps/review.ts";

const FOLDERS_AT_ONCE = 32;

/** Part of a rebuild: reads back every job's folder but those of jobs that have left Redis, so history costs it little. */
export async function restoreJobs(context: Context): Promise<void> {
  const { ledger, storage } = context;
  const ended = await endedJobIds(storage);
  if (ended.size > 0) await noteEndedJobs(ledger);
  // An older copy of Redis may still have them, and may have moved them on.
  for await (const batch of ended.size > 0 ? jobBatches(ledger) : [])
    for (const { record } of batch) if (ended.delete(record.id)) await removeEndedJob(storage, record.id);

  const limit = pLimit(FOLDERS_AT_ONCE);
  const restoring: Promise<unknown>[] = [];
  for await (const ids of jobFolderIds(storage)) {
    const group = limit.map(
      ids.filter((id) => !ended.has(id)),
      (id) => restoreJob(context, id),
    );
    // Its failure is thrown where it is awaited below, and must not count as unhandled until then.
    group.catch(() => {});
    restoring.push(group);
    while (limit.pendingCount > FOLDERS_AT_ONCE) await restoring.shift();
  }
  await Promise.all(restoring);
}

async function restoreJob(context: Context, id: string): Promise<void> {
  context.stopping.throwIfAborted();
  const stored = await syncJobFromStorage(context, id);
  if (!stored || stageOf(stored.record) !== "review") return;
  // A review that decodes nothing leaves no note. It is quick, and without it the feeds would be short until workers came.
  const policy = await policyOf(context, stored.record).catch(() => undefined);
  if (policy?.decode === false) await review(context, stored);
}

/** Ends a rebuild's work on jobs, once the slots have theirs: stops the others, and counts the money of those that left. */
export async function settleJobs(context: Context): Promise<void> {
  const { ledger, storage } = context;
  const recounts = await hasEndedJobs(ledger);
  const totals = new Map<string, number>();
  const add = (key: string, field: string, amount: number) =>
    totals.set(`${key} ${field}`, (totals.get(`${key} ${field}`) ?? 0) + amount);
  const count = (bill: Bill) => {
    for (const money of moneyOf(bill)) add(...money);
  };
  const counted = new Set<string>();
  for await (const batch of jobBatches(ledger)) {
    await stopUnused(context, batch);
    for (const { record } of batch) {
      if (!recounts || sendsOf(record).length === 0) continue;
      counted.add(record.id);
      count(record);
    }
  }
  if (!recounts) return;
  for (const bill of await allBills(storage)) if (!counted.has(bill.id)) count(bill);
  // A counter that no bill explains goes back to 0.
  for (const key of [keys.committed, keys.providerSpend])
    for (const field of Object.keys(await readCounters(ledger, key))) add(key, field, 0);
  await setCounters(
    ledger,
    [...totals].map(([counter, amount]) => [...(counter.split(" ") as [string, string]), amount]),
  );
}

async function stopUnused(context: Context, batch: Stored[]): Promise<void> {
  const unused = batch.filter(({ record }) => !record.uses);
  const { find } = await readInputs(
    context.ledger,
    unused.map(({ record }) => record),
  );
  const clock = clockOf(context);
  const changes = unused.flatMap((from): Change[] => {
    const to = markedIfUnused(withdraw(from.record, "superseded", inputsOf(from.record, find), clock), clock.now);
    return to === from.record ? [] : [{ from, to, event: FROM_STORAGE }];
  });
  await commit(context, changes);
}
