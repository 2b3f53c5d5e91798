import { expect } from "vitest";
import { feedOf } from "../support/feed.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

test("a record that cannot be read stops its own job, and no other", async ({ open }) => {
  const site = await open();
  const { ledger } = site.context;
  const stop = await site.work({ queues: ["import", "validate"] });
  const { id } = await site.submit(4);
  await until(
    () => site.service.getImport(id),
    ({ phase }) => phase === "done",
  );
  await stop();
  const [broken, ...others] = (await site.jobs({ kind: "clip" })).map((job) => job.id);
  await site.redis.client.append(ledger.key(`record:${broken}`), "}");

  const reads = await Promise.allSettled([broken, ...others].map((one) => ledger.read(one)));
  expect(reads.map(({ status }) => status)).toEqual(["rejected", "fulfilled", "fulfilled", "fulfilled"]);
  expect(reads[0].reason.message).toContain(`The record ${broken} in Redis cannot be read`);

  // Without wake-ups, the others depend on the sweep.
  await site.context.queues.get("submit").drain();
  await site.work();
  await until(
    () => site.jobs({ kind: "clip", state: "complete" }),
    (clips) => clips.length === 3,
  );
  expect(site.sim.charges).toBe(3);
  expect((await site.service.audit({})).mismatches).toContainEqual({
    subject: broken,
    problem: expect.stringContaining("cannot be read"),
  });

  await site.service.audit({ repair: true });
  expect([(await site.settled({ id })).counts, site.sim.charges]).toEqual([{ complete: 4 }, 4]);
  await expectCleanAudit(site);
});

test("audit names a finished job's damaged record, and a repair puts it back", async ({ open }) => {
  const site = await open({ env: { REELQUEUE_PUBLIC_URL: "https://videos.example" } });
  await site.work();
  await site.make(3);
  const feed = await feedOf(site);
  const [[clip], [, video]] = await Promise.all(["clip", "video"].map((kind) => site.jobs({ kind })));
  await site.redis.client.append(site.context.ledger.key(`record:${clip.id}`), "}");
  await site.redis.client.set(site.context.ledger.key(`record:${video.id}`), Buffer.from([0xff, 0xfe]));

  const { mismatches } = await site.service.audit({});
  const named = mismatches.filter(({ problem }) => problem.includes("cannot be read")).map(({ subject }) => subject);
  expect(named.sort()).toEqual([clip.id, video.id]);
  expect((await site.service.audit({ repair: true })).mismatches).toEqual([]);
  expect([await feedOf(site), site.sim.charges]).toEqual([feed, 3]);
});
