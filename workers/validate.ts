import { once } from "node:events";
import { validatePayload } from "../queues/payloads.ts";
import { countingFailures } from "../src/imports/failures.ts";
import { validate } from "../src/imports/validate.ts";
import type { Context } from "../src/runtime/context.ts";
import { startWorker } from "./worker.ts";

export function startValidateWorker(context: Context) {
  // A shutdown does not wait for slow image hosts: the chunk is put back, and done again.
  const putBack = once(context.stopping, "abort").then(() => ({ againInMs: 0 }));
  return startWorker(context, "validate", 3, async (job) => {
    const { id, chunk } = validatePayload.parse(job.data);
    return Promise.race([countingFailures(context, id, () => validate(context, id, chunk)), putBack]);
  });
}
