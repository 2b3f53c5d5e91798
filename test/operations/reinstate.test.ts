import { expect } from "vitest";
import { feedOf, keyBehind, PUBLIC } from "../support/feed.ts";
import { planOf } from "../support/inputs.ts";
import { test } from "../support/site-test.ts";

test.for(["clip", "video"])(
  "a %s's rejection is undone free, with its link, and through a loss of Redis",
  async (kind, { open }) => {
    const site = await open({ env: PUBLIC });
    await site.work();
    const view = await site.make(1);
    const [feed, [{ id }]] = [await feedOf(site), await site.jobs({ kind })];
    await site.service.decide({ action: "reject", ids: [id] });
    expect(await feedOf(site)).toEqual({});

    expect(await site.service.decide({ action: "reinstate", ids: [id] })).toMatchObject({ jobs: [id], cost: 0 });
    expect(await feedOf(site)).toEqual(feed);
    await site.redis.client.flushall();
    await site.settled(view);
    expect([await feedOf(site), site.sim.charges]).toEqual([feed, 1]);

    await site.service.decide({ action: "regenerate", ids: [id] });
    await site.settled(view);
    expect(await keyBehind(site, feed.P1)).toMatch(/\.mp4$/);
    expect((await site.service.audit()).mismatches).toEqual([]);
  },
);

test("undoing a rejection approves nothing", async ({ open }) => {
  const site = await open();
  await site.work();
  const view = await site.make(1, planOf({ review: { approval: "manual", decode: false } }));
  const [{ id }] = await site.jobs({ kind: "clip" });
  for (const action of ["reject", "reinstate"]) await site.service.decide({ action, ids: [id] });
  await site.redis.client.flushall();
  expect(await site.settled(view)).toMatchObject({ counts: { held: 1 }, clips: { review: 1 } });
});
