import { once } from "node:events";
import { test as base } from "vitest";
import { openSite, type Site } from "./site.ts";

const CLOSE_LIMIT_MS = 60_000;

/** `test`, with `open` to make sites that are closed when it ends. */
export const test = base.extend<{ open: typeof openSite }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
  async open({}, use) {
    const sites: Site[] = [];
    await use(async (options) => sites[sites.push(await openSite(options)) - 1]);
    // Last first, since it may use an earlier one's Redis. Vitest sets no limit here, and a hang would stop the run.
    const limit = once(AbortSignal.timeout(CLOSE_LIMIT_MS), "abort");
    for (const site of sites.reverse()) await Promise.race([site.close(), limit]);
  },
});
