import { test as base } from "vitest";
import { openSite, type Site } from "./site.ts";

/** `test`, with `open` to make sites that are closed when it ends. */
export const test = base.extend<{ open: typeof openSite }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
  async open({}, use) {
    const sites: Site[] = [];
    await use(async (options) => sites[sites.push(await openSite(options)) - 1]);
    await Promise.all(sites.map((site) => site.close()));
  },
});
