import { describe, expect } from "vitest";
import { feedOf, keyBehind, PUBLIC } from "../support/feed.ts";
import { planOf } from "../support/inputs.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const env = { ...PUBLIC, REELQUEUE_LEASE_MS: "10000" };
const regenerate = (site, fields = {}) =>
  site.service.decide({ action: "regenerate", filter: { kind: "clip" }, ...fields });
const captioned = (fields = {}) =>
  planOf({
    aspect_ratios: ["1:1"],
    footage: { model: "acme/quick" },
    template: { duration: 1, captions: { price: "{{ product.price | money }}" } },
    ...fields,
  });

describe.concurrent("the old generation stays shown", () => {
  test("while the new one waits for budget, which the answer says", async ({ open }) => {
    const site = await open({ env });
    const stop = await site.work();
    const view = await site.make(2, planOf({ budget: 1.8 }));
    const before = await feedOf(site);
    site.sim.options.latencyMs = Infinity;
    const waits = [{ reason: expect.stringMatching(/waits for budget/) }];
    expect((await regenerate(site, { dry_run: true })).waiting).toMatchObject(waits);
    const { status, json } = await site.cli("regenerate", "--kind", "clip", "--json");
    expect([status, json.jobs.length, json.waiting]).toMatchObject([1, 2, waits]);
    await until(() => site.sim.charges === 3);
    expect(await feedOf(site)).toEqual(before);

    site.sim.options.latencyMs = 0;
    expect(await site.settled(view)).toMatchObject({ counts: { complete: 2 }, clips: { held: 1 }, needs_person: true });
    const half = await feedOf(site);
    expect(["P1", "P2"].filter((id) => half[id] === before[id])).toHaveLength(1);
    await stop();
    await site.redis.client.flushall();
    await site.work();
    await site.settled(view);
    expect(await feedOf(site)).toEqual(half);

    await site.settled(await site.service.release(view.id, { budget: 2.4 }));
    expect(Object.values(await feedOf(site)).filter((url) => Object.values(before).includes(url))).toEqual([]);
    await expectCleanAudit(site);
  });

  test("under a new price, and until the captions are drawn over the new footage", async ({ open }) => {
    const site = await open({ env });
    const stop = await site.work();
    await site.make(1, captioned({ budget: 0.6 }));
    await regenerate(site);
    const view = await site.make([{ price: "9.90" }], captioned({ budget: 0.6 }));
    expect(view).toMatchObject({ counts: { complete: 1 }, clips: { held: 1 } });
    const before = await feedOf(site);
    await stop();

    await site.work({ queues: ["submit", "poll", "download", "review", "import"] });
    await site.service.release(view.id, { budget: 1.2 });
    await until(
      () => site.service.getImport(view.id),
      ({ counts }) => counts.ready,
    );
    expect(await feedOf(site)).toEqual(before);
    await site.work();
    await site.settled(view);
    expect(await keyBehind(site, (await feedOf(site)).P1)).toMatch(/clip-2-/);
  });

  test("when the new one is rejected, and goes when it is rejected itself", async ({ open }) => {
    const site = await open({ env });
    const stop = await site.work();
    const view = await site.make(1, planOf({ review: { approval: "manual", decode: false } }));
    await site.service.decide({ action: "approve", filter: { kind: "video" } });
    const before = await feedOf(site);
    await regenerate(site);
    await site.settled(view);
    await site.service.decide({ action: "reject", filter: { awaiting_approval: true } });
    await stop();
    await site.redis.client.flushall();
    await site.work();
    await site.settled(view);
    expect([await feedOf(site), site.sim.charges]).toEqual([before, 2]);
    await site.service.decide({ action: "reject", filter: { kind: "clip" } });
    expect(await feedOf(site)).toEqual({});
  });
});
