import { cp, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { archiveSegment } from "../../src/ledger/archive.ts";
import { planOf } from "../support/inputs.ts";
import { startMinio } from "../support/minio.ts";
import { expectCleanAudit, expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { findTool } from "../support/tools.ts";
import { until } from "../support/until.ts";
import { onlyClip } from "./halting.ts";

const CLIPS = 40;
const midway = { sim: { latencyMs: 100 }, env: { REELQUEUE_MAX_IN_FLIGHT: "5", REELQUEUE_RECONCILE_MS: "60000" } };

const paid = (site, charges) => until(() => site.sim.charges >= charges);
const allComplete = (site, view, count = CLIPS) =>
  until(
    () => site.service.getImport(view.id),
    ({ settled, counts }) => settled && counts.complete === count,
  );

/** Copies Redis's files as a backup would. Returns the way to put them back. */
async function backUp({ redis, dir }) {
  const [files, copy] = [join(redis.dir, "appendonlydir"), join(dir, "backup")];
  await redis.kill();
  await cp(files, copy, { recursive: true });
  await redis.restart();
  return async () => {
    await redis.kill();
    await rm(files, { recursive: true });
    await rename(copy, files);
    await redis.restart();
  };
}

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

describe.concurrent("with every process gone", () => {
  test("an older copy of Redis is noticed, and buys nothing again", async ({ open }) => {
    const site = await open();
    const view = await site.submit(5);
    const restore = await backUp(site);
    const worker = await site.worker();
    await site.settled(view);
    await worker.kill("SIGTERM");
    await restore();
    await site.worker();
    await allComplete(site, view, 5);
    await expectEachPaidOnce(site, 5);
  });

  test("an emptied Redis gets back imports, decisions, open sends, pauses, spend and the budget", async ({ open }) => {
    const site = await open({ sim: { history: false }, env: { REELQUEUE_MAX_IN_FLIGHT: "1" } });
    site.sim.fail("submit", "drop_reply");
    site.sim.doom("moderation", { when: () => site.sim.charges === 1 });
    let stop = await site.work();
    const view = await site.make(8, planOf({ budget: 2.4, review: { approval: "manual", decode: false } }));
    const [approved, rejected, regenerated] = await site.jobs({ awaiting_approval: true });
    await site.service.decide({ action: "approve", ids: [approved.id] });
    await site.service.decide({ action: "reject", ids: [rejected.id] });
    await site.service.decide({ action: "regenerate", ids: [regenerated.id] });
    await site.settled(await site.service.release(view.id, { budget: 3 }));
    const cancelled = await site.submit([{ sku: "X" }], planOf({ catalog: "other" }), { sample: 1 });
    await site.settled(cancelled);
    await site.service.cancel(cancelled.id);
    await site.service.pause("fal");
    await stop();

    const standing = async () => {
      const { counts, clips, catalogs, providers } = await site.service.overview();
      const imports = (await site.service.listImports()).items.map(({ id, status, counts, cost }) => ({
        id,
        status,
        counts,
        cost,
      }));
      return {
        counts,
        clips,
        catalogs,
        providers,
        imports,
        charges: await site.service.listCharges(),
        paid: site.sim.charges,
      };
    };
    const before = await standing();
    await site.redis.client.flushall();
    stop = await site.work();
    await Promise.all([site.settled(view), site.settled(cancelled)]);
    expect(await standing()).toEqual(before);
    expect(await site.jobs({ state: "rejected", kind: "clip" })).toMatchObject([{ id: rejected.id }]);
    await expectCleanAudit(site);
  });

  test("a ledger is not paired with another storage, where its intents would be missing", async ({ open }) => {
    const site = await open();
    await site.submit(1);
    const { status, stderr } = await site.spawn(["worker"], { env: { REELQUEUE_DATA_DIR: "elsewhere" } }).exited;
    expect([status, site.sim.charges]).toEqual([2, 0]);
    expect(stderr).toMatch(/another storage/);
  });
});

describe.concurrent("the books", () => {
  test("archived and trimmed history still shows, replays, and outlasts Redis", async ({ open }) => {
    const site = await open();
    const { ledger, storage } = site.context;
    const stop = await site.work();
    await site.make(1);
    await stop();
    const { timeline, attempts } = await onlyClip(site);
    await archiveSegment(ledger, storage, 0, 0);
    expect(await ledger.redis.xlen(ledger.key("ledger"))).toBe(1);
    expect(await onlyClip(site)).toMatchObject({ timeline, attempts });
    await expectEachPaidOnce(site, 1);

    await site.redis.client.flushall();
    await site.work();
    await until(
      () => site.service.overview(),
      ({ counts }) => counts.complete,
    );
    expect((await onlyClip(site)).timeline).toEqual(expect.arrayContaining(timeline));
    await expectEachPaidOnce(site, 1);
  });

  const recordKey = (site, clip) => site.context.ledger.key(`record:${clip.id}`);
  const pathOf = (clip) => new URL(clip.asset.uri);

  test.for([
    [
      "a changed record",
      /not what its ledger entries/,
      async (site, clip) =>
        site.redis.client.set(
          recordKey(site, clip),
          (await site.redis.client.get(recordKey(site, clip))).replace('"attempts":1', '"attempts":7'),
        ),
    ],
    ["a missing record", /record is missing/, (site, clip) => site.redis.client.del(recordKey(site, clip))],
    [
      "a wrong total",
      /Redis counts/,
      (site) => site.redis.client.hincrby(site.context.ledger.key("provider-spend"), "atlas", 1),
    ],
    ["a missing video", /is missing/, (_, clip) => rm(pathOf(clip))],
    ["a damaged video", /checksum/, (_, clip) => writeFile(pathOf(clip), Buffer.alloc(clip.asset.bytes))],
    ["a missing intent", /no intent/, (_, clip) => rm(new URL("send-1.intent.json", pathOf(clip)))],
    [
      "a stray dead letter",
      /dead-letter queue/,
      (site, clip) => site.context.queues.get("dead-letter").add("x", {}, { jobId: `dead-${clip.id}` }),
    ],
  ])("audit finds %s", async ([, problem, damage], { open }) => {
    const site = await open();
    const stop = await site.work();
    await site.make(1);
    await stop();
    await damage(site, await onlyClip(site));
    const { ok, mismatches } = await site.service.audit();
    expect(ok).toBe(false);
    expect(mismatches).toContainEqual(expect.objectContaining({ problem: expect.stringMatching(problem) }));
  });
});
