import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { keyBehind, PUBLIC } from "../support/feed.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { everythingIn, FORMAT, loadDataSet } from "./data-set.ts";

const options = {
  redis: { args: ["--appendfsync", "always"] },
  env: PUBLIC,
};
const essence = ({ id, state, generation, asset }) => ({ id, state, generation, asset });
/** Advice and reasons may be reworded, and a person may be given more choices. */
const facts = (seen) =>
  JSON.parse(
    JSON.stringify(seen, (name, value) => (["next_action", "reason", "choices"].includes(name) ? undefined : value)),
  );

// A data set is never rewritten. A new format adds one, and a migration for those before it.
describe.concurrent.for(Array.from({ length: FORMAT }, (_, index) => index + 1))("data of format %i", (format) => {
  test("opens whole, its links work, and importing its catalog again buys nothing", async ({ open }) => {
    const site = await open(options);
    const { inputs, seen } = await loadDataSet(site, format, { withRedis: true });
    await expectCleanAudit(site);
    expect(await everythingIn(site)).toMatchObject(facts(seen));

    const { url } = seen.jobs.find(({ asset }) => asset?.url).asset;
    expect(await site.context.storage.size(await keyBehind(site, url))).toBeGreaterThan(0);

    await writeFile(join(site.dir, "photo.jpg"), inputs.photo, "base64");
    await site.work();
    const again = await site.make(`${inputs.catalog}\n`, inputs.plan);
    expect([again.diff, site.sim.charges]).toEqual([{ new: 0, changed: 0, unchanged: 10, removed: 0 }, 0]);
  });

  test("is rebuilt from its storage alone", async ({ open }) => {
    const site = await open(options);
    const { seen } = await loadDataSet(site, format, { withRedis: false });
    await site.work();
    for (const view of seen.imports) await site.settled(view);
    const rebuilt = await everythingIn(site);
    expect(rebuilt.jobs.map(essence)).toMatchObject(seen.jobs.map(essence));
    expect(rebuilt.charges).toMatchObject(seen.charges);
    expect(site.sim.charges).toBe(0);
  });
});
