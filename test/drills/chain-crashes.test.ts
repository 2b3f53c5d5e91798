import { describe, expect } from "vitest";
import { CHAIN_SIM, chainPlanOf, chargesByKind, onlyJob, textPlanOf } from "../support/chains.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";
import { workerHalted } from "./halting.ts";

describe.concurrent("a worker that has a reply with its result is killed", () => {
  test.for([
    ["with the reply stored and no receipt", ["after", "create", "reply-"]],
    ["with the text stored and no manifest", ["after", "putFile", "txt"]],
  ])("%s, and Redis is wiped", async ([, point], { open }) => {
    const site = await open({ sim: CHAIN_SIM });
    const view = await site.submit(1, textPlanOf());
    await (await workerHalted(site, ...point)).kill();
    await site.redis.client.flushall();
    await site.work();
    expect([
      (await site.settled(view)).counts,
      (await onlyJob(site, "video")).captions.title,
      site.sim.charges,
    ]).toEqual([{ complete: 1 }, "Re Warm P1", 1]);
    await expectCleanAudit(site);
  });

  test("before it is stored: the charge is listed, and a person decides", async ({ open }) => {
    const site = await open({ sim: CHAIN_SIM });
    const view = await site.submit(1, textPlanOf());
    await (await workerHalted(site, "before", "create", "reply-")).kill();
    await site.work();
    expect((await site.settled(view)).paid).toEqual({ text: { needs_attention: 1 } });
    expect([site.sim.charges, (await site.service.listCharges()).items]).toMatchObject([
      1,
      [{ kind: "text", outcome: "unknown" }],
    ]);
    await expectCleanAudit(site);
  });

  test("or only frozen there, and its reply is used when it wakes", async ({ open }) => {
    const site = await open({ sim: CHAIN_SIM });
    const view = await site.submit(1, textPlanOf());
    const frozen = await workerHalted(site, "before", "create", "reply-");
    await site.work();
    await site.settled(view);
    frozen.signal("SIGCONT");
    await until(
      () => site.service.getImport(view.id),
      ({ counts }) => counts.complete,
    );
    expect(site.sim.charges).toBe(1);
    await expectCleanAudit(site);
  });
});

test.concurrent.for([
  ["text → speech → video", { photo: undefined, footage: undefined }, ["t-", "a-", "v-"], { text: 1, speech: 1 }],
  [
    "photo → clip → check → video",
    { voice: undefined, captions: undefined },
    ["f-", "q-", "c-", "q-"],
    { image: 1, clip: 1, check: 2 },
  ],
])(
  "in %s, a worker is killed at each link before the ledger knows of its output",
  async ([, template, links, charges], { open }) => {
    const site = await open({ sim: CHAIN_SIM });
    const view = await site.submit(1, chainPlanOf({ template }));
    for (const prefix of links) await (await workerHalted(site, "after", "create", `/${prefix}.*manifest`)).kill();
    await site.work();
    expect([(await site.settled(view)).counts, chargesByKind(site)]).toEqual([{ complete: 1 }, charges]);
    await expectCleanAudit(site);
  },
);
