import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { readLocalFiles } from "../../src/client/local-files.ts";
import {
  CHAIN_PRICE,
  CHAIN_SIM,
  chainPlanOf,
  chargesByKind,
  ONE_CHAIN,
  onlyJob,
  PRICES,
  ROUTES,
  textPlanOf,
} from "../support/chains.ts";
import { planOf } from "../support/inputs.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const NO_RENDERS = ["import", "validate", "submit", "poll", "download", "review"];

async function openMade(open, { plan = chainPlanOf(), sim = {}, ...options } = {}) {
  const site = await open({ ...options, sim: { ...CHAIN_SIM, ...sim } });
  const stop = await site.work();
  const view = await site.make(1, plan);
  const decide = async (action, id, fields = {}) => {
    const answer = await site.service.decide({
      action,
      ...(typeof id === "string" ? { ids: [id] } : { filter: id }),
      ...fields,
    });
    return { ...answer, after: await site.settled(view) };
  };
  return { site, view, decide, stop };
}

describe.concurrent("a chain of purchases", () => {
  test("is priced by kind beforehand, bought once, and explained afterwards", async ({ open }) => {
    const { site, view } = await openMade(open);
    const by_kind = Object.fromEntries(
      Object.entries(ONE_CHAIN).map(([kind, count]) => [kind, { count, cost: count * PRICES[kind] }]),
    );
    const { submission } = await readLocalFiles({
      catalog: join(site.dir, "catalog.csv"),
      plan: join(site.dir, "plan.yaml"),
    });
    expect(await site.service.check(submission)).toMatchObject({
      planned: { videos: 1, clips: 1, cost: expect.closeTo(CHAIN_PRICE) },
      by_kind,
    });
    expect(view).toMatchObject({
      needs_person: false,
      counts: { complete: 1 },
      by_kind,
      cost: { spent: expect.closeTo(CHAIN_PRICE) },
    });
    expect(chargesByKind(site)).toEqual(ONE_CHAIN);

    const task = (makes) => site.sim.tasks.find((one) => one.makes === makes);
    expect([task("speech").prompt, site.sim.tasks.flatMap(({ pictures }) => pictures || [])]).toEqual([
      "Re Warm P1",
      [2, 4],
    ]);
    expect(task(undefined).imageSha256).not.toBe(task("image").imageSha256);
    const video = await onlyJob(site, "video");
    expect(video.inputs.map(({ name, cost }) => [name, cost]).sort()).toEqual([
      ["check.clip", 0.01],
      ["check.photo", 0.01],
      ["clip", 0.6],
      ["copy.title", 0.002],
      ["photo", 0.02],
      ["voice", 0.03],
    ]);
    expect([video.charges.length, video.asset.duration]).toEqual([6, 1.7]);
    expect((await readFile(new URL(video.asset.uri))).includes("compositeWithTrainedAlgorithmicMedia")).toBe(true);
    expect((await site.service.spendTotals({ by: "kind" })).totals.map(({ kind }) => kind)).toEqual(
      Object.keys(ONE_CHAIN).sort(),
    );
    expect((await site.cli("show", video.id)).stdout).toMatch(
      /copy\.title +t-\w+ +complete +atlas deepseek\S+ +\$0\.002 +Re Warm P1/,
    );

    const server = await serveSite(site, { workers: false });
    expect(await (await server.fetch("/metrics")).text()).toMatch(
      /^reelqueue_jobs\{kind="check",state="complete"\} 2$/m,
    );
    for (const { id, asset } of await site.jobs()) {
      expect((await server.fetch(`/jobs/${id}`)).status).toBe(200);
      expect(sha256(Buffer.from(await (await server.fetch(`/jobs/${id}/output`)).arrayBuffer()))).toBe(asset.sha256);
    }
    await expectCleanAudit(site);
  });

  test("buys nothing for a new price, and for a new description what the dry run said", async ({ open }) => {
    const { site, stop } = await openMade(open);
    await stop();
    await site.redis.client.flushall();
    await site.work();
    expect(await site.make([{ price: "17.00" }], chainPlanOf())).toMatchObject({
      counts: { complete: 1 },
      by_kind: {},
      cost: { estimated: 0 },
    });
    expect(chargesByKind(site)).toEqual(ONE_CHAIN);

    const changed = [[{ price: "17.00", description: "Dry" }], chainPlanOf()];
    const { by_kind, cost } = await site.submit(...changed, { dry_run: true });
    expect(by_kind).toEqual({ text: { count: 1, cost: PRICES.text }, speech: { count: 1, cost: PRICES.speech } });
    expect(await site.make(...changed)).toMatchObject({ counts: { complete: 1 }, cost: { spent: cost.estimated } });
    expect(chargesByKind(site)).toEqual({ ...ONE_CHAIN, text: 2, speech: 2 });
    await expectCleanAudit(site);
  });

  test("never buys in a cascade: what was bought on top is stale until a person says so", async ({ open }) => {
    const { site, decide } = await openMade(open);
    const [photo, clip, voice] = await Promise.all(["image", "clip", "speech"].map((kind) => onlyJob(site, kind)));
    site.sim.options.photoColor = "purple";
    expect(await decide("regenerate", photo.id)).toMatchObject({
      cost: PRICES.image,
      dependents: { clip: { count: 1, cost: PRICES.clip }, check: { count: 2 } },
      dependents_cost: 0.62,
      after: { counts: { complete: 1 }, stale: 2, needs_person: true },
    });
    expect(chargesByKind(site)).toEqual({ ...ONE_CHAIN, image: 2 });
    expect((await decide("approve", { import: "spring" })).jobs).toEqual([]);
    await decide("approve", clip.id);
    expect(await decide("regenerate", { stale: true })).toMatchObject({
      cost: PRICES.check,
      after: { stale: 0, needs_person: false },
    });

    expect((await decide("edit", (await onlyJob(site, "text")).id, { text: "My hat" })).after.stale).toBe(1);
    expect(await onlyJob(site, "speech")).toMatchObject({ stale: true, asset: voice.asset });
    await decide("regenerate", voice.id);
    expect([site.sim.tasks.at(-1).prompt, chargesByKind(site)]).toEqual([
      "My hat",
      { text: 1, speech: 2, image: 2, clip: 1, check: 3 },
    ]);
    await expectCleanAudit(site);
  });

  test("leaves the feeds at once when something at its start is rejected", async ({ open }) => {
    const plan = textPlanOf({ template: { voice: ROUTES.voice, captions: {} } });
    const { site, decide, stop } = await openMade(open, { plan });
    const server = await serveSite(site, { workers: false });
    const [video] = (await (await server.fetch("/api/jobs?kind=video")).json()).items;
    const { id } = await onlyJob(site, "text");
    await stop();
    await site.service.decide({ action: "reject", ids: [id] });
    expect((await site.jobs()).map(({ state }) => state)).toEqual(["rejected", "rejected", "rejected"]);
    expect((await server.fetch(video.asset.url, { as: null })).status).toBe(404);

    await site.work();
    expect((await decide("edit", id, { text: "Better" })).after).toMatchObject({ counts: { rejected: 1 }, stale: 1 });
    expect((await decide("regenerate", { stale: true })).after.counts).toEqual({ complete: 1 });
  });

  test.for([
    ["photo", 2, { text: 1, speech: 1, image: 1, check: 1 }],
    ["clip", 4, ONE_CHAIN],
  ])("stops at a FAIL of its %s, which goes to a person with the reason", async ([, count, charges], { open }) => {
    const writer = ({ pictures }) => (pictures === count ? "FAIL The logo is gone." : "PASS Fine");
    const { site, view, decide } = await openMade(open, { sim: { writer } });
    expect(view).toMatchObject({
      counts: { held: 1 },
      blocked: [{ kind: "check", reason: expect.stringMatching(/The logo is gone/) }],
    });
    await site.make(1, chainPlanOf());
    expect(chargesByKind(site)).toEqual(charges);
    expect((await decide("approve", (await onlyJob(site, "video")).id)).after.counts).toEqual({ complete: 1 });
    expect(chargesByKind(site)).toEqual(ONE_CHAIN);
  });

  test("holds back a new clip until that too is checked, and delivers it untouched", async ({ open }) => {
    const plan = planOf({ models: { vision: ROUTES.vision }, review: { decode: false, product_check: true } });
    const { site, decide } = await openMade(open, { plan });
    const shown = async () => (await onlyJob(site, "video")).asset.sha256;
    const clips = () => site.sim.tasks.filter(({ makes }) => !makes).map(({ outputSha256 }) => outputSha256);
    await decide("regenerate", (await onlyJob(site, "video")).id);
    expect(await shown()).toBe(clips()[0]);
    await decide("regenerate", { stale: true });
    expect(await shown()).toBe(clips()[1]);
    expect((await decide("reject", (await onlyJob(site, "check")).id)).after).toMatchObject({
      clips: { rejected: 1 },
      counts: { rejected: 1 },
    });
  });

  test("with a budget for half the catalog, finishes half the products and begins no others", async ({ open }) => {
    const site = await open({ sim: { ...CHAIN_SIM, latencyMs: 100 } });
    await Promise.all([site.work({ queues: NO_RENDERS }), site.work({ queues: NO_RENDERS })]);
    const { id } = await site.submit(12, chainPlanOf({ budget: (6.5 * CHAIN_PRICE).toFixed(2) }));
    const drawable = (count) =>
      until(
        () => site.service.getImport(id),
        ({ counts }) => counts.ready === count,
      );
    expect((await drawable(6)).cost.spent).toBeCloseTo(6 * CHAIN_PRICE);
    expect(site.sim.charges).toBe(36);
    await site.service.release(id, { budget: (12 * CHAIN_PRICE).toFixed(3) });
    await drawable(12);
    expect(site.sim.charges).toBe(72);
    await expectCleanAudit(site);
  });

  test.for(["fal", "openai"])("has its voice from %s", async (provider, { open }) => {
    const model = provider === "fal" ? "fal-ai/elevenlabs/tts/eleven-v3" : "tts-1";
    const voice = { provider, model, price: PRICES.speech, text: "Warm hats. Now {{ product.price | money }}." };
    const { site, view } = await openMade(open, {
      provider,
      plan: textPlanOf({ template: { copy: undefined, captions: {}, voice } }),
    });
    const { cues } = (await site.context.ledger.read((await onlyJob(site, "speech")).id)).record.output;
    // The simulator's timings start later than its sound.
    expect([view.counts, cues.map(({ text }) => text), cues[0].start]).toEqual([
      { complete: 1 },
      ["Warm hats.", "Now €19.90."],
      provider === "fal" ? 0.3 : 0.1,
    ]);
  });
});

test.concurrent("colour bars, and a clip far too small, go to a person and are not bought again", async ({ open }) => {
  const site = await open({ sim: { outputSide: 180 } });
  await writeFile(
    join(site.dir, "photo.jpg"),
    await readFile(new URL("../../examples/images/lamp.jpg", import.meta.url)),
  );
  await site.work();
  const { blocked } = await site.make(1, planOf({ review: {} }));
  expect([blocked[0].reason, site.sim.charges]).toEqual([
    "the picture is only 180x320, far too small for the frame; no frame is anything like the photo that was sent",
    1,
  ]);
});
