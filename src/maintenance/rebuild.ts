import { setTimeout as sleep } from "node:timers/promises";
import { QUEUE_NAMES, type QueueName } from "../../queues/names.ts";
import { filedCatalogs } from "../evidence/catalog-files.ts";
import { linkSecretOf, readStoredPause, readStoredQueuePause, storeIdOf } from "../evidence/installation-files.ts";
import { reopenImports } from "../imports/flow.ts";
import { catchUp } from "../imports/revisions/apply.ts";
import { restoreEndedSessions } from "../ledger/installation/ended-sessions.ts";
import {
  continueRebuild,
  healthOf,
  type LedgerHealth,
  noteRebuild,
  recordCheckpoint,
  startRebuild,
  storageIsBehind,
} from "../ledger/installation/health.ts";
import { liftPause, readPauses, setPause, waitsForPerson } from "../ledger/installation/pauses.ts";
import { LedgerLost } from "../ledger/ledger.ts";
import { PROVIDER_NAMES } from "../plan/plan.ts";
import type { Context } from "../runtime/context.ts";
import { restoreCatalog } from "./restore-catalog.ts";
import { restoreJobs, settleJobs } from "./restore-jobs.ts";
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
  await reopenImports(context);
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
    // Before there is any wake-up for a worker to take.
    await restoreQueuePauses(context);
    await restoreEndedSessions(ledger, storage);
    if (await storageIsBehind(ledger, storage)) await answerRestore(context);
    // Now and not at the first link, so that every backup has it.
    await linkSecretOf(storage);
    const behind: string[] = [];
    for await (const catalog of filedCatalogs(storage))
      if (await restoreCatalog(context, catalog)) behind.push(catalog);
    await restoreJobs(context);
    for (const catalog of behind) if (!(await catchUp(context, catalog))) context.stopping.throwIfAborted();
    if (!(await continueRebuild(ledger, "keep", epoch, settings.leaseMs))) throw new LedgerLost();
    await settleJobs(context);
    await restorePauses(context);
    if (isLoss) await noteRebuild(ledger);
    await recordCheckpoint(ledger, storage, epoch, ledger.seen?.entry);
    if (!(await continueRebuild(ledger, "finish", epoch, 0))) throw new LedgerLost();
    if (isLoss) log.warn({ epoch }, "rebuilt_ledger");
  } finally {
    clearInterval(claim);
  }
}

async function restorePauses({ ledger, storage }: Context): Promise<void> {
  const pauses = await readPauses(ledger);
  for (const provider of PROVIDER_NAMES) {
    const pause = await readStoredPause(storage, provider);
    if (pause) await setPause(ledger, provider, pause);
    else if (waitsForPerson(pauses[provider])) await liftPause(ledger, provider);
  }
}

async function restoreQueuePauses({ storage, queues }: Context): Promise<void> {
  const restore = async (name: QueueName) => (await readStoredQueuePause(storage, name)) && queues.get(name).pause();
  await Promise.all(QUEUE_NAMES.map(restore));
}
