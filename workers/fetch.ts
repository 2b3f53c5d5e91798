import { wakeUpPayload } from "../queues/payloads.ts";
import type { Context } from "../src/runtime/context.ts";
import { startWorker } from "./worker.ts";

export function startFetchWorker(context: Context) {
  return startWorker(context, "fetch", 4, async (job) => {
    // Loaded on use: most installations that start a worker follow nothing.
    const { fetchIfDue } = await import("../src/operations/catalogs/follow.ts");
    return fetchIfDue(context, wakeUpPayload.parse(job.data).id);
  });
}
