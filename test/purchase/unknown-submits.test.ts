import { describe, expect } from "vitest";
import { simulators } from "../simulators/index.ts";
import { feedOf, keyBehind, PUBLIC } from "../support/feed.ts";
import { planOf } from "../support/inputs.ts";
import { expectCleanAudit, expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";

const env = { ...PUBLIC, REELQUEUE_RECONCILE_MS: "0" };

/** Two clips that were charged, whose replies were lost, and which the history does not show. */
async function twoLost(open, provider = "atlas") {
  const site = await open({ provider, env, sim: { history: false } });
  site.sim.fail("submit", "drop_reply", { times: 2 });
  const stop = await site.work();
  const view = await site.make(2, planOf({ provider, template: { duration: provider === "fal" ? 4 : 5 } }));
  const [a, b] = await Promise.all(
    ["P1", "P2"].map(async (product) => ({
      id: (await site.jobs({ product, kind: "clip" }))[0].id,
      task: site.sim.tasks.find(({ prompt }) => prompt.endsWith(product)).id,
    })),
  );
  const decide = (action, { id }, fields = {}) =>
    site.service.decide({ action, ids: [id], ...fields }).then(async (answer) => (await site.settled(view)) && answer);
  async function loseRedis() {
    await stop();
    await site.redis.client.flushall();
    await site.work();
    return site.settled(view);
  }
  return { site, a, b, decide, loseRedis };
}

describe.concurrent("attach", () => {
  test.for(Object.keys(simulators).filter((name) => name !== "runway"))(
    "%s shows a task's request, so another product's is refused and the right one needs no approval",
    async (provider, { open }) => {
      const { site, a, b, decide } = await twoLost(open, provider);
      site.sim.options.history = true;
      await expect(decide("attach", a, { task: b.task })).rejects.toThrow(/shows another request/);
      for (const clip of [a, b]) expect((await decide("attach", clip, { task: clip.task })).waiting).toEqual([]);
      await expectEachPaidOnce(site, 2);
    },
  );

  test("a task that the provider does not confirm waits for approval, and can be detached", async ({ open }) => {
    const { site, a, b, decide, loseRedis } = await twoLost(open);
    expect((await decide("attach", a, { task: b.task })).waiting).toMatchObject([{ id: a.id }]);
    expect(await site.jobs({ awaiting_approval: true })).toMatchObject([{ id: a.id }]);
    const inBulk = await site.service.decide({ action: "approve", filter: { kind: "clip" } });
    expect([inBulk.jobs, inBulk.skipped.length, await feedOf(site)]).toEqual([[], 1, {}]);
    await decide("approve", a);
    const wrong = (await feedOf(site)).P1;

    expect(await decide("detach", a)).toMatchObject({ jobs: [a.id], cost: 0 });
    expect(await feedOf(site)).toEqual({});
    await expect(keyBehind(site, wrong)).rejects.toThrow(/withdrawn/);
    expect((await loseRedis()).clips).toEqual({ needs_attention: 2 });
    expect((await site.service.listCharges()).items).toMatchObject([{ task_id: null }, { task_id: null }]);

    for (const clip of [a, b]) await decide("attach", clip, { task: clip.task }).then(() => decide("approve", clip));
    await expectEachPaidOnce(site, 2);
    await loseRedis();
    await expectEachPaidOnce(site, 2);
  });

  test("a wrong task's refund buys nothing, and its rightful clip is not sent again", async ({ open }) => {
    const { site, a, b, decide } = await twoLost(open);
    site.sim.task(b.task).fate = "fail";
    await decide("attach", a, { task: b.task });
    expect((await site.service.spendTotals()).total).toBe(1.2);
    site.sim.options.history = true;
    expect((await decide("resubmit", b)).skipped).toMatchObject([{ reason: expect.stringContaining(a.id) }]);
    expect(site.sim.charges).toBe(2);
  });
});

describe.concurrent("not charged", () => {
  test("strikes an unknown submit from spend and budget for good, and sends nothing", async ({ open }) => {
    const site = await open({ env: { ...env, REELQUEUE_MAX_IN_FLIGHT: "1" } });
    site.sim.fail("submit", "error");
    const stop = await site.work();
    const view = await site.make(3, planOf({ budget: 1.2 }));
    expect((await site.cli("spend", "--json")).json).toMatchObject({ total: 1.2, confirmed: 0.6, unconfirmed: 0.6 });

    const [{ id }] = await site.jobs({ error: "unknown_submit" });
    expect(await site.cli("resolve", id, "--not-charged")).toMatchObject({ status: 0 });
    expect((await site.settled(view)).clips).toEqual({ complete: 2, needs_attention: 1 });
    await stop();
    await site.redis.client.flushall();
    await site.work();
    expect(await site.service.spendTotals()).toMatchObject({ total: 1.2, confirmed: 1.2, unconfirmed: 0 });
    expect(await site.service.overview()).toMatchObject({ unknown_submits: 0, catalogs: [{ committed: 1.2 }] });
    expect(site.sim.charges).toBe(2);
    await expectCleanAudit(site);
  });

  test("reaches the submits that a resubmit gave up, one or all", async ({ open }) => {
    const site = await open({ env });
    site.sim.fail("submit", "error", { times: 2 });
    await site.work();
    await site.make(1, planOf({ unknown_submit: "resubmit" }));
    const ids = (await site.jobs({ kind: "video" })).map(({ id }) => id);
    await expect(site.service.decide({ action: "not_charged", ids, send: 3 })).rejects.toThrow(/no unknown send 3/);
    await site.service.decide({ action: "not_charged", ids, send: 2 });
    expect((await site.service.listCharges()).items.map(({ send }) => send)).toEqual([1, 3]);
    await site.service.decide({ action: "not_charged", ids });
    await expectEachPaidOnce(site, 1);
  });

  test("is refused for a submit whose task the provider lists by now", async ({ open }) => {
    const { site, a, decide } = await twoLost(open);
    site.sim.options.history = true;
    expect(await decide("not_charged", a)).toMatchObject({ jobs: [], skipped: [{ id: a.id }] });
    expect(await site.service.spendTotals()).toMatchObject({ confirmed: 0.6, unconfirmed: 0.6 });
  });
});
