import { toStored } from "../evidence/documents.ts";
import { liftPause, type Pause, readPauses, STORAGE } from "../ledger/pauses.ts";
import { takeTurn } from "../ledger/presence.ts";
import type { Context } from "../runtime/context.ts";
import { fullDiskAt, isOutOfSpace } from "../storage/disk-space.ts";

/** In leases. Where a provider cannot be asked, the next submits are the probe: a refusal is free. */
const BLIND_RETRY = 10;

/** Lifts each automatic pause whose cause has gone. A process that has just started may have a new key, so it asks at once. */
export async function probePauses(context: Context, justStarted = false): Promise<void> {
  for (const [target, pause] of Object.entries(await readPauses(context.ledger))) {
    if (!(await isOver(context, target, pause, justStarted).catch(() => false))) continue;
    const stillStands = (await readPauses(context.ledger))[target];
    if (stillStands?.since !== pause.since) continue;
    await liftPause(context.ledger, target);
    context.log.info({ target }, "pause_lifted");
  }
}

async function isOver(
  { ledger, storage, providers, settings }: Context,
  target: string,
  pause: Pause,
  justStarted: boolean,
): Promise<boolean> {
  if (target === STORAGE && isOutOfSpace(pause.message) && (await fullDiskAt(settings.tmpDir))) return false;
  if (target === STORAGE) return storage.put("probes/write.json", toStored({ at: ledger.now() })).then(() => true);
  if (pause.cause === "person" || pause.cause === "storage" || providers.missingKey(target)) return false;
  const age = ledger.now() - pause.since;
  if (!justStarted && (age < settings.leaseMs || !(await takeTurn(ledger, `probe:${target}`, settings.leaseMs))))
    return false;
  return (await providers.get(target).probe(pause.cause)) ?? (justStarted || age > BLIND_RETRY * settings.leaseMs);
}
