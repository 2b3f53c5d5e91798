import { expect } from "vitest";
import { CHAIN_SIM, chainPlanOf, chargesByKind, onlyJob, ROUTES, textPlanOf } from "../support/chains.ts";
import { planOf } from "../support/inputs.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const BUYING = ["import", "validate", "submit", "poll", "download", "review"];
const PUBLIC = { REELQUEUE_PUBLIC_URL: "https://videos.example" };

async function planned(site, catalog, plan) {
  const stop = await site.work({ queues: ["import", "validate"] });
  const { id } = await site.submit(catalog, plan);
  await until(async () => (await site.service.getImport(id)).phase === "done");
  await stop();
  return { id };
}

const feedRows = async (site) => (await site.service.exportImport("spring", { format: "meta" })).rows;

test("a cancelled video buys nothing, takes no shared text with it, and can be brought back", async ({ open }) => {
  const site = await open({ sim: CHAIN_SIM });
  const voice = { ...ROUTES.voice, text: "{{ copy.title }} {{ product.id }}" };
  const same = { description: "Warm" };
  const view = await planned(site, [same, same], textPlanOf({ template: { voice } }));
  const { id } = await onlyJob(site, "video", { product: "P1" });
  expect((await site.service.decide({ action: "cancel", ids: [id] })).jobs).toEqual([id]);

  await site.work();
  expect(await site.settled(view)).toMatchObject({ counts: { complete: 1, cancelled: 1 }, needs_person: false });
  expect(chargesByKind(site)).toEqual({ text: 1, speech: 1 });

  await site.service.decide({ action: "regenerate", ids: [id] });
  expect((await site.settled(view)).counts).toEqual({ complete: 2 });
  expect(chargesByKind(site)).toEqual({ text: 1, speech: 2 });
});

test("no clip is bought for a video whose text is rejected, until that is undone", async ({ open }) => {
  const site = await open({ sim: CHAIN_SIM });
  await site.work({ queues: BUYING });
  const view = await site.make(
    1,
    chainPlanOf({ template: { voice: undefined }, review: { approval: "manual", product_check: false } }),
  );
  const { id } = await onlyJob(site, "text");
  await site.service.decide({ action: "reject", ids: [id] });
  await site.service.decide({ action: "approve", filter: { awaiting_approval: true } });
  expect(await site.settled(view)).toMatchObject({ counts: { rejected: 1 }, clips: { cancelled: 1 } });
  expect(chargesByKind(site)).toEqual({ text: 1, image: 1 });

  await site.service.decide({ action: "reinstate", ids: [id] });
  expect(await site.settled(view)).toMatchObject({
    counts: { held: 1 },
    paid: { text: { review: 1 }, clip: { review: 1 } },
  });
});

test.for([
  ["dear", "cheap"],
  ["cheap", "dear"],
])("a text that the catalogs %s and %s share waits for each one's own budget", async (order, { open }) => {
  const site = await open({ sim: CHAIN_SIM });
  await site.work({ queues: BUYING });
  const [budgets, prices] = [
    { dear: 1, cheap: 0.01 },
    { dear: 5, cheap: 0.03 },
  ];
  for (const catalog of order) {
    const voice = { ...ROUTES.voice, price: prices[catalog], model: `any/${catalog}` };
    await site.make(1, textPlanOf({ catalog, budget: budgets[catalog], template: { voice } }));
  }
  expect(site.sim.charges).toBe(0);
  await site.service.release("cheap", { budget: "0.50" });
  await until(async () => (await site.service.getImport("cheap")).paid.speech.complete);
  expect(chargesByKind(site)).toEqual({ text: 1, speech: 1 });
});

test("clips that two catalogs share come to rest while the first ones show their price", async ({ open }) => {
  const site = await open({ sim: { ...CHAIN_SIM, latencyMs: Number.POSITIVE_INFINITY } });
  const template = {
    photo: undefined,
    copy: undefined,
    captions: {},
    voice: { ...ROUTES.voice, text: "{{ product.name }}" },
  };
  for (const catalog of ["a", "b"])
    await planned(site, 6, chainPlanOf({ catalog, budget: 20, review: { product_check: false }, template }));
  await site.work({ queues: BUYING });
  await until(async () =>
    (await site.jobs({ kind: "clip" })).every(({ state }) => ["held", "accepted"].includes(state)),
  );
  for (const { id } of await site.jobs({ kind: "clip" }))
    expect((await site.service.showJob(id)).timeline.filter(({ event }) => event === "promised").length).toBeLessThan(
      4,
    );
});

test("no person's word puts a price or a rehearsal into a text that feeds show", async ({ open }) => {
  const site = await open({ sim: CHAIN_SIM, env: PUBLIC });
  await site.work();
  const plan = textPlanOf({ models: { text: { provider: "sandbox" } }, template: { voice: ROUTES.voice } });
  const view = await site.make(1, plan);
  const edit = async (text) => site.service.decide({ action: "edit", ids: [(await onlyJob(site, "text")).id], text });
  await expect(edit("Hat only €19.90")).rejects.toThrow(/states a price, 19.90 €/);
  await edit("Hat, 100% wool");
  await site.service.decide({ action: "approve", ids: [(await onlyJob(site, "speech")).id] });
  await site.settled(view);

  expect((await site.make([{ price: "24.00" }], plan)).counts).toEqual({ complete: 1 });
  expect((await onlyJob(site, "speech")).prompt).toMatch(/REHEARSAL/);
  expect(await feedRows(site)).toBe(0);
});

test("a clip that only the sandbox has checked is in no feed", async ({ open }) => {
  const site = await open({ sim: CHAIN_SIM, env: PUBLIC });
  await site.work();
  const review = { decode: false, product_check: true };
  const view = await site.make(1, planOf({ models: { vision: { provider: "sandbox" } }, review }));
  expect([view.counts, await feedRows(site)]).toEqual([{ complete: 1 }, 0]);
});

test("the lost reply of a voice that is asked for again is found beside the first one's task", async ({ open }) => {
  const site = await open({ sim: CHAIN_SIM });
  await site.work({ queues: BUYING });
  await site.submit(1, textPlanOf({ template: { voice: ROUTES.voice } }));
  const [{ id }] = await until(
    () => site.jobs({ kind: "speech", state: "complete" }),
    ({ length }) => length,
  );
  site.sim.fail("submit", "drop_reply");
  await site.service.decide({ action: "regenerate", ids: [id] });
  const voice = await until(
    () => site.service.showJob(id),
    ({ state }) => ["complete", "needs_attention"].includes(state),
  );
  expect([voice.state, voice.generation, chargesByKind(site).speech]).toEqual(["complete", 2, 2]);
});
