import type { Context } from "../src/runtime/context.ts";
import { startStageWorker } from "./worker.ts";

/** A poll holds its worker for one request. The wait between polls is a delayed job. */
export function startPollWorker(context: Context) {
  return startStageWorker(context, "poll", 64);
}
