import { describe, expect } from "vitest";
import { planOf } from "../support/inputs.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { test } from "../support/site-test.ts";

const env = { REELQUEUE_LEASE_MS: "10000" };
const planWith = () =>
  planOf({
    aspect_ratios: ["1:1"],
    footage: { model: "acme/quick" },
    template: { duration: 1, captions: { price: "{{ product.price | money }}" } },
    review: { decode: true },
  });
const approveClip = (site) => site.service.decide({ action: "approve", filter: { kind: "clip", product: "P1" } });

describe.concurrent("an approved clip", () => {
  test.for(["frozen", "black"])(
    "that is %s needs no approval for its captioned videos, also after a new price and a loss of Redis",
    async (picture, { open }) => {
      const site = await open({ env, sim: { picture } });
      const stop = await site.work();
      const first = await site.make(1, planWith());
      expect(await site.jobs({ state: "needs_attention" })).toMatchObject([
        { kind: "clip", reason: expect.stringContaining(picture) },
      ]);
      await approveClip(site);
      expect((await site.settled(first)).counts).toEqual({ complete: 1 });

      await stop();
      await site.redis.client.flushall();
      await site.work();
      expect((await site.settled(first)).counts).toEqual({ complete: 1 });
      expect((await site.make([{ price: "9.90" }], planWith())).counts).toEqual({ complete: 1 });
      await expectCleanAudit(site);
    },
  );

  test("is judged again in its next generation", async ({ open }) => {
    const site = await open({ env, sim: { picture: "frozen" } });
    await site.work();
    const view = await site.make(1, planOf({ review: { decode: true } }));
    await approveClip(site);
    await site.settled(view);
    await site.service.decide({ action: "regenerate", filter: { kind: "clip" } });
    expect((await site.settled(view)).clips).toEqual({ needs_attention: 1 });
  });
});
