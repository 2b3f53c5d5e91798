import { describe, expect } from "vitest";
import { planOf } from "../support/inputs.ts";
import { expectCleanAudit, expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

/** A provider that quotes nothing, so that the plan's $0.50 stands, and charges `price`. */
const charging = (price, options = {}) => ({ sim: { quote: false, price, latencyMs: 150, ...options } });
const cheapPlan = (fields) => planOf({ footage: { price: 0.5 }, ...fields });
const chargedBy = ({ sim }) => sim.tasks.reduce((sum, { price }) => sum + price, 0);
const limitOf = async ({ service }) => (await service.overview()).catalogs[0].budget;

describe.concurrent("a provider that reports more than was planned", () => {
  test("is held to the budget, and a person is told", async ({ open }) => {
    const site = await open(charging(5));
    await Promise.all([site.work(), site.work()]);
    const view = await site.make(30, cheapPlan({ budget: 10 }));
    expect(chargedBy(site)).toBe(10);
    expect(view).toMatchObject({ clips: { complete: 2, held: 28 }, cost: { spent: 10 }, needs_person: true });
    expect(view.problems).toEqual([expect.stringMatching(/atlas reports a price of \$5\.00 .* planned at \$0\.50/)]);
    await expectCleanAudit(site);

    const dryRun = await site.submit(30, cheapPlan({ budget: 10 }), { dry_run: true });
    expect(dryRun.cost.estimated).toBe(28 * 5);
    const [clip] = await site.jobs({ kind: "clip", state: "complete" });
    expect(clip.costs.regenerate).toBe(5);
    await site.settled(await site.service.release(view.id, { budget: 32 }));
    expect(chargedBy(site)).toBe(30);
  });

  test("passes the budget by one trial at most when several routes are new", async ({ open }) => {
    const site = await open(charging(5));
    await site.work();
    await site.make(10, cheapPlan({ budget: 10, aspect_ratios: ["9:16", "1:1", "16:9"] }));
    expect(chargedBy(site)).toBeLessThanOrEqual(15);
  });

  test("is tried again by the next import, and its price is remembered after a loss of Redis", async ({ open }) => {
    const site = await open(charging(0.5));
    const stop = await site.work();
    expect((await site.make(4, cheapPlan({ budget: 12 }))).problems).toEqual([]);
    site.sim.options.price = 5;
    const view = await site.make(30, cheapPlan({ budget: 12 }));
    expect(chargedBy(site)).toBe(12);
    await stop();
    await site.redis.client.flushall();
    await site.work();
    await site.settled(view);
    await site.settled(await site.service.release(view.id, { budget: 16 }));
    expect(chargedBy(site)).toBe(12);
  });
});

describe.concurrent("trials", () => {
  test("end with the first report, and the rest then go at full width", async ({ open }) => {
    const site = await open({ ...charging(0.5, { latencyMs: Infinity }), env: { REELQUEUE_LEASE_MS: "60000" } });
    await site.work();
    const view = await site.submit(12, cheapPlan({ budget: 6 }));
    const waiting = await until(
      () => site.service.getImport(view.id),
      ({ clips }) => clips.accepted === 2 && clips.held === 10,
    );
    expect(waiting).toMatchObject({ settled: false, needs_person: false });
    site.sim.doom("forever", { times: 10 });
    site.sim.options.latencyMs = 0;
    await until(() => site.sim.charges === 12, Boolean, 15_000);
    for (const task of site.sim.tasks) task.fate = "succeed";
    await site.settled(view);
    await expectEachPaidOnce(site, 12);
  });

  test("that lose their replies stop at three, and the rest go on once one has shown its price", async ({ open }) => {
    const site = await open({ ...charging(5, { history: false }), env: { REELQUEUE_RECONCILE_MS: "0" } });
    const mend = site.sim.fail("submit", "error_after", { times: Infinity });
    await site.work();
    const view = await site.make(20, cheapPlan({ budget: 10 }));
    expect([chargedBy(site), view.clips]).toEqual([15, { needs_attention: 3, held: 17 }]);
    expect(view.problems).toEqual([expect.stringMatching(/^3 first purchases .* have shown no price/)]);
    await expectCleanAudit(site);

    mend();
    site.sim.options.history = true;
    await site.service.decide({ action: "resubmit", filter: { error: "unknown_submit" } });
    await site.settled(view);
    await site.settled(await site.service.release(view.id, { budget: 25 }));
    expect(chargedBy(site)).toBe(25);
  });

  test("that pass their deadline stop at three", async ({ open }) => {
    const site = await open({ ...charging(5, { latencyMs: Infinity }), env: { REELQUEUE_POLL_DEADLINE_MS: "200" } });
    await site.work();
    expect((await site.make(20, cheapPlan({ budget: 10 }))).clips).toEqual({ dead: 3, held: 17 });
    expect(chargedBy(site)).toBe(15);
  });

  test("are not waited for at a provider that never reports a price", async ({ open }) => {
    const site = await open({ provider: "fal", sim: { latencyMs: Infinity } });
    await site.work();
    await site.submit(6, planOf({ provider: "fal", budget: 3.6 }));
    expect(await until(() => site.sim.charges === 6)).toBe(true);
  });
});

describe.concurrent("a raise", () => {
  test("ends for good when the plan's budget changes, also after a loss of Redis", async ({ open }) => {
    const site = await open();
    const { id } = await site.submit(1, planOf({ budget: 1 }));
    await site.service.release(id, { budget: 100 });
    await site.submit(2, planOf({ budget: 1 }));
    const limits = [await limitOf(site)];
    for (const budget of [2, 1]) limits.push(await site.submit(17, planOf({ budget })).then(() => limitOf(site)));
    await site.redis.client.flushall();
    await site.work();
    expect([...limits, await limitOf(site)]).toEqual([100, 2, 1, 1]);

    const [latest] = (await site.service.listImports()).items;
    await site.settled(latest);
    expect(site.sim.charges).toBe(1);
    await site.settled(await site.service.release(latest.id, { budget: 1.2 }));
    expect(site.sim.charges).toBe(2);
  });
});

describe.concurrent("what a charge cost", () => {
  test("outlasts a failure that reports no cost", async ({ open }) => {
    const site = await open(charging(5));
    site.sim.fail("download", "error");
    const repoll = site.sim.gate("download");
    const stop = await site.work();
    const view = await site.submit(1, cheapPlan({ budget: 10 }));
    await repoll.reached;
    site.sim.tasks[0].fate = "cancelled";
    repoll.release();
    expect(await site.settled(view)).toMatchObject({ clips: { dead: 1 }, cost: { spent: 5 } });
    await stop();
    await site.redis.client.flushall();
    await site.work();
    expect((await site.service.listCharges()).items).toMatchObject([
      { outcome: "failed", amount: 5, basis: "reported" },
    ]);
  });
});

describe.concurrent("a balance", () => {
  test.for([
    ["below the price", { balance: 0.1 }, 1],
    ["above the planned price and below the real one", { balance: 0.55, quote: false }, 2],
  ])("%s keeps the provider paused until it is topped up", async ([, sim, submits], { open }) => {
    const site = await open({ sim, env: { REELQUEUE_LEASE_MS: "600" } });
    await site.work();
    const view = await site.submit(1, cheapPlan());
    await until(() => site.sim.calls("account").length >= 4);
    expect(site.sim.calls("submit")).toHaveLength(submits);
    site.sim.options.balance = 1;
    await until(
      () => site.service.getImport(view.id),
      ({ counts }) => counts.complete,
    );
  });
});
