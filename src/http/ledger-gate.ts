import { setTimeout as sleep } from "node:timers/promises";
import { Refusal, Unreachable } from "../base/errors.ts";
import { readyEpoch } from "../ledger/installation/health.ts";
import { LedgerLost } from "../ledger/ledger.ts";
import { ensureLedger } from "../maintenance/rebuild.ts";
import type { Context } from "../runtime/context.ts";
import { StorageUnavailable } from "../storage/storage.ts";

/** A small ledger is rebuilt within this. A request is not kept waiting for a large one. */
const PATIENCE_MS = 2000;

/**
 * Gives a check that rejects unless the ledger can be believed: a Redis that has lost it would answer "not found" and
 * "none". It costs one Redis call, and the full check with storage only after a new connection or epoch.
 */
export function ledgerGate(context: Context): () => Promise<void> {
  const { ledger } = context;
  let believedEpoch: number | undefined;
  let checking: Promise<unknown> | undefined;
  // What answers after a reconnection may be an older copy.
  ledger.redis.on("ready", () => {
    believedEpoch = undefined;
  });

  async function check(): Promise<void> {
    try {
      believedEpoch = (await ensureLedger(context)).epoch;
    } catch (error) {
      if (error instanceof Refusal) throw new Unreachable(error.message);
      // With storage down one can still look, which is when looking matters most.
      if (!(error instanceof StorageUnavailable) || (await readyEpoch(ledger)) === undefined) throw error;
    } finally {
      checking = undefined;
    }
  }

  return async () => {
    const epoch = await readyEpoch(ledger);
    if (epoch !== undefined && epoch === believedEpoch) return;
    checking ??= check();
    await Promise.race([checking, sleep(PATIENCE_MS, undefined, { ref: false })]);
    if ((await readyEpoch(ledger)) === undefined) throw new LedgerLost();
  };
}
