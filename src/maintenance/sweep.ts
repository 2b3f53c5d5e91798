import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { catalogNames } from "../ledger/budget.ts";
import { releaseHeldJobs } from "../purchase/budget/held-jobs.ts";
import type { Context } from "../runtime/context.ts";
import { repairDeadLetters } from "../runtime/dead-letter.ts";
import { finishDecisions } from "../runtime/decide.ts";
import { faultOf, pauseFor } from "../runtime/faults.ts";
import { announce } from "./announce.ts";
import { archive } from "./archive.ts";
import { expireSlots } from "./expire-slots.ts";
import { probePauses } from "./probes.ts";
import { checkpoint } from "./rebuild.ts";
import { retireEnded } from "./retire.ts";
import { reviveWakeUps } from "./wake-ups.ts";

/** Longer than any render or download may take. */
const ABANDONED_FILE_MS = 3 * 3600_000;

export function sweepIntervalMs({ settings }: Context): number {
  return settings.leaseMs / 3;
}

async function releaseBudgets(context: Context): Promise<void> {
  for (const catalog of await catalogNames(context.ledger)) await releaseHeldJobs(context, catalog);
}

function expireOldSlots(context: Context): Promise<void> {
  return expireSlots(context, context.ledger.now() + sweepIntervalMs(context) * 0.3);
}

function archiveOldEntries(context: Context): Promise<void> {
  return archive(context, sweepIntervalMs(context) * 0.6);
}

function retireWhatHasEnded(context: Context): Promise<void> {
  return retireEnded(context, sweepIntervalMs(context) * 0.3);
}

/** Every repair, each by itself: a storage outage must not keep leases from being reclaimed. */
export async function sweep(context: Context): Promise<void> {
  for (const repair of [
    reviveWakeUps,
    probePauses,
    finishDecisions,
    expireOldSlots,
    releaseBudgets,
    repairDeadLetters,
    announce,
    checkpoint,
    retireWhatHasEnded,
    archiveOldEntries,
  ]) {
    try {
      await repair(context);
    } catch (error) {
      if (context.stopping.aborted) return;
      const fault = faultOf(error);
      context.log.warn({ repair: repair.name, reason: fault.message }, "sweep_failed");
      await pauseFor(context, fault);
    }
  }
}

/** A killed worker leaves its temporary files on this machine. */
export async function removeAbandonedFiles({ settings }: Context): Promise<void> {
  for (const name of await readdir(settings.tmpDir)) {
    const path = join(settings.tmpDir, name);
    const changed = await stat(path).catch(() => undefined);
    if (changed && Date.now() - changed.mtimeMs > ABANDONED_FILE_MS) await rm(path, { recursive: true, force: true });
  }
}
