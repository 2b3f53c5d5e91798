import type { Context } from "../src/steps/context.ts";
import { startStageWorker } from "./worker.ts";

/** Outputs stream to disk, so each download needs little memory. */
export function startDownloadWorker(context: Context) {
  return startStageWorker(context, "download", 16);
}
