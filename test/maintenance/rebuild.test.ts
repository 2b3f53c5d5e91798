import { describe, expect } from "vitest";
import { recordOutcome } from "../../src/purchase/outcome.ts";
import { backUp } from "../drills/backup.ts";
import { onlyClip, workerHalted } from "../drills/halting.ts";
import { planOf } from "../support/inputs.ts";
import { expectCleanAudit, expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

async function loseRedis(site, stopWorkers) {
  await stopWorkers();
  await site.redis.client.flushall();
  await site.work();
}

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
    await site.settled(view);
    await expectEachPaidOnce(site, 5);
  });

  test("an emptied Redis gets back imports, decisions, open sends, pauses, spend and the budget", async ({ open }) => {
    const site = await open({ sim: { history: false }, env: { REELQUEUE_MAX_IN_FLIGHT: "1" } });
    site.sim.fail("submit", "drop_reply");
    site.sim.doom("moderation", { when: () => site.sim.charges === 1 });
    const stop = await site.work();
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
    await site.work();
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

  test("charges since the last checkpoint survive a power cut", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_LEASE_MS: "60000" } });
    const view = await site.submit(2);
    const restore = await backUp(site);
    const worker = await site.worker();
    await site.settled(view);
    await worker.kill();
    await restore();
    const next = await site.submit([{ sku: "N" }], planOf({ budget: 1.2 }));
    await site.work({ env: { REELQUEUE_LEASE_MS: "1500" } });
    await site.settled(next);
    expect([site.sim.charges, (await site.service.spendTotals()).total, (await site.service.audit()).ok]).toEqual([
      2,
      1.2,
      true,
    ]);
  });

  test("a free redrive does not buy after a rebuild", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_POLL_DEADLINE_MS: "500" } });
    site.sim.doom("forever");
    const stop = await site.work();
    const view = await site.make(1);
    site.sim.tasks[0].fate = "output_gone";
    expect((await site.service.decide({ action: "redrive", filter: { error: "poll_deadline" } })).cost).toBe(0);
    expect((await site.settled(view)).clips).toEqual({ dead: 1 });
    expect(await site.jobs({ error: "output_gone" })).toHaveLength(1);
    await loseRedis(site, stop);
    const after = await site.settled(view);
    expect([site.sim.charges, after.cost.spent, (await site.service.audit()).ok]).toEqual([1, 0.6, true]);
  });

  test("a clip that awaits approval still does after a rebuild", async ({ open }) => {
    const site = await open();
    const stop = await site.work();
    await site.make(1);
    const view = await site.make(1, planOf({ review: { approval: "manual", decode: false } }));
    await site.service.decide({ action: "regenerate", filter: { kind: "clip" } });
    expect((await site.settled(view)).clips).toEqual({ review: 1 });
    await loseRedis(site, stop);
    expect((await site.settled(view)).clips).toEqual({ review: 1 });
  });

  test("an allowed duplicate is still allowed after a rebuild", async ({ open }) => {
    const site = await open({ sim: { history: false } });
    site.sim.fail("submit", "drop_reply");
    const stop = await site.work();
    const view = await site.make(1);
    const before = await site.context.ledger.read((await onlyClip(site)).id);
    await site.service.decide({ action: "resubmit", ids: [before.record.id] });
    await site.settled(view);
    // The first worker wakes with its reply.
    await recordOutcome(site.context, before, {
      ...before.record.purchase.sends[0],
      outcome: "accepted",
      task: site.sim.tasks[0].id,
      fault: undefined,
    });
    expect((await site.service.audit()).mismatches).toEqual([]);
    await loseRedis(site, stop);
    await site.settled(view);
    expect((await site.service.audit()).mismatches).toEqual([]);
  });

  test("a repeat has spent nothing after a rebuild", async ({ open }) => {
    const site = await open();
    const stop = await site.work();
    await site.make(2);
    const repeat = await site.make(2);
    await loseRedis(site, stop);
    expect((await site.settled(repeat)).cost.spent).toBe(0);
  });
});

test.concurrent("whoever waits for an import is never told that it has settled by a ledger that is half rebuilt", async ({
  open,
}) => {
  const site = await open({ sim: { latencyMs: Infinity } });
  const view = await site.submit(3);
  const stop = await site.work();
  await until(() => site.sim.charges === 3);
  await stop();
  await site.redis.client.flushall();
  const rebuilder = await workerHalted(site, "before", "read", "intent");
  const answer = site.service.getImport(view.id);
  await rebuilder.kill();
  expect(await answer).toMatchObject({ settled: false, counts: { held: 3 } });
});
