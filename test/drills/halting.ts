import { fileURLToPath } from "node:url";
import { buildFolder } from "../support/build.ts";
import type { Site } from "../support/site.ts";

const script = fileURLToPath(new URL("halting-worker.js", import.meta.url));

/** Starts a worker process, and returns it once it has halted at the given storage call. */
export async function workerHalted(site: Site, when: "before" | "after", method: string, key: string, nth = 1) {
  const worker = site.spawn([buildFolder(), when, method, key, String(nth)], { script });
  await worker.said(/^halted$/m);
  return worker;
}

export async function onlyClip(site: Site) {
  return site.service.showJob((await site.jobs({ kind: "clip" }))[0].id);
}
