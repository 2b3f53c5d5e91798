import { describe, expect } from "vitest";
import { CHAIN_SIM, chargesByKind, onlyJob, PRICES, ROUTES, textPlanOf } from "../support/chains.ts";
import { planOf } from "../support/inputs.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const openWorking = async (open, options = {}) => {
  const site = await open({ ...options, sim: { ...CHAIN_SIM, ...options.sim } });
  await site.work();
  return site;
};
const titleOf = async (site) => (await onlyJob(site, "video", { import: "spring" })).captions.title;

describe.concurrent("a text", () => {
  test("is bought once for all ratios, variants and imports, and an edit outlasts them and Redis", async ({ open }) => {
    const site = await open({ sim: CHAIN_SIM });
    const stop = await site.work();
    const plan = textPlanOf({ aspect_ratios: ["1:1", "4:5"], template: { variants: { a: {}, b: {} } } });
    const view = await site.make(1, plan);
    expect(view).toMatchObject({
      counts: { complete: 4 },
      paid: { text: { complete: 1 } },
      cost: { estimated: PRICES.text, spent: PRICES.text },
    });
    expect(await titleOf(site)).toBe("Re Warm P1");

    const { id } = await onlyJob(site, "text");
    await stop();
    const edited = await site.cli("edit", id, "--text", "Hat {{ 1 }} <b>", "--json");
    expect([edited.status, JSON.parse(edited.stdout).cost]).toEqual([0, 0]);
    await site.redis.client.flushall();
    await site.work();
    expect((await site.make([{ price: "9.90" }], textPlanOf())).counts).toEqual({ complete: 1 });
    expect([await titleOf(site), site.sim.charges]).toEqual(["Hat {{ 1 }} <b>", 1]);
    await expect(site.service.decide({ action: "edit", ids: [id], text: " \n" })).rejects.toThrow(/empty/);
    await expectCleanAudit(site);
  });

  test.for([
    ["", /empty/],
    [{ content: "A wa", finish_reason: "length" }, /cut off/],
    ["A".repeat(41), /over the max/],
    ["Only 9.99", /9\.99/],
  ])("that is %j goes to a person, and is not bought again", async ([reply, reason], { open }) => {
    const site = await openWorking(open, { sim: { writer: () => reply } });
    const plan = textPlanOf({ template: { voice: ROUTES.voice } });
    await site.make(1, plan);
    const view = await site.make([{ price: "18.00" }], plan);
    expect(view).toMatchObject({
      needs_person: true,
      counts: { held: 1 },
      blocked: [{ kind: "text", reason: expect.stringMatching(reason) }],
    });
    expect(chargesByKind(site)).toEqual({ text: 1 });
    await site.service.decide({ action: "edit", ids: [view.blocked[0].clip], text: "A warm hat" });
    expect((await site.settled(view)).counts).toEqual({ complete: 1 });
    expect(site.sim.tasks.map(({ makes, prompt }) => makes === "speech" && prompt)).toEqual([false, "A warm hat"]);
  });

  test("waits for approval before anything is bought on top of it", async ({ open }) => {
    const site = await openWorking(open);
    const view = await site.make(1, textPlanOf({ review: { approval: "manual" }, template: { voice: ROUTES.voice } }));
    expect(await site.jobs({ awaiting_approval: true })).toMatchObject([{ kind: "text", text: "Re Warm P1" }]);
    expect(chargesByKind(site)).toEqual({ text: 1 });
    await site.service.decide({ action: "approve", filter: { awaiting_approval: true } });
    await site.settled(view);
    expect(await site.jobs({ awaiting_approval: true })).toMatchObject([{ kind: "speech", prompt: "Re Warm P1" }]);
  });

  test("translates what the shop has not, until the shop has", async ({ open }) => {
    const site = await openWorking(open, { provider: "openai", sim: { writer: () => "Mütze" } });
    const text = { provider: "openai", model: "gpt-4o-mini", price: PRICES.text };
    const template = { copy: undefined, captions: { title: "{{ product.name }}" } };
    const plan = textPlanOf({
      locales: ["en-US", "de-DE"],
      missing_translation: "translate",
      models: { text },
      template,
    });
    const titles = async () => {
      const videos = await site.jobs({ import: "spring", kind: "video", state: "complete" });
      return (await Promise.all(videos.map(({ id }) => site.service.showJob(id))))
        .map(({ captions }) => captions.title)
        .sort();
    };
    await site.make([{ name: "Hat" }], plan);
    expect(await titles()).toEqual(["Hat", "Mütze"]);
    expect(site.sim.tasks[0].input.messages).toMatchObject([
      { content: expect.stringMatching(/German/) },
      { content: "Hat" },
    ]);
    await site.make([{ name: "Hat", name_de: "Hut" }], plan);
    expect([await titles(), site.sim.charges]).toEqual([["Hat", "Hut"], 1]);
  });

  test.for([
    [undefined, { needs_attention: 1 }, 1],
    ["resubmit", { complete: 1 }, 2],
  ])(
    "whose reply is lost follows its route's unknown_submit: %s",
    async ([unknown_submit, texts, charges], { open }) => {
      const site = await openWorking(open);
      site.sim.fail("submit", "drop_reply");
      const view = await site.make(
        1,
        textPlanOf({ unknown_submit: "resubmit", models: { text: { ...ROUTES.text, unknown_submit } } }),
      );
      expect([view.paid.text, site.sim.charges, view.cost.spent]).toEqual([texts, charges, charges * PRICES.text]);
      expect((await onlyJob(site, "text")).choices).not.toContain("attach");
      await expectCleanAudit(site);
    },
  );

  test("that fails inside a 200 counts as charged until a person redrives it, and a flagged one pauses nothing", async ({
    open,
  }) => {
    const site = await openWorking(open);
    site.sim.doom("fail");
    site.sim.fail("submit", "flagged", { when: ({ body }) => JSON.stringify(body).includes("P2") });
    const view = await site.make(2, textPlanOf());
    expect(view).toMatchObject({ paid: { text: { dead: 2 } }, cost: { spent: PRICES.text }, problems: [] });
    expect((await site.service.overview()).dead_letter_depth).toBe(2);
    expect((await site.service.decide({ action: "redrive", filter: { state: "dead" } })).cost).toBe(2 * PRICES.text);
    expect((await site.settled(view)).counts).toEqual({ complete: 2 });
    await expectCleanAudit(site);
  });

  test("is not held up by slow clips", async ({ open }) => {
    const site = await openWorking(open, { sim: { latencyMs: Infinity }, env: { REELQUEUE_MAX_IN_FLIGHT: "1" } });
    await site.submit(3, planOf({ catalog: "slow" }));
    await until(() => site.sim.charges);
    expect((await site.make(1, textPlanOf())).counts).toEqual({ complete: 1 });
    expect(chargesByKind(site)).toEqual({ clip: 1, text: 1 });
  });

  test("of the sandbox's keeps its video out of the feeds until a person has written it", async ({ open }) => {
    const site = await openWorking(open, { env: { REELQUEUE_PUBLIC_URL: "https://videos.example" } });
    const view = await site.make(1, textPlanOf({ models: { text: { provider: "sandbox" } } }));
    const feed = () => site.service.exportImport("spring", { format: "meta" });
    expect([await titleOf(site), (await feed()).left_out]).toMatchObject([
      "REHEARSAL Warm P1",
      [{ reason: "It is a rehearsal." }],
    ]);
    await site.service.decide({ action: "edit", ids: [(await onlyJob(site, "text")).id], text: "Hat" });
    expect((await feed()).rows).toBe(0);
    await site.settled(view);
    expect((await feed()).rows).toBe(1);
  });
});
