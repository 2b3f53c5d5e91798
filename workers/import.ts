import { wakeUpPayload } from "../queues/payloads.ts";
import { driveImport } from "../src/imports/drive.ts";
import { countingFailures } from "../src/imports/failures.ts";
import type { Context } from "../src/runtime/context.ts";
import { startWorker } from "./worker.ts";

/** An import gives up its worker after this long and queues again, so that large ones cannot hold them all. */
const TURN_MS = 5000;

export function startImportWorker(context: Context) {
  return startWorker(context, "import", 4, async (job) => {
    const { id } = wakeUpPayload.parse(job.data);
    return countingFailures(context, id, () => driveImport(context, id, context.ledger.now() + TURN_MS));
  });
}
