import pLimit from "p-limit";
import { type EndedJob, readEndedImport, readEndedJobs, removeEndedJob } from "../evidence/ended.ts";
import { readEvidence } from "../evidence/job-files.ts";
import { hasEndedJobs } from "../ledger/catalogs.ts";
import { noteEarlierEntries } from "../ledger/history/history.ts";
import type { Change, CommitOptions } from "../ledger/ledger.ts";
import type { Import } from "../lifecycle/catalogs/import.ts";
import type { Job } from "../lifecycle/job.ts";
import { isPassThrough } from "../lifecycle/kinds.ts";
import { afterPruning } from "../lifecycle/lost-files.ts";
import { restore } from "../lifecycle/restore.ts";
import { commit } from "./advance.ts";
import { type Context, clockOf } from "./context.ts";

/* Jobs and imports that have left Redis are read from storage when they are asked for, or wanted again. */

const AT_ONCE = 16;

/** In the order asked for, without those that neither Redis nor storage has. */
export async function findImports({ ledger, storage }: Context, ids: string[]): Promise<Import[]> {
  const stored = await ledger.readMany<Import>(ids);
  const records = await pLimit(AT_ONCE).map(ids, (id) => stored.get(id)?.record ?? readEndedImport(storage, id));
  return records.flatMap((record) => record ?? []);
}

/** For jobs that Redis lacks. Call it after reading those, or one that has just left may be missed. */
export async function findEndedJobs({ ledger, storage }: Context, ids: string[]): Promise<EndedJob[]> {
  return ids.length > 0 && (await hasEndedJobs(ledger)) ? readEndedJobs(storage, ids) : [];
}

/** To look at, wherever they are. */
export async function findJobRecords(context: Context, ids: string[]): Promise<Map<string, Job>> {
  const stored = await context.ledger.readMany(ids);
  const ended = await findEndedJobs(
    context,
    ids.filter((id) => !stored.has(id)),
  );
  return new Map([...stored.values(), ...ended].map(({ record }) => [record.id, record]));
}

/** The ended job as it would come back: its evidence has the last word, and `prune` may have taken its output. */
export async function asRecalled(context: Context, { record }: EndedJob): Promise<Job> {
  if (!record.purchase && isPassThrough(record) && !record.lastDecision) return record;
  const evidence = await readEvidence(context.storage, record.id);
  const isPruned =
    !record.purchase &&
    !isPassThrough(record) &&
    !evidence.manifests.some(({ output }) => output.key === record.output?.key);
  return restore(isPruned && record.output ? afterPruning(record) : record, evidence, clockOf(context));
}

/** Whether storage has learnt more of a job since it left Redis, as from a worker whose Redis had gone back. */
export async function isBehindItsEvidence(context: Context, { record }: Pick<EndedJob, "record">): Promise<boolean> {
  return restore(record, await readEvidence(context.storage, record.id), clockOf(context)) !== record;
}

/** Like `commit`, where some of the changes bring jobs back to Redis. */
export async function commitRecalling(
  context: Context,
  changes: Change[],
  ended: ReadonlyMap<string, EndedJob>,
  options?: CommitOptions,
) {
  const recalled = changes.flatMap(({ from, to }) => (from ? [] : (ended.get(to.id) ?? [])));
  if (recalled.length === 0) return commit(context, changes, options);
  await Promise.all(recalled.map(({ record, entries }) => noteEarlierEntries(context.ledger, record.id, entries)));
  const recalling = changes.map((change) =>
    change.from ? change : { ...change, recalls: ended.get(change.to.id)?.record },
  );
  const written = await commit(context, recalling, options);
  // Afterwards: a job that is neither in Redis nor marked would have its charges counted a second time.
  if (typeof written !== "string")
    await pLimit(AT_ONCE).map(recalled, ({ record }) => removeEndedJob(context.storage, record.id));
  return written;
}
