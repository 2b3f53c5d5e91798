import { describe, expect } from "vitest";
import { expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { findTool } from "../support/tools.ts";
import { cluster, tlsRedis, valkey } from "../support/topologies.ts";
import { until } from "../support/until.ts";
import { brokenPromises, stormReelqueue } from "./kill-storm.ts";

describe.concurrent("a catalog goes through, with a kill and lost replies, on", () => {
  test.for([
    ["Valkey", valkey, "valkey-server"],
    ["a Redis behind TLS and a password", tlsRedis, "openssl"],
    ["a cluster of three", cluster, "redis-server"],
  ])("%s", async ([, start, tool], { open, skip, onTestFinished }) => {
    if (!findTool(tool)) skip();
    const { env, plainUrl = env.REDIS_URL } = await start(onTestFinished);
    const site = await open({
      env: { REDIS_URL: plainUrl, REELQUEUE_MAX_IN_FLIGHT: "4", REELQUEUE_RECONCILE_MS: "60000" },
    });
    site.sim.fail("submit", "drop_reply", { times: 2 });
    site.sim.options.latencyMs = Infinity;
    const { json: view } = await site.spawn(["import", ...(await site.write(12)), "--json"], { env }).exited;
    const first = await site.worker({ env });
    await until(
      () => site.service.getImport(view.id),
      ({ clips }) => clips.accepted >= 4 && !clips.leased && !clips.submitting,
    );
    await first.kill();
    site.sim.options.latencyMs = 0;
    await site.worker({ env });
    await site.settled(view);
    await expectEachPaidOnce(site, 12);
  });
});

test("two prefixes share a Redis and a data folder, and nothing else", async ({ open }) => {
  const site = await open();
  const other = await open({
    env: { REDIS_URL: site.env.REDIS_URL, REELQUEUE_DATA_DIR: site.env.REELQUEUE_DATA_DIR, REELQUEUE_PREFIX: "other" },
  });
  await Promise.all([site.work(), other.work()]);
  await Promise.all([site.make(2), other.make(3)]);
  await expectEachPaidOnce(site, 2);
  await expectEachPaidOnce(other, 3);
});

test("a small kill storm breaks no promise", async () => {
  const result = await stormReelqueue({ videos: 150, kills: 6, workers: 2, seed: 1, leaseMs: 2000 });
  expect(brokenPromises(result)).toEqual([]);
  expect(result.kills).toBeGreaterThan(0);
});
