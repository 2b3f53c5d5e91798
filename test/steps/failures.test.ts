import { describe, expect } from "vitest";
import { expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";

/** The site's storage, with one method that throws for some keys until it is mended. */
function withBug(site, method: string, keys: RegExp) {
  const real = site.context.storage;
  let isMended = false;
  function faulty(key, ...rest) {
    if (!isMended && keys.test(key)) throw new TypeError("a bug");
    return real[method](key, ...rest);
  }
  return { storage: { ...real, [method]: faulty }, mend: () => (isMended = true) };
}

describe.concurrent("a step that holds no lease, and always throws", () => {
  test("is counted until its job is dead, and a redrive buys nothing", async ({ open }) => {
    const site = await open();
    site.sim.fail("submit", "drop_reply");
    const { storage, mend } = withBug(site, "list", /^jobs\/./);
    await site.work({ storage });
    const view = await site.make(1);

    const [clip] = await site.jobs({ kind: "clip" });
    expect(clip).toMatchObject({ state: "dead", error: "internal", reason: "a bug" });
    const { timeline } = await site.service.showJob(clip.id);
    expect(timeline.filter(({ event }) => event === "failed")).toHaveLength(3);

    mend();
    expect(await site.service.decide({ action: "redrive", ids: [clip.id] })).toMatchObject({ cost: 0 });
    await site.settled(view);
    await expectEachPaidOnce(site, 1);
  });

  test.for([/chunks/, /snapshots/])(
    "stops its import, which says why and goes on once repaired: %s",
    async (keys, { open }) => {
      const site = await open({ env: { REELQUEUE_LEASE_MS: "600" } });
      const { storage, mend } = withBug(site, "read", keys);
      await site.work({ storage });
      const view = await site.make(1);
      expect(view.problems).toEqual([expect.stringContaining("while validating: a bug")]);

      mend();
      await site.service.audit({ repair: true });
      expect(await site.settled(view)).toMatchObject({ problems: [], counts: { complete: 1 } });
      await expectEachPaidOnce(site, 1);
    },
  );
});
