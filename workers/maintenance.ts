import { messageOf } from "../src/base/errors.ts";
import { announceWorker, type WorkerPresence } from "../src/ledger/installation/presence.ts";
import { checkLedger } from "../src/maintenance/rebuild.ts";
import { sweep, sweepIntervalMs } from "../src/maintenance/sweep.ts";
import type { Context } from "../src/runtime/context.ts";
import { startWorker } from "./worker.ts";

export function startMaintenanceWorker(context: Context) {
  return startWorker(context, "maintenance", 2, async (job) => {
    // Sweeps that piled up behind a pause or a slow one have nothing to add.
    if (context.ledger.now() - job.data.at < 2 * sweepIntervalMs(context)) await sweep(context);
  });
}

/**
 * Every worker asks for each sweep under the same id, so one runs. A schedule kept in Redis would be lost with Redis,
 * or to a Bull Board button, just when the sweep is needed. Returns how to stop.
 */
export function keepTime(context: Context, presence: WorkerPresence): () => void {
  const { ledger, queues, settings, log } = context;
  const intervalMs = sweepIntervalMs(context);
  const askForSweep = async () => {
    const at = ledger.now();
    await announceWorker(ledger, presence, settings.leaseMs);
    await queues.get("maintenance").add("sweep", { at }, { jobId: `sweep-${Math.floor(at / intervalMs)}` });
  };
  // Each process checks for itself, since each knows of writes that Redis may have lost.
  const timers = [askForSweep, () => checkLedger(context)].map((task) => {
    let isBusy = false;
    return setInterval(async () => {
      if (isBusy) return;
      isBusy = true;
      await task().catch(
        (error) => context.stopping.aborted || log.warn({ reason: messageOf(error) }, "timekeeping_failed"),
      );
      isBusy = false;
    }, intervalMs);
  });
  return () => timers.forEach(clearInterval);
}
