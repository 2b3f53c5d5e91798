import { describe, expect } from "vitest";
import { startFal } from "../simulators/index.ts";
import { localPlanOf, MODELS, planOf, twelvePlanOf } from "../support/inputs.ts";
import { expectCleanAudit, expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const captions = { headline: "{{ variant.hook }}", price: "{{ product.price | money }}" };
/** A model that the table does not list may be asked for one second, which keeps rendering short. */
const oneSecond = { footage: { model: "acme/quick" }, template: { duration: 1, captions } };
const hashesOf = (jobs) => new Set(jobs.map(({ asset }) => asset.sha256));

test("12 videos come from 4 clips, and a new price gives 12 new videos and no charge", async ({ open }) => {
  const site = await open({ env: { REELQUEUE_LEASE_MS: "10000" } });
  await site.work();
  const first = await site.make(1, twelvePlanOf(oneSecond));
  expect(first).toMatchObject({ counts: { complete: 12 }, clips: { complete: 4 }, cost: { spent: 2.4 } });

  const second = await site.make([{ price: "14.90" }], twelvePlanOf(oneSecond));
  expect(second).toMatchObject({ counts: { complete: 12 }, diff: { changed: 12 }, cost: { estimated: 0, spent: 0 } });
  expect(hashesOf(await site.jobs({ kind: "video" })).size).toBe(24);
  await expectEachPaidOnce(site, 4);
}, 240_000);

describe.concurrent("clips and their videos", () => {
  test("status names the clip that blocks a video, and regenerating it renews the video", async ({ open }) => {
    const site = await open({ sim: { latencyMs: Infinity }, env: { REELQUEUE_LEASE_MS: "10000" } });
    await site.work();
    const view = await site.submit(
      1,
      planOf({ ...oneSecond, aspect_ratios: ["1:1"], template: { duration: 1, captions: { title: "Hat" } } }),
    );
    const { blocked } = await until(
      () => site.service.getImport(view.id),
      ({ blocked }) => blocked[0]?.state === "accepted",
    );
    const [clip, video] = await site.jobs();
    expect(blocked).toMatchObject([{ clip: clip.id, videos: [video.id] }]);
    site.sim.options.latencyMs = 0;
    await site.settled(view);

    const before = (await site.context.ledger.read(video.id)).record.output;
    const regenerate = { action: "regenerate", ids: [video.id] } as const;
    expect(await site.service.decide({ ...regenerate, dry_run: true })).toMatchObject({ jobs: [clip.id], cost: 0.6 });
    expect(site.sim.charges).toBe(1);
    await site.service.decide(regenerate);
    expect(await site.settled(view)).toMatchObject({ counts: { complete: 1 }, cost: { spent: 1.2 } });
    expect((await site.context.ledger.read(video.id)).record.output.key).not.toBe(before.key);
    expect(await site.context.storage.size(before.key)).toBe(before.bytes);
    await expectCleanAudit(site);
  });

  test("approval is given once per clip, and the ledger says by whom", async ({ open }) => {
    const site = await open();
    await site.work();
    const view = await site.make(1, twelvePlanOf({ review: { approval: "manual", decode: false } }));
    expect(view).toMatchObject({ counts: { held: 12 }, clips: { review: 4 }, needs_person: true });
    const [first] = await site.jobs({ awaiting_approval: true });
    await site.service.decide({ action: "reject", ids: [first.id], note: "blurred" });
    expect((await site.service.decide({ action: "approve", filter: { import: view.id } })).jobs).toHaveLength(3);
    expect((await site.settled(view)).counts).toEqual({ complete: 9, rejected: 3 });
    const { timeline } = await site.service.showJob(first.id);
    expect(timeline).toContainEqual(expect.objectContaining({ event: "reject", by: "tester", note: "blurred" }));
  });

  test("a video with no clip is approved by itself", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_LEASE_MS: "10000" } });
    await site.work();
    const view = await site.make(1, localPlanOf({ review: { approval: "manual" } }));
    expect(view.counts).toEqual({ review: 1 });
    await site.service.decide({ action: "approve", filter: { state: "review" } });
    expect((await site.settled(view)).counts).toEqual({ complete: 1 });
  });

  test("a clip that breaks a review rule goes to a person, and is not bought again", async ({ open }) => {
    const site = await open();
    await site.work();
    const accept = site.sim.accept.bind(site.sim);
    site.sim.accept = (call, order) => accept(call, { ...order, ratio: "1:1" });
    const view = await site.make(1);
    expect(view.clips).toEqual({ needs_attention: 1 });
    expect(await site.jobs({ error: "review" })).toMatchObject([{ reason: expect.stringMatching(/9:16/) }]);
    for (const filter of [{ import: view.id }, { kind: "video" }, { state: "held" }])
      expect(await site.service.decide({ action: "approve", filter })).toMatchObject({
        jobs: [],
        skipped: [{ reason: expect.stringContaining("broke a review rule") }],
      });
    await site.service.decide({ action: "approve", filter: { state: "needs_attention" } });
    expect((await site.settled(view)).counts).toEqual({ complete: 1 });
    expect(site.sim.charges).toBe(1);
  });

  test("a sample makes some products' videos, and release makes the rest", async ({ open }) => {
    const site = await open();
    await site.work();
    const view = await site.make(5, undefined, { sample: 2 });
    expect(view).toMatchObject({ counts: { complete: 2, held: 3 }, sample: 2, cost: { estimated: 3, spent: 1.2 } });
    expect(await site.settled(await site.service.release(view.id))).toMatchObject({
      counts: { complete: 5 },
      sample: null,
    });
    await expectEachPaidOnce(site, 5);
  });
});

describe.concurrent("the budget", () => {
  test("eight workers that race for it never pass it", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_MAX_IN_FLIGHT: "100", REELQUEUE_LEASE_MS: "10000" } });
    await site.service.pause("atlas");
    await Promise.all(Array.from({ length: 8 }, () => site.work()));
    const view = await site.make(100, planOf({ budget: 6.5 }));
    await site.service.resume("atlas");
    expect(await site.settled(view)).toMatchObject({ clips: { complete: 10, held: 90 }, cost: { spent: 6 } });
    expect(site.sim.charges).toBe(10);
    await expectCleanAudit(site);
  });

  test("it is the month's, so a new import does not renew it, and a raise lets work go", async ({ open }) => {
    const site = await open();
    await site.work();
    await site.make(4, planOf({ budget: 1.2 }));
    const view = await site.make(5, planOf({ budget: 1.2 }));
    expect(view.counts).toEqual({ complete: 2, held: 3 });
    await expect(site.service.release(view.id, { budget: 1 })).rejects.toThrow(/new total/);
    expect((await site.settled(await site.service.release(view.id, { budget: "2.40" }))).counts).toEqual({
      complete: 4,
      held: 1,
    });
    expect(site.sim.charges).toBe(4);
  });

  test("held work goes on in the next month", async ({ open }) => {
    const site = await open();
    const stop = await site.work();
    const view = await site.make(3, planOf({ budget: 1.2 }));
    await stop();
    await site.work({ clockAheadMs: 32 * 86_400_000 });
    await until(() => site.sim.charges === 3);
    expect((await site.service.getImport(view.id)).clips.held).toBeUndefined();
  });

  test("a refund returns its reservation, and an unknown keeps it", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_MAX_IN_FLIGHT: "1" } });
    site.sim.doom("fail");
    site.sim.fail("submit", "drop_request", { when: () => site.sim.charges === 1 });
    await site.work();
    const view = await site.make(4, planOf({ budget: 1.2 }));
    expect(view.clips).toEqual({ dead: 1, needs_attention: 1, complete: 1, held: 1 });
    expect((await site.service.listCharges()).items).toMatchObject([
      { outcome: "failed", amount: 0, refunded: 0.6 },
      { outcome: "unknown", amount: 0.6, task_id: null, basis: "quoted" },
      { outcome: "accepted", amount: 0.6, task_id: site.sim.tasks[1].id, catalog: "spring", model: MODELS.atlas },
    ]);
  });

  test("the provider's quote comes before the plan's price, and a plan with neither is refused", async ({ open }) => {
    const site = await open({ sim: { price: 1 } });
    await site.work();
    expect(await site.make(3, planOf({ budget: 2 }))).toMatchObject({
      counts: { complete: 2 },
      cost: { estimated: 3 },
    });
    site.sim.options.quote = false;
    await expect(site.submit(1, planOf({ footage: { price: undefined } }))).rejects.toThrow(/footage.price is needed/);
  });

  test("totals are by day, provider, model and catalog", async ({ open }) => {
    const site = await open();
    await site.work();
    await site.make(2);
    await site.make([{ sku: "X" }], planOf({ catalog: "other" }));
    const { total, totals } = await site.service.spendTotals({ by: "catalog,provider" });
    expect({ total, totals }).toEqual({
      total: 1.8,
      totals: [
        { catalog: "other", provider: "atlas", charges: 1, amount: 0.6, refunded: 0, confirmed: 0.6, unconfirmed: 0 },
        { catalog: "spring", provider: "atlas", charges: 2, amount: 1.2, refunded: 0, confirmed: 1.2, unconfirmed: 0 },
      ],
    });
    const days = (await site.service.spendTotals({ by: "day" })).totals.map(({ day }) => day);
    expect((await site.service.spendTotals({ from: days[0], to: days.at(-1) })).total).toBe(1.8);
    expect((await site.service.spendTotals({ to: "2020-01-01" })).total).toBe(0);
  });
});

describe.concurrent("fallback routes", () => {
  async function openWithFallback(open, fields = {}) {
    const fal = await startFal();
    const site = await open();
    site.onClose(() => fal.close());
    const allowed = [fal.env.REELQUEUE_ALLOW_HOSTS, site.env.REELQUEUE_ALLOW_HOSTS].join();
    await site.work({ env: { ...fal.env, REELQUEUE_ALLOW_HOSTS: allowed } });
    const plan = planOf({ footage: { fallbacks: [{ provider: "fal", model: MODELS.fal, price: 0.9 }] }, ...fields });
    return { site, fal, make: () => site.make(1, plan) };
  }

  test.for(["refusal", "failure"])(
    "one is taken after a %s, and each attempt names its route",
    async (cause, { open }) => {
      const { site, fal, make } = await openWithFallback(open);
      if (cause === "refusal") site.sim.fail("submit", "bad_request");
      else site.sim.doom("fail");
      expect(await make()).toMatchObject({ counts: { complete: 1 }, cost: { spent: 0.9 } });
      const [clip] = await site.jobs({ kind: "clip" });
      expect(clip.asset.sha256).toBe(fal.tasks[0].outputSha256);
      expect((await site.service.showJob(clip.id)).attempts).toMatchObject([
        { route: 0, provider: "atlas" },
        { route: 1, provider: "fal", task_id: fal.tasks[0].id },
      ]);
      await expectCleanAudit(site);
    },
  );

  test("none is taken after an unknown", async ({ open }) => {
    const { site, fal, make } = await openWithFallback(open);
    site.sim.fail("submit", "error");
    expect((await make()).clips).toEqual({ needs_attention: 1 });
    expect(fal.requests).toEqual([]);
  });

  test("none is taken beyond the budget", async ({ open }) => {
    const { site, fal, make } = await openWithFallback(open, { budget: 0.7 });
    site.sim.fail("submit", "bad_request");
    expect((await make()).clips).toEqual({ held: 1 });
    expect(fal.charges).toBe(0);
  });
});
