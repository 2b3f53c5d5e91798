import { mkdir } from "node:fs/promises";
import type { Worker } from "bullmq";
import { WORKED_QUEUES, type WorkedQueue } from "../queues/names.ts";
import { Refusal } from "../src/base/errors.ts";
import { announceWorker, retireWorker } from "../src/ledger/installation/presence.ts";
import { evictionProblem } from "../src/ledger/redis/memory.ts";
import { probePauses } from "../src/maintenance/probes.ts";
import { checkpoint, openForWriting } from "../src/maintenance/rebuild.ts";
import { removeAbandonedFiles } from "../src/maintenance/sweep.ts";
import { reviveWakeUps } from "../src/maintenance/wake-ups.ts";
import { assertFfmpeg } from "../src/media/ffmpeg.ts";
import { NOT_EXCLUSIVE } from "../src/operations/audit/doctor.ts";
import { PROVIDER_NAMES } from "../src/plan/plan.ts";
import type { Context } from "../src/runtime/context.ts";
import { honoursExclusiveCreate } from "../src/storage/exclusive-check.ts";
import { startDownloadWorker } from "./download.ts";
import { startFetchWorker } from "./fetch.ts";
import { startImportWorker } from "./import.ts";
import { keepTime, startMaintenanceWorker } from "./maintenance.ts";
import { startNotifyWorker } from "./notify.ts";
import { startPollWorker } from "./poll.ts";
import { RENDERS_AT_ONCE, startRenderWorker } from "./render.ts";
import { startReviewWorker } from "./review.ts";
import { startSubmitWorker } from "./submit.ts";
import { startValidateWorker } from "./validate.ts";

const STARTERS: Record<WorkedQueue, (context: Context) => Worker> = {
  fetch: startFetchWorker,
  import: startImportWorker,
  validate: startValidateWorker,
  submit: startSubmitWorker,
  poll: startPollWorker,
  download: startDownloadWorker,
  render: startRenderWorker,
  review: startReviewWorker,
  notify: startNotifyWorker,
  maintenance: startMaintenanceWorker,
};

/** Refuses a set-up in which the promise would not hold. */
export async function checkSetUp(context: Context, queues = WORKED_QUEUES): Promise<void> {
  const [eviction, isExclusive] = await Promise.all([
    evictionProblem(context.ledger),
    honoursExclusiveCreate(context.storage),
    (queues.includes("render") || queues.includes("review")) && assertFfmpeg(),
  ]);
  if (eviction) throw new Refusal(eviction);
  if (!isExclusive) throw new Refusal(NOT_EXCLUSIVE);
}

/** Call `checkSetUp` first. Every process also sweeps. Abort `context.stopping` before `close`, which waits for the submits under way. */
export async function startWorkers(
  context: Context,
  chosen: WorkedQueue[] = WORKED_QUEUES,
): Promise<{ close(): Promise<void> }> {
  const { ledger, settings } = context;
  const queues = [...new Set<WorkedQueue>([...chosen, "maintenance"])].filter(
    (queue) => queue !== "notify" || settings.webhook,
  );
  await mkdir(settings.tmpDir, { recursive: true });
  await removeAbandonedFiles(context);
  await openForWriting(context);

  const presence = {
    name: context.worker,
    queues,
    renders: queues.includes("render") ? RENDERS_AT_ONCE : 0,
    lacksKeys: PROVIDER_NAMES.filter((name) => context.providers.missingKey(name)),
  };
  await announceWorker(ledger, presence, settings.leaseMs);
  await probePauses(context, true);
  await reviveWakeUps(context);
  const workers = queues.map((queue) => STARTERS[queue](context));
  const stopKeepingTime = keepTime(context, presence);
  return {
    async close() {
      stopKeepingTime();
      await Promise.all(workers.map((worker) => worker.close()));
      await retireWorker(ledger, presence);
      await checkpoint(context).catch(() => {});
    },
  };
}
