import type { Context } from "../src/runtime/context.ts";
import { startStageWorker } from "./worker.ts";

/** A download mostly waits, and streams to disk. With fewer at once, finished clips pile up behind this queue. */
export const DOWNLOADS_AT_ONCE = 48;

export function startDownloadWorker(context: Context) {
  return startStageWorker(context, "download", DOWNLOADS_AT_ONCE);
}
