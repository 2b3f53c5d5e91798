import pLimit from "p-limit";
import { archiveBills, removeEndedJob, storeEndedImport, storeEndedJob } from "../evidence/ended.ts";
import { withFinalCounts } from "../imports/progress.ts";
import { allCatalogs } from "../ledger/catalogs.ts";
import { lastEntriesOf } from "../ledger/history/history.ts";
import { countsOf, importsOfCatalog, latestImport } from "../ledger/imports.ts";
import { mayLeave } from "../ledger/indexes/footprint.ts";
import { sizeOf, waitingSince } from "../ledger/indexes/reading.ts";
import { readyEpoch } from "../ledger/installation/health.ts";
import { tryLock } from "../ledger/installation/presence.ts";
import { keys } from "../ledger/keys.ts";
import type { Stored } from "../ledger/ledger.ts";
import { mayLeaveRedis } from "../lifecycle/catalogs/catalog.ts";
import { sendsOf } from "../lifecycle/sends.ts";
import type { Context } from "../runtime/context.ts";
import { isBehindItsEvidence } from "../runtime/ended.ts";
import { syncJobFromStorage } from "../runtime/sync-job.ts";
import { dropStandIns } from "./stand-ins.ts";

/** A paid job stays this long, so that Redis can write it back if storage is restored from a backup. */
const PAID_STAY_MS = 7 * 86_400_000;
const AT_ONCE = 16;

/** Moves what has ended from Redis to storage for up to `forMs`, in one process at a time. */
export async function retireEnded(context: Context, forMs: number): Promise<void> {
  const { ledger, settings } = context;
  const now = ledger.now();
  if (!(await readyEpoch(ledger)) || !(await tryLock(ledger, "retire", forMs))) return;
  await dropStandIns(context, now + forMs / 4);
  await retireJobs(context, { free: now - settings.archiveMs, paid: now - PAID_STAY_MS }, now + forMs);
  await retireImports(context);
}

/** Those that no slot has had since these times. Videos are free, so they leave before their inputs. */
export async function retireJobs(
  context: Context,
  since: { free: number; paid: number },
  deadline = Number.POSITIVE_INFINITY,
) {
  const { ledger } = context;
  // Twice, since an input that cost nothing is listed among its videos.
  for (const cost of ["free", "free", "paid"] as const) {
    for (let staying = 0; ledger.now() < deadline && !context.stopping.aborted; ) {
      const ids = await waitingSince(ledger, keys.unused(cost), since[cost], staying);
      if (ids.length === 0) break;
      staying += ids.length - (await retire(context, [...(await ledger.readEach(ids)).values()]));
    }
  }
}

async function canLeave(context: Context, { record: job }: Stored): Promise<boolean> {
  if (!mayLeave(job) || (await sizeOf(context.ledger, keys.dependentsOf(job.id))) > 0) return false;
  if (sendsOf(job).length === 0) return true;
  // Its bill is what explains its charges from now on, so that must have all that storage knows.
  if (!(await isBehindItsEvidence(context, { record: job }))) return true;
  await syncJobFromStorage(context, job.id);
  return false;
}

/** Writes the jobs to storage, then removes them from Redis. Returns how many left. */
async function retire(context: Context, candidates: Stored[]): Promise<number> {
  const { ledger, storage } = context;
  const limit = pLimit(AT_ONCE);
  const mayGo = await limit.map(candidates, (stored) => canLeave(context, stored));
  const leaving = candidates.filter((_, place) => mayGo[place]);
  // One that was never begun leaves nothing: its snapshot says all there is to say.
  const begun = leaving.filter(({ record }) => record.attempts > 0 || record.output || record.lastDecision);
  await archiveBills(
    storage,
    begun.map(({ record }) => record),
    ledger.now(),
  );
  const entries = await lastEntriesOf(ledger, storage, begun);
  await limit.map(begun, ({ record }, place) => storeEndedJob(storage, { record, entries: entries[place] ?? [] }));
  const written = await ledger.commit(
    leaving.map((from) => ({ from, to: from.record, event: "retired", removes: true })),
  );
  if (typeof written !== "string") return leaving.length;
  // The write was refused. A job that is in use again must not stay marked as ended.
  for (const { record } of (await ledger.readMany(begun.map(({ record }) => record.id))).values())
    if (!mayLeave(record)) await removeEndedJob(storage, record.id);
  return 0;
}

export async function retireImports({ ledger, storage }: Context): Promise<void> {
  for (const catalog of await allCatalogs(ledger)) {
    const latest = (await latestImport(ledger, catalog.catalog))?.sequence ?? 0;
    for await (const from of importsOfCatalog(ledger, catalog.catalog)) {
      if (!mayLeaveRedis(from.record, catalog, latest) || (await countsOf(ledger, from.record.id)).moving) continue;
      await storeEndedImport(storage, await withFinalCounts(ledger, from.record));
      await ledger.commit([{ from, to: from.record, event: "retired", removes: true }]);
    }
  }
}
