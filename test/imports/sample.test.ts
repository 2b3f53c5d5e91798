import { describe, expect } from "vitest";
import { planOf } from "../support/inputs.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { test } from "../support/site-test.ts";

const boughtBy = ({ sim }) => sim.tasks.map(({ prompt }) => prompt.split(" ").at(-1));

describe.concurrent("a sample", () => {
  test("leaves the rest new to the next import, in its count and its price", async ({ open }) => {
    const site = await open();
    await site.work();
    await site.make(5, undefined, { sample: 1 });
    const expected = { diff: { new: 4, changed: 0, unchanged: 1, removed: 0 }, cost: { estimated: 2.4 } };
    expect(await site.submit(5, undefined, { dry_run: true })).toMatchObject(expected);
    expect(await site.make(5)).toMatchObject({ ...expected, counts: { complete: 5 } });
  });

  test("so does a cancelled import", async ({ open }) => {
    const site = await open();
    await site.work();
    await site.service.cancel((await site.make(3, planOf({ budget: 0.6 }))).id);
    expect((await site.submit(3, undefined, { dry_run: true })).diff).toMatchObject({ new: 2, unchanged: 1 });
  });

  test("of a re-import takes what changed, and the same command again buys no more", async ({ open }) => {
    const site = await open();
    await site.work();
    await site.make(5);
    const changed = [{}, {}, { name: "Cap 3" }, {}, { name: "Cap 5" }];
    for (let times = 0; times < 2; times++) {
      expect((await site.make(changed, undefined, { sample: 1 })).counts).toEqual({ complete: 4, held: 1 });
      expect(boughtBy(site).slice(5)).toEqual(["3"]);
    }
    await site.make(changed, undefined, { sample: 2 });
    expect(boughtBy(site).slice(5)).toEqual(["3", "5"]);
  });
});

test("a product with 2,000 videos and 2,000 clips is entered whole, and is one product of a sample", async ({
  open,
}) => {
  const site = await open({ env: { REELQUEUE_LEASE_MS: "20000" } });
  await site.work({ queues: ["import", "validate"] });
  await site.service.pause("sandbox");
  const variants = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`v${index}`, { n: `${index}` }]));
  const plan = planOf({
    provider: "sandbox",
    aspect_ratios: ["9:16", "1:1", "4:5", "16:9"],
    footage: { prompt: "{{ variant.n }}", price: undefined },
    template: { variants },
  });
  expect(await site.make(1, plan, { sample: 1 })).toMatchObject({ counts: { held: 2000 }, clips: { ready: 2000 } });
  await expectCleanAudit(site);
});
