import { notifyPayload } from "../queues/payloads.ts";
import type { Context } from "../src/runtime/context.ts";
import { deliver } from "../src/steps/notify.ts";
import { startWorker } from "./worker.ts";

export function startNotifyWorker(context: Context) {
  return startWorker(context, "notify", 2, async (job) =>
    deliver(context, job.id ?? "", notifyPayload.parse(job.data)),
  );
}
