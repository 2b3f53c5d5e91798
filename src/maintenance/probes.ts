import { type Pause, writeProbe } from "../evidence/installation-files.ts";
import { liftPause, readPauses, STORAGE, waitsForPerson } from "../ledger/installation/pauses.ts";
import { tryLock } from "../ledger/installation/presence.ts";
import type { Context } from "../runtime/context.ts";
import { fullDiskAt, isOutOfSpace } from "../storage/disk-space.ts";

/** Where a provider cannot be asked, its pause is lifted after this many leases. The next submits test it, since a refusal is free. */
const BLIND_RETRY_LEASES = 10;

/** Lifts each automatic pause whose cause has gone. A process that has just started may have a new key, so it asks at once. */
export async function probePauses(context: Context, justStarted = false): Promise<void> {
  for (const [target, pause] of Object.entries(await readPauses(context.ledger))) {
    if (!(await hasCauseGone(context, target, pause, justStarted).catch(() => false))) continue;
    const stillStands = (await readPauses(context.ledger))[target];
    if (stillStands?.since !== pause.since) continue;
    await liftPause(context.ledger, target);
    context.log.info({ target }, "pause_lifted");
  }
}

async function hasCauseGone(
  { ledger, storage, providers, settings }: Context,
  target: string,
  pause: Pause,
  justStarted: boolean,
): Promise<boolean> {
  if (target === STORAGE && isOutOfSpace(pause.message) && (await fullDiskAt(settings.tmpDir))) return false;
  if (target === STORAGE) return writeProbe(storage, ledger.now()).then(() => true);
  if (waitsForPerson(pause) || providers.missingKey(target)) return false;
  const age = ledger.now() - pause.since;
  if (!justStarted && (age < settings.leaseMs || !(await tryLock(ledger, `probe:${target}`, settings.leaseMs))))
    return false;
  const provider = providers.get(target);
  const blindMs = BLIND_RETRY_LEASES * settings.leaseMs;
  const isTimeToTry = justStarted || age > blindMs;
  if (pause.cause === "auth") return (await provider.keyWorks()) ?? isTimeToTry;
  const balance = await provider.balance?.();
  if (balance === undefined) return isTimeToTry;
  // The real price may be above the one we know, so a balance that was just found too low is not tried again at once.
  return (
    balance >= (pause.needs || 1) && ((await tryLock(ledger, `balance:${target}:${balance}`, blindMs)) || justStarted)
  );
}
