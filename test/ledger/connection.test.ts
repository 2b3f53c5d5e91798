import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Queue, Worker } from "bullmq";
import { afterAll, describe, expect, test } from "vitest";
import { Refusal, Unreachable } from "../../src/base/errors.ts";
import { connectRedis, isRedisOutage } from "../../src/ledger/redis/connection.ts";
import { parseRedisUrl } from "../../src/ledger/redis/url.ts";
import { startRedis } from "../support/redis.ts";
import { freePort } from "../support/server-process.ts";
import { findTool } from "../support/tools.ts";
import { cluster, LOGIN, PASSWORD, sentinel, tlsRedis } from "../support/topologies.ts";

const run = promisify(execFile);
const cleanups = [];
const onClose = (cleanup) => cleanups.push(cleanup);

afterAll(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

async function server(...args) {
  const redis = await startRedis({ args });
  cleanups.push(redis.stop);
  return redis;
}

async function connect(url, patient = false) {
  const client = await connectRedis(url, { patient });
  cleanups.push(() => client.disconnect());
  return client;
}

const failureOf = (promise) => promise.then(expect.unreachable, (error) => error);
const closed = (client) => new Promise((resolve) => client.once("close", resolve));

/** Connects in a process of its own, which ends only if no handle is left open. */
async function connectInProcess(urls, env = {}) {
  const script = `
    import { connectRedis } from "${new URL("../../src/ledger/redis/connection.ts", import.meta.url)}";
    const tryOne = (url) => connectRedis(url, { patient: true }).then((client) => client.quit(), (error) => error.message);
    console.log(JSON.stringify(await Promise.all(${JSON.stringify(urls)}.map(tryOne))));`;
  const options = { env: { ...process.env, ...env }, timeout: 60_000 };
  const { stdout, stderr } = await run(
    process.execPath,
    ["--import=tsx", "--input-type=module", "-e", script],
    options,
  );
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

describe("URLs", () => {
  test.for([
    ["redis://cache", { node: { host: "cache", port: 6379 }, db: 0, tls: false }],
    ["rediss://me:a%40b@[::1]:7000/3", { node: { host: "::1", port: 7000 }, db: 3, username: "me", password: "a@b" }],
    [`redis://:${PASSWORD}@cache/`, { password: PASSWORD, label: "redis://cache/" }],
    ["unix:///run/my%20redis.sock", { path: "/run/my redis.sock" }],
    ["rediss+cluster://a:1,b", { tls: true, nodes: [{ port: 1 }, { host: "b", port: 6379 }] }],
    ["redis+sentinel://a,b:2/main/4", { master: "main", db: 4, nodes: [{ port: 26379 }, { port: 2 }] }],
  ])("reads %s", ([url, address]) => {
    expect(parseRedisUrl(url)).toMatchObject(address);
  });

  test.for([
    "secret",
    "http://:secret@127.0.0.1",
    "redis://:secret",
    "redis://:secret%@127.0.0.1",
    "redis://:secret@127.0.0.1:70000",
    "redis://:secret@127.0.0.1/first",
    "redis://127.0.0.1?password=secret",
    "redis://:secret@127.0.0.1:1,127.0.0.1:2",
    "redis+cluster://:secret@127.0.0.1/2",
    "redis+sentinel://:secret@127.0.0.1",
  ])("refuses %s without quoting it", (url) => {
    expect(() => parseRedisUrl(url)).toThrow(Refusal);
    expect(() => parseRedisUrl(url)).not.toThrow(/secret/);
  });
});

describe.concurrent("connections", () => {
  test("a first connection that fails says where, hides the password and leaves nothing open", async ({ expect }) => {
    const [down, frozen] = await Promise.all([server(), server()]);
    await down.kill();
    process.kill(frozen.pid, "SIGSTOP");
    const urls = [down.port, frozen.port].flatMap((port) => [
      `redis://:secret@127.0.0.1:${port}`,
      `redis+cluster://:secret@127.0.0.1:${port}`,
      `redis+sentinel://:secret@127.0.0.1:${port}/main`,
    ]);
    for (const message of await connectInProcess(urls)) {
      expect(message).toMatch(/^Cannot reach Redis at redis\S*:\/\/127\.0\.0\.1:\d+/);
      expect(message).not.toContain("secret");
    }
    const error = await failureOf(connect(down.url));
    expect(error).toBeInstanceOf(Unreachable);
    expect(isRedisOutage(error)).toBe(true);
  });

  test("logs in and picks the database, and refuses a URL that does not fit the server", async ({ expect }) => {
    const { url, port } = await server("--requirepass", PASSWORD);
    expect(await (await connect(`${url}/3`)).client("INFO")).toContain(" db=3 ");
    for (const [wrong, message] of [
      [`redis://127.0.0.1:${port}`, /asks for a password/],
      [`redis://:secret@127.0.0.1:${port}`, /refused the user name or password/],
      [`redis+cluster://:secret@127.0.0.1:${port}`, /refused the user name or password/],
      [`${url}/99`, /DB index/],
      [url.replace("redis", "redis+cluster"), /cluster support disabled/],
    ]) {
      const error = await failureOf(connect(wrong));
      expect(error.message).toMatch(message);
      expect(error).toBeInstanceOf(Refusal);
    }
  });

  test("in an outage a patient client waits and an impatient one fails, and both come back", async ({ expect }) => {
    const redis = await server();
    const [patient, impatient] = await Promise.all([connect(redis.url, true), connect(redis.url)]);
    const inFlight = failureOf(impatient.blpop("nothing", 0));
    await Promise.all([closed(patient), closed(impatient), redis.kill()]);
    const waiting = patient.incr("n");
    expect(isRedisOutage(await inFlight)).toBe(true);
    expect(isRedisOutage(await failureOf(impatient.incr("n")))).toBe(true);

    await redis.restart();
    expect(await waiting).toBe(1);
    await expect.poll(() => impatient.get("n")).toBe("1");
    expect(isRedisOutage(await failureOf(impatient.lpush("n", "x")))).toBe(false);
  });

  test("an impatient client gives up on a silent server", async ({ expect }) => {
    const redis = await server();
    const client = await connect(redis.url);
    process.kill(redis.pid, "SIGSTOP");
    expect(isRedisOutage(await failureOf(client.ping()))).toBe(true);
    process.kill(redis.pid, "SIGCONT");
    await expect.poll(() => client.ping()).toBe("PONG");
  });

  test("a write that meets a replica is sent again on a new connection", async ({ expect }) => {
    const [redis, other] = await Promise.all([server(), server()]);
    const client = await connect(redis.url, true);
    await redis.client.replicaof("127.0.0.1", other.port);
    const write = client.eval("return redis.call('INCR', KEYS[1])", 1, "n");
    await closed(client);
    await redis.client.replicaof("NO", "ONE");
    expect(await write).toBe(1);
  });

  test.skipIf(!findTool("openssl"))("TLS trusts only a known authority", async ({ expect }) => {
    const { env } = await tlsRedis(onClose);
    const url = env.REDIS_URL;
    await expect(connect(url)).rejects.toThrow(/self-signed certificate/);
    expect(await connectInProcess([url], env)).toEqual(["OK"]);
  });

  test("a cluster carries BullMQ, through a restart", async ({ expect }) => {
    const [redis] = (await cluster(onClose, 1)).nodes;
    const url = `redis+cluster://${LOGIN}127.0.0.1:${await freePort()},127.0.0.1:${redis.port}`;
    const [connection, impatient] = await Promise.all([connect(url, true), connect(url)]);
    const queue = new Queue("work", { connection, prefix: "{test}" }).on("error", () => {});
    const worker = new Worker("work", async (job) => job.data * 2, { connection, prefix: "{test}" });
    worker.on("error", () => {});
    await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);

    await redis.kill();
    expect(isRedisOutage(await failureOf(impatient.ping()))).toBe(true);
    const added = queue.add("double", 21);
    const completed = new Promise((resolve) => worker.once("completed", (_, result) => resolve(result)));
    await redis.restart();
    await added;
    expect(await completed).toBe(42);
    await Promise.all([worker.close(), queue.close()]);
  });

  test.for(["with", "without"])("follows a failover by a sentinel %s a password", async (name, { expect }) => {
    const { env, master, replica } = await sentinel(onClose, { asksPassword: name === "with" });
    // The first sentinel that it names is down.
    const client = await connect(env.REDIS_URL.replace("@", `@127.0.0.1:${await freePort()},`), true);
    await master.kill();
    await client.set("written", "after the failover");
    expect(await replica.client.get("written")).toBe("after the failover");
  });
});
