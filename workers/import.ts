import { wakeUpPayload } from "../queues/payloads.ts";
import { driveImport } from "../src/imports/drive.ts";
import { countingFailures } from "../src/imports/failures.ts";
import { watchImport } from "../src/imports/watch.ts";
import type { Context } from "../src/runtime/context.ts";
import { startWorker } from "./worker.ts";

/** An import gives up its worker after this long and queues again, so that large ones cannot hold them all. */
const TURN_MS = 5000;
const WATCH_EVERY_MS = 2000;

/** A job drives its import. Then it stays open with the import's progress, until that has settled. */
export function startImportWorker(context: Context) {
  return startWorker(context, "import", 4, async (job) => {
    const { id } = wakeUpPayload.parse(job.data);
    // It has progress once it has done its driving. Whatever is asked of the import later has a job of its own.
    const later =
      !job.progress &&
      (await countingFailures(context, id, () => driveImport(context, id, context.ledger.now() + TURN_MS)));
    if (later) return later;
    const watch = await watchImport(context, id);
    if (!watch) return undefined;
    await job.updateProgress({ progress: watch.progress, summary: watch.summary });
    if (watch.isOpen) return { againInMs: Math.min(WATCH_EVERY_MS, context.settings.leaseMs / 3) };
    return watch.failure ? { failure: watch.failure } : undefined;
  });
}
