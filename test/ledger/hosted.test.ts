import { describe, expect } from "vitest";
import { storeIdOf } from "../../src/evidence/installation-files.ts";
import { healthOf } from "../../src/ledger/installation/health.ts";
import { Ledger } from "../../src/ledger/ledger.ts";
import { connectRedis } from "../../src/ledger/redis/connection.ts";
import { redisInfo, syncSetting } from "../../src/ledger/redis/server.ts";
import { checkLedger } from "../../src/maintenance/rebuild.ts";
import { hostedRedis } from "../support/hosted-redis.ts";
import { expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { cluster } from "../support/topologies.ts";

describe.concurrent("a hosted Redis", () => {
  test("that keeps INFO from scripts, and names no eviction policy, makes videos", async ({ open, onTestFinished }) => {
    const limits = { notInScripts: ["INFO"], hiddenInfo: ["maxmemory_policy", "maxmemory", "total_system_memory"] };
    const site = await open({ env: { REDIS_URL: await hostedRedis(onTestFinished, limits) } });
    await expect(site.context.ledger.redis.eval("return redis.call('INFO')", 0)).rejects.toThrow("not allowed");
    await site.worker();
    await site.make(2);
    await expectEachPaidOnce(site, 2);
    const { ok, checks } = await site.service.doctor();
    expect(ok).toBe(true);
    expect(checks).toContainEqual(expect.objectContaining({ name: "redis eviction", status: "warning" }));
  });

  test.for([
    ["doctor", "TIME inside a script", { notInScripts: ["TIME"] }],
    ["worker", "a script's use of keys that it has not declared", { declaredKeysOnly: true }],
  ])("makes %s say that it refuses %s", async ([command, what, limits], { open, onTestFinished }) => {
    const [site, REDIS_URL] = await Promise.all([open(), hostedRedis(onTestFinished, limits)]);
    const { status, stderr } = await site.spawn([command], { env: { REDIS_URL } }).exited;
    expect(stderr).toContain(`reelqueue cannot run on this Redis: it refuses ${what}`);
    expect(stderr).not.toMatch(/\n\s+at /);
    expect(status).toBe(2);
  });

  test("whose user may run no script is refused for that", async ({ open }) => {
    const site = await open();
    await site.redis.client.acl("SETUSER", "plain", "on", ">secret", "~*", "+@all", "-@scripting");
    const REDIS_URL = site.redis.url.replace("//", "//plain:secret@");
    await expect(site.connect({ env: { REDIS_URL } })).rejects.toThrow("it refuses Lua scripts");
  });
});

describe.concurrent("the run id", () => {
  test.for(["before", "after"])("shows a restart right %s a rebuild's first script", async (when, { open }) => {
    const site = await open();
    const { ledger, storage } = site.context;
    const store = await storeIdOf(storage);
    const run = ledger.run;
    ledger.run = async (name, ...args) => {
      if (args[0] !== "start") return run(name, ...args);
      if (when === "before") await site.redis.restart();
      const epoch = await run(name, ...args);
      if (when === "after") await site.redis.restart();
      return epoch;
    };
    await checkLedger(site.context);
    ledger.run = run;
    expect((await healthOf(ledger, storage, store)).status).toBe("lost");
    await checkLedger(site.context);
    expect((await healthOf(ledger, storage, store)).status).toBe("ready");
  });

  test("and the settings come from the cluster's node that holds the ledger", async ({ onTestFinished }) => {
    const { env, nodes } = await cluster(onTestFinished, 2);
    const redis = await connectRedis(env.REDIS_URL, { patient: false });
    onTestFinished(() => redis.disconnect());
    await nodes[0].client.config("SET", "appendfsync", "everysec");
    // Their slots are 3300 and 15495.
    const ledgers = ["b", "a"].map((prefix) => new Ledger(redis, prefix));
    for (let round = 0; round < 10; round++) {
      const ports = await Promise.all(ledgers.map(async (ledger) => Number((await redisInfo(ledger)).tcp_port)));
      expect(ports).toEqual(nodes.map(({ port }) => port));
      expect(await Promise.all(ledgers.map(syncSetting))).toEqual(["everysec", "always"]);
    }
  });
});
