import { availableParallelism } from "node:os";
import type { Context } from "../src/runtime/context.ts";
import { startStageWorker } from "./worker.ts";

export const RENDERS_AT_ONCE = availableParallelism();

export function startRenderWorker(context: Context) {
  return startStageWorker(context, "render", RENDERS_AT_ONCE);
}
