import type { Context } from "../src/runtime/context.ts";
import { startStageWorker } from "./worker.ts";

/** The lanes limit submits over all workers. This limits the photos that one worker holds in memory. */
export function startSubmitWorker(context: Context) {
  return startStageWorker(context, "submit", 32);
}
