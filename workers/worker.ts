import { DelayedError, type Job, UnrecoverableError, Worker } from "bullmq";
import type { WorkedQueue } from "../queues/names.ts";
import { wakeUpPayload } from "../queues/payloads.ts";
import { KEEP_RECENT } from "../queues/queues.ts";
import { messageOf } from "../src/base/errors.ts";
import { isRedisOutage } from "../src/ledger/redis/connection.ts";
import type { Stage } from "../src/lifecycle/job.ts";
import type { Context } from "../src/runtime/context.ts";
import { isFailed, isLater } from "../src/runtime/wake.ts";
import { takeStep } from "../src/steps/take-step.ts";

/** Fails a job for people to see. It is logged already, and where it was thrown tells nothing. */
class StepFailed extends UnrecoverableError {
  override stack = "";
}

/** `work` may return a `Later`, to have its job run again, or a `Failed`. */
export function startWorker(
  context: Context,
  queue: WorkedQueue,
  concurrency: number,
  work: (job: Job) => Promise<unknown>,
): Worker {
  const { queues, settings, log, stopping } = context;
  const processor = async (job: Job, token?: string) => {
    // Work that a shutdown cuts short is left for the next worker.
    const result = await work(job).catch((error) => (stopping.aborted ? { againInMs: 0 } : Promise.reject(error)));
    if (isFailed(result)) throw new StepFailed(result.failure);
    if (!isLater(result)) return;
    await job.moveToDelayed(Date.now() + result.againInMs, token);
    throw new DelayedError();
  };
  const worker = new Worker(queue, processor, {
    ...KEEP_RECENT,
    connection: queues.connection,
    prefix: queues.prefix,
    concurrency,
    lockDuration: settings.leaseMs,
    stalledInterval: Math.ceil(settings.leaseMs / 4),
    // A wake-up may stall any number of times. The ledger counts the crashes.
    maxStalledCount: Number.MAX_SAFE_INTEGER,
  });
  worker.on("failed", (job, error) => {
    if (!(error instanceof StepFailed))
      log.warn({ queue, job: job?.data.id, reason: messageOf(error) }, "wake_up_failed");
  });
  // A lost lock or connection loses nothing here, so these are noise unless one is looking for a fault.
  worker.on("error", (error) =>
    log.debug({ queue, outage: isRedisOutage(error), reason: error.message }, "queue_error"),
  );
  return worker;
}

export function startStageWorker(context: Context, stage: Stage, concurrency: number): Worker {
  return startWorker(context, stage, concurrency, async (job) =>
    takeStep(context, stage, wakeUpPayload.parse(job.data).id, job.id),
  );
}
