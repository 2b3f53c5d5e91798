import { describe, expect } from "vitest";
import { planOf } from "../support/inputs.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

describe.concurrent("imports that want the same clips", () => {
  test("a sample does not inherit a cancelled import's work", async ({ open }) => {
    const site = await open();
    await site.work();
    await site.service.pause("atlas");
    const full = await site.make(5);
    const sample = await site.make(5, planOf({ catalog: "trial" }), { sample: 1 });
    await site.service.cancel(full.id);
    await site.service.resume("atlas");
    const after = await site.settled(sample);
    expect([site.sim.charges, after.counts]).toEqual([1, { complete: 1, held: 4 }]);
  });

  test("a sample makes its own products though they were waiting to retry", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_RETRY_MS: "2500" } });
    site.sim.fail("submit", "rate_limit", { times: 2 });
    await site.work();
    const full = await site.submit(2);
    await until(
      () => site.service.getImport(full.id),
      ({ clips }) => clips.retry_wait === 2,
    );
    expect((await site.make(2, undefined, { sample: 1 })).counts).toEqual({ complete: 1, held: 1 });
  });

  test("releasing a sample does not buy a dead clip again", async ({ open }) => {
    const site = await open();
    site.sim.doom("fail", { when: ({ prompt }) => prompt.includes("P2") });
    await site.work();
    await site.service.cancel((await site.make(2)).id);
    const view = await site.make(2, undefined, { sample: 1 });
    await site.settled(await site.service.release(view.id));
    expect(site.sim.tasks.length).toBe(2);
  });

  test("a catalog with budget is not held by another's", async ({ open }) => {
    const site = await open();
    await site.work();
    const first = await site.make(3, planOf({ budget: 0.6 }));
    await site.make(3, planOf({ catalog: "other", budget: 0.1 }));
    expect((await site.settled(await site.service.release(first.id, { budget: 100 }))).counts).toEqual({ complete: 3 });
  });
});
