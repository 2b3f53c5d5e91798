import { setTimeout as sleep } from "node:timers/promises";
import { filedCatalogs, isMarked, readRaise } from "../evidence/catalog-files.ts";
import { hasImportFile, readImportFile } from "../evidence/import-files.ts";
import { forEachJobFolder, readEvidence } from "../evidence/job-files.ts";
import { registerImports, updateImport } from "../imports/register.ts";
import { decideRepeat, isUndecidedRepeat } from "../imports/repeat.ts";
import { LANES } from "../ledger/bookkeeping.ts";
import { recordRaise } from "../ledger/budget.ts";
import {
  continueRebuild,
  type Standing,
  standingOf,
  startRebuild,
  storeIdOf,
  writeCheckpoint,
} from "../ledger/epoch.ts";
import { linkEarlierEntries } from "../ledger/history/archive.ts";
import { importsOfCatalog, RECENT_IMPORTS } from "../ledger/imports.ts";
import { monthOf } from "../ledger/keys.ts";
import { LedgerLost } from "../ledger/ledger.ts";
import { liftPause, readPauses, readStoredPause, setPause } from "../ledger/pauses.ts";
import { endImport, type Import, inPhase, releaseImport } from "../lifecycle/import.ts";
import { type Context, perContext } from "../runtime/context.ts";
import { absorb } from "../runtime/sync-job.ts";
import { reviveWakeUps } from "./wake-ups.ts";

const WAIT_MS = 100;

const storeIds = perContext((): { id?: string } => ({}));

async function storeId(context: Context): Promise<string> {
  const known = storeIds(context);
  known.id ??= await storeIdOf(context.storage);
  return known.id;
}

/** Rebuilds the ledger if Redis has lost any of it. A new installation is a rebuild of nothing. */
export async function checkLedger(context: Context, rebuildAnyway = false): Promise<Standing> {
  const { ledger, storage, settings } = context;
  const store = await storeId(context);
  const standing = await standingOf(ledger, storage, store);
  if (standing.status === "ready" && !rebuildAnyway) return standing;
  const epoch = await startRebuild(ledger, standing, store, settings.leaseMs);
  if (!epoch) return { ...standing, status: "rebuilding" };
  await rebuild({ ...context, ledger: ledger.forRebuild(epoch) }, epoch, standing.nextEpoch > 1);
  await reviveWakeUps(context);
  return { epoch, nextEpoch: epoch + 1, status: "ready" };
}

/** Waits for a ledger that can be written to. */
export async function ensureLedger(context: Context): Promise<Standing> {
  for (;;) {
    const standing = await checkLedger(context);
    if (standing.status === "ready") return standing;
    await sleep(WAIT_MS, undefined, { signal: context.stopping });
  }
}

/** Notes in storage how far the ledger has come, so that losing any of it is noticed. */
export async function checkpoint(context: Context): Promise<void> {
  const { epoch, movedTo } = await checkLedger(context);
  if (movedTo) await writeCheckpoint(context.storage, { epoch, entry: movedTo });
}

/** Adds to whatever Redis still has, so it serves an emptied Redis and an older copy alike, and can start over. */
async function rebuild(context: Context, epoch: number, isLoss: boolean): Promise<void> {
  const { ledger, storage, settings, log } = context;
  if (isLoss) log.warn({ epoch }, "rebuilding_ledger");
  const claim = setInterval(
    () => continueRebuild(ledger, "keep", epoch, settings.leaseMs).catch(() => {}),
    settings.leaseMs / 3,
  );
  try {
    for await (const catalog of filedCatalogs(storage)) await restoreCatalog(context, catalog);
    await forEachJobFolder(storage, async (id, keys) => {
      context.stopping.throwIfAborted();
      await absorb(context, id, await readEvidence(storage, id, keys));
    });
    await restorePauses(context);
    await linkEarlierEntries(ledger, storage);
    await writeCheckpoint(storage, { epoch, entry: ledger.seen?.entry });
    if (!(await continueRebuild(ledger, "finish", epoch, 0))) throw new LedgerLost();
    if (isLoss) log.warn({ epoch }, "rebuilt_ledger");
  } finally {
    clearInterval(claim);
  }
}

async function restoreCatalog(context: Context, catalog: string): Promise<void> {
  const { ledger, storage } = context;
  await registerImports(context, catalog);
  const raise = await readRaise(storage, catalog, monthOf(ledger.now()));
  if (raise) await recordRaise(ledger, catalog, raise);
  let age = 0;
  for await (const { record } of importsOfCatalog(ledger, catalog)) {
    if (!record.rejected) await restoreImport(context, record, age++ < RECENT_IMPORTS);
  }
  // Before any worker can buy for an import that one of these superseded.
  for await (const stored of importsOfCatalog(ledger, catalog)) {
    if (isUndecidedRepeat(stored.record)) await decideRepeat(context, stored);
  }
}

async function restoreImport(context: Context, known: Import, isRecent: boolean): Promise<void> {
  const { storage } = context;
  const { id } = known;
  const [cancelled, released] = await Promise.all([
    isMarked(storage, known, "cancelled"),
    isMarked(storage, known, "released"),
  ]);
  let chunks = known.chunks;
  while (await hasImportFile(storage, id, `chunks/${chunks}`)) chunks++;
  const isUnread = !known.summary && (await hasImportFile(storage, id, `reports/${chunks}`));
  const summary = isUnread ? (await readImportFile(storage, id, `reports/${chunks}`)).summary : known.summary;

  await updateImport(context, id, { event: "read_from_storage" }, (before, now) => {
    let record: Import = { ...before, chunks, summary };
    if (released) record = releaseImport(record, now);
    if (cancelled && record.standing !== "cancelled") record = endImport(record, "cancelled", now);
    if (isUnread && (isRecent || record.repeats || record.standing === "live"))
      return inPhase({ ...record, restoring: true }, "expanding", now);
    if (chunks > before.chunks && record.standing === "live") return inPhase(record, "validating", now);
    if (record.phase !== "done") return { ...record, dueAt: now };
    return chunks === before.chunks && summary === before.summary && record.released === before.released
      ? before
      : record;
  });
}

async function restorePauses({ ledger, storage }: Context): Promise<void> {
  const pauses = await readPauses(ledger);
  for (const lane of LANES) {
    const pause = await readStoredPause(storage, lane);
    if (pause) await setPause(ledger, lane, pause);
    else if (pauses[lane]?.cause === "person") await liftPause(ledger, lane);
  }
}
