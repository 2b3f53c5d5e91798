import { describe, expect } from "vitest";
import { startMinio } from "../support/minio.ts";
import { expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { findTool } from "../support/tools.ts";
import { until } from "../support/until.ts";
import { backUp } from "./backup.ts";

const CLIPS = 40;
const midway = {
  redis: { args: ["--appendfsync", "always"] },
  sim: { latencyMs: 100 },
  env: { REELQUEUE_MAX_IN_FLIGHT: "5", REELQUEUE_RECONCILE_MS: "60000" },
};

const paid = (site, charges) => until(() => site.sim.charges >= charges);
const allComplete = (site, view) =>
  until(
    () => site.service.getImport(view.id),
    ({ settled, counts }) => settled && counts.complete === CLIPS,
  );

describe.concurrent("with a worker alive and no new import", () => {
  test.for([
    ["Redis is killed and restarted", (site) => site.redis.restart()],
    ["Redis is emptied", (site) => site.redis.client.flushall()],
    ["Redis forgets its scripts", (site) => site.redis.client.script("FLUSH")],
    [
      "every queue is obliterated",
      (site) => Promise.all(site.context.queues.all().map((queue) => queue.obliterate({ force: true }))),
    ],
  ])("%s", async ([, strike], { open }) => {
    const site = await open(midway);
    await site.worker();
    const view = await site.submit(CLIPS);
    for (const charges of [0, 10, 25]) {
      await paid(site, charges);
      await strike(site);
    }
    await allComplete(site, view);
    await expectEachPaidOnce(site, CLIPS);
  });

  test("Redis is restored from an older copy", async ({ open }) => {
    const site = await open(midway);
    await site.worker();
    const view = await site.submit(CLIPS);
    await paid(site, 5);
    const restore = await backUp(site);
    await paid(site, site.sim.charges + 10);
    await restore();
    await allComplete(site, view);
    await expectEachPaidOnce(site, CLIPS);
  });

  test.skipIf(!findTool("minio"))("storage is down: submits pause, and nothing dies", async ({ open }) => {
    const minio = await startMinio();
    const site = await open({ ...midway, env: { ...midway.env, ...minio.env, REELQUEUE_LEASE_MS: "3000" } });
    try {
      await site.worker();
      const view = await site.submit(CLIPS);
      await paid(site, 5);
      await minio.kill();
      await until(
        () => site.service.overview(),
        ({ storage_problem }) => storage_problem,
      );
      expect((await site.cli("status", view.id, "--json")).json.problems).toEqual([
        expect.stringMatching(/storage is paused/),
      ]);
      await minio.restart();
      await allComplete(site, view);
      await expectEachPaidOnce(site, CLIPS);
    } finally {
      await minio.stop();
    }
  });

  test("the dead-letter queue is emptied, and fills again", async ({ open }) => {
    const site = await open();
    site.sim.doom("fail");
    await site.work();
    await site.make(1);
    const letters = site.context.queues.get("dead-letter");
    await letters.obliterate({ force: true });
    expect(await until(() => letters.getWaitingCount())).toBe(1);
  });
});
