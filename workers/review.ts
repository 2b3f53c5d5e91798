import type { Context } from "../src/runtime/context.ts";
import { startStageWorker } from "./worker.ts";

/** Most of this queue's work is bookkeeping. Decoding has a limit of its own, one video per core. */
export function startReviewWorker(context: Context) {
  return startStageWorker(context, "review", 32);
}
