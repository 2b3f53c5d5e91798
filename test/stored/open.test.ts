import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { VERSIONS } from "../../src/evidence/documents.ts";
import { feedOf, keyBehind, PUBLIC } from "../support/feed.ts";
import { localPlanOf } from "../support/inputs.ts";
import { chargesByPrompt, expectCleanAudit } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { everythingIn, FORMAT, loadDataSet } from "./data-set.ts";

const options = {
  redis: { args: ["--appendfsync", "always"] },
  env: PUBLIC,
};
const essence = ({ id, state, generation, asset }) => ({ id, state, generation, asset });
/** Advice and reasons may be reworded, a person may be given more choices, and a migration adds to a job's history. */
function facts({ jobs, ...rest }) {
  const lasting = jobs.map(({ next_action, reason, choices, timeline, imports, ...job }) => ({
    ...job,
    ...{ timeline: expect.arrayContaining(timeline), imports: expect.arrayContaining(imports) },
  }));
  return { ...rest, jobs: lasting };
}

// A data set is never rewritten. A new format adds one, and a migration for those before it.
describe.concurrent.for(Array.from({ length: FORMAT }, (_, index) => index + 1))("data of format %i", (format) => {
  test("opens whole, its links work, and importing its catalog again buys nothing", async ({ open }) => {
    const site = await open(options);
    const { inputs, seen } = await loadDataSet(site, `format-${format}`, { withRedis: true });
    await expectCleanAudit(site);
    expect(await everythingIn(site)).toMatchObject(facts(seen));

    const { url } = seen.jobs.find(({ asset }) => asset?.url).asset;
    expect(await site.context.storage.size(await keyBehind(site, url))).toBeGreaterThan(0);

    await writeFile(join(site.dir, "photo.jpg"), inputs.photo, "base64");
    await site.work();
    const again = await site.make(`${inputs.catalog}\n`, inputs.plan);
    expect([again.diff, site.sim.charges]).toEqual([{ new: 0, changed: 0, unchanged: 10, removed: 0 }, 0]);
  });

  test("has its waiting video drawn under its id, and its drawn one's link outlasts a new import", async ({ open }) => {
    const site = await open(options);
    const { seen, inputs } = await loadDataSet(site, `format-${format}`, { withRedis: true });
    await site.work();
    const local = await site.settled(
      await site.service.release(seen.imports.find(({ catalog }) => catalog === "local").id),
    );
    await site.service.decide({ action: "approve", filter: { import: local.id, awaiting_approval: true } });
    const videos = await site.jobs({ import: local.id });
    expect(videos.map(({ state }) => state)).toEqual(["complete", "complete"]);
    expect(seen.jobs.map(({ id }) => id)).toEqual(expect.arrayContaining(videos.map(({ id }) => id)));

    await writeFile(join(site.dir, "photo.jpg"), inputs.photo, "base64");
    await site.make(2, localPlanOf({ catalog: "local", review: { approval: "manual" } }));
    // The new videos wait for approval, and the old ones stand in for them.
    const feed = await feedOf(site, "local");
    for (const { asset } of videos) {
      expect(Object.values(feed)).toContain(asset.url);
      expect(await keyBehind(site, asset.url)).toContain(asset.sha256);
    }
  });

  test("is rebuilt from its storage alone", async ({ open }) => {
    const site = await open(options);
    const { seen } = await loadDataSet(site, `format-${format}`, { withRedis: false });
    await site.work();
    for (const view of seen.imports) await site.settled(view);
    const rebuilt = await everythingIn(site);
    expect(rebuilt.jobs.map(essence)).toMatchObject(seen.jobs.map(essence));
    expect(rebuilt.charges).toMatchObject(seen.charges);
    expect(site.sim.charges).toBe(0);
  });

  test.for([true, false])(
    "with work under way goes on and buys nothing again (with Redis: %s)",
    async (withRedis, { open }) => {
      const site = await open({ ...options, sim: { outputSide: 36 } });
      const { seen, inputs } = await loadDataSet(site, `format-${format}-under-way`, { withRedis });
      const clips = seen.jobs.filter(({ kind }) => kind === "clip");
      expect(new Set(clips.map(({ state }) => state))).toEqual(
        new Set(["complete", "needs_attention", "downloading", "accepted", "submitting", "ready"]),
      );
      await site.sim.takeOver(inputs.tasks);
      await site.work();
      await site.settled(await site.service.release(seen.imports[0].id, { budget: 100 }));
      // Where the lost reply had been left to a person, the provider's history now answers for it.
      for (const { id } of await site.jobs({ state: "needs_attention" }))
        await site.service.decide({ action: "resubmit", ids: [id] });

      expect((await site.settled(seen.imports[0])).counts).toEqual({ complete: 9 });
      expect((await site.jobs({ kind: "clip" })).map(({ id }) => id)).toEqual(clips.map(({ id }) => id));
      // P1 was being regenerated.
      expect([...chargesByPrompt(site)].filter(([, charges]) => charges !== 1)).toEqual([["Orbit Hat P1", 2]]);
      expect((await site.service.spendTotals()).total).toBe(6);
      await expectCleanAudit(site);
    },
  );
});

test("data that a newer reelqueue has written to is refused, and left as it is", async ({ open }) => {
  const site = await open();
  await loadDataSet(site, `format-${FORMAT}`, { withRedis: true });
  const { storage } = site.context;
  const checkpoint = JSON.parse(await storage.read("ledger/checkpoint.json"));
  const newer = JSON.stringify({ ...checkpoint, versions: { ...checkpoint.versions, job: VERSIONS.job + 1 } });
  await storage.put("ledger/checkpoint.json", Buffer.from(newer));
  for (const command of ["worker", "status"]) {
    const { status, stderr } = await site.cli(command);
    expect([status, stderr]).toEqual([2, expect.stringContaining("from a newer reelqueue")]);
  }
  expect(`${await storage.read("ledger/checkpoint.json")}`).toBe(newer);
});
