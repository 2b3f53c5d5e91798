import { setTimeout as sleep } from "node:timers/promises";
import { filedCatalogs, hasImportNote, readRaise } from "../evidence/catalog-files.ts";
import { hasImportFile, readImportFile } from "../evidence/import-files.ts";
import { linkSecretOf, readStoredPause, storeIdOf } from "../evidence/installation-files.ts";
import { forEachJobFolder, readEvidence } from "../evidence/job-files.ts";
import { registerImports } from "../imports/register.ts";
import { decideRepeat, isUndecidedRepeat } from "../imports/repeat.ts";
import { LANES } from "../ledger/bookkeeping.ts";
import { recordRaise } from "../ledger/budget.ts";
import {
  continueRebuild,
  healthOf,
  type LedgerHealth,
  recordCheckpoint,
  startRebuild,
  storageIsBehind,
} from "../ledger/health.ts";
import { linkEarlierEntries } from "../ledger/history/archive.ts";
import { importsOfCatalog, RECENT_IMPORTS } from "../ledger/imports.ts";
import { monthOf } from "../ledger/keys.ts";
import { LedgerLost } from "../ledger/ledger.ts";
import { liftPause, readPauses, setPause, waitsForPerson } from "../ledger/pauses.ts";
import { endImport, type Import, inPhase, releaseImport } from "../lifecycle/import.ts";
import { FROM_STORAGE } from "../lifecycle/transitions.ts";
import { advance } from "../runtime/advance.ts";
import type { Context } from "../runtime/context.ts";
import { syncJobFromStorage } from "../runtime/sync-job.ts";
import { reviveWakeUps } from "./wake-ups.ts";
import { answerRestore } from "./write-back.ts";

const WAIT_MS = 100;

/** Rebuilds the ledger if Redis or storage has lost any of it. A new installation is a rebuild of nothing. */
export async function checkLedger(context: Context, { rebuildAnyway = false } = {}): Promise<LedgerHealth> {
  const { ledger, storage, settings, caches } = context;
  const store = await caches.installation("store", () => storeIdOf(storage));
  const health = await healthOf(ledger, storage, store);
  if (health.status === "ready" && !rebuildAnyway) return health;
  const epoch = await startRebuild(ledger, health, store, settings.leaseMs);
  if (!epoch) return { ...health, status: "rebuilding" };
  await rebuild({ ...context, ledger: ledger.forRebuild(epoch) }, epoch, health.nextEpoch > 1);
  await reviveWakeUps(context);
  return { epoch, nextEpoch: epoch + 1, status: "ready" };
}

/** Waits for a ledger that can be believed. */
export async function ensureLedger(context: Context, options?: { rebuildAnyway: boolean }): Promise<LedgerHealth> {
  for (;;) {
    // A rebuild that loses its claim, as on a starved machine, is begun again.
    const health = await checkLedger(context, options).catch((error) => {
      if (!(error instanceof LedgerLost)) throw error;
    });
    if (health?.status === "ready") return health;
    await sleep(WAIT_MS, undefined, { signal: context.stopping });
  }
}

/** Like `ensureLedger`. It also turns older reelqueues away, before anything is written that they cannot read. */
export async function openForWriting(context: Context): Promise<void> {
  const { epoch, movedTo, isOlderVersion } = await ensureLedger(context);
  if (!isOlderVersion) return;
  await linkSecretOf(context.storage);
  await recordCheckpoint(context.ledger, context.storage, epoch, movedTo);
}

/** Notes how far the ledger has come, so that it is noticed if Redis or storage goes back. */
export async function checkpoint(context: Context): Promise<void> {
  const { epoch, movedTo } = await checkLedger(context);
  if (movedTo) await recordCheckpoint(context.ledger, context.storage, epoch, movedTo);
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
    if (await storageIsBehind(ledger, storage)) await answerRestore(context);
    // Now and not at the first link, so that every backup has it.
    await linkSecretOf(storage);
    for await (const catalog of filedCatalogs(storage)) await restoreCatalog(context, catalog);
    await forEachJobFolder(storage, async (id, keys) => {
      context.stopping.throwIfAborted();
      await syncJobFromStorage(context, id, await readEvidence(storage, id, keys));
    });
    await restorePauses(context);
    await linkEarlierEntries(ledger, storage);
    await recordCheckpoint(ledger, storage, epoch, ledger.seen?.entry);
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
  const [cancelled, released, recovered] = await Promise.all(
    (["cancelled", "released", "recovered"] as const).map((note) => hasImportNote(storage, known, note)),
  );
  let chunks = known.chunks;
  while (await hasImportFile(storage, id, `chunks/${chunks}`)) chunks++;
  const isUnread = !known.summary && (await hasImportFile(storage, id, `reports/${chunks}`));
  const summary = isUnread ? (await readImportFile(storage, id, `reports/${chunks}`)).summary : known.summary;

  await advance<Import>(context, id, { event: FROM_STORAGE }, (before, { now }) => {
    let record: Import = { ...before, chunks, summary, recovered: recovered || before.recovered };
    if (released) record = releaseImport(record, now);
    if (cancelled && record.standing !== "cancelled") record = endImport(record, "cancelled", now);
    if (isUnread && (isRecent || record.repeats || record.standing === "live"))
      return inPhase({ ...record, restoring: true }, "expanding", now);
    if (chunks > before.chunks && record.standing === "live") return inPhase(record, "validating", now);
    if (record.phase !== "done") return { ...record, dueAt: now, problem: undefined, failures: undefined };
    const fields = ["chunks", "summary", "released", "recovered"] as const;
    return fields.every((field) => record[field] === before[field]) ? before : record;
  });
}

async function restorePauses({ ledger, storage }: Context): Promise<void> {
  const pauses = await readPauses(ledger);
  for (const lane of LANES) {
    const pause = await readStoredPause(storage, lane);
    if (pause) await setPause(ledger, lane, pause);
    else if (waitsForPerson(pauses[lane])) await liftPause(ledger, lane);
  }
}
