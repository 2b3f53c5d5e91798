import { describe, expect } from "vitest";
import { localService } from "../../src/operations/local-service.ts";
import { planOf } from "../support/inputs.ts";
import { expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

describe.concurrent("decisions", () => {
  test("regenerate uses the newest price", async ({ open }) => {
    const site = await open();
    await site.work();
    await site.make(1, planOf({ budget: 2 }));
    site.sim.options.price = 3;
    const view = await site.make(1, planOf({ budget: 2, footage: { price: 3 } }));
    const { cost } = await site.service.decide({ action: "regenerate", filter: { kind: "clip" } });
    await site.settled(view);
    expect([cost, site.sim.charges, (await site.service.spendTotals()).total]).toEqual([3, 1, 0.6]);
  });

  test("a regenerate that is cancelled before it buys gives the old video back", async ({ open }) => {
    const site = await open();
    await site.work();
    const view = await site.make(1, planOf({ budget: 0.6 }));
    await site.service.decide({ action: "regenerate", filter: { kind: "clip" } });
    expect((await site.settled(view)).clips).toEqual({ held: 1 });
    await site.service.decide({ action: "cancel", filter: { kind: "clip" } });
    expect((await site.settled(view)).counts).toEqual({ complete: 1 });
    await expectEachPaidOnce(site, 1);
  });

  test("cancelling a sample-held video keeps its clip from being bought, until it is regenerated", async ({ open }) => {
    const site = await open();
    await site.work();
    const view = await site.make(2, undefined, { sample: 1 });
    const [video] = await site.jobs({ product: "P2", kind: "video" });
    await site.service.decide({ action: "cancel", ids: [video.id] });
    await site.settled(await site.service.release(view.id));
    expect(site.sim.charges).toBe(1);

    await site.service.decide({ action: "regenerate", ids: [video.id] });
    expect([(await site.settled(view)).counts, site.sim.charges]).toEqual([{ complete: 2 }, 2]);
  });

  test("one whose sender died after storing it is applied by the sweep", async ({ open }) => {
    const site = await open();
    await site.work();
    await site.make(1);
    const { context } = await site.connect();
    context.ledger.commit = () => Promise.reject(new Error("died"));
    const [clip] = await site.jobs({ kind: "clip" });
    await expect(localService(context, "tester").decide({ action: "reject", ids: [clip.id] })).rejects.toThrow("died");
    expect(
      await until(
        () => site.jobs({ state: "rejected" }),
        (jobs) => jobs.length === 2,
      ),
    ).toMatchObject([{ id: clip.id }, {}]);
  });

  test("a raise that was too high can be lowered", async ({ open }) => {
    const site = await open();
    const { id } = await site.submit(1, planOf({ budget: 1 }));
    for (const budget of [5000, 50]) await site.service.release(id, { budget });
    expect((await site.service.overview()).catalogs).toMatchObject([{ budget: 50 }]);
  });
});
