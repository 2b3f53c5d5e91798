import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { useEmbeddedRedis } from "../../cli/redis/embedded.ts";
import { Refusal, Unreachable } from "../../src/base/errors.ts";
import { connectRedis } from "../../src/ledger/redis/connection.ts";
import { findTool, requireTool } from "../support/tools.ts";

let scratch: string;
let dataDir: string;

beforeEach(() => {
  scratch = mkdtempSync(join(tmpdir(), "rq-embedded-"));
  dataDir = join(scratch, "data");
  vi.stubEnv("PATH", process.env.PATH + delimiter + dirname(requireTool("redis-server")));
});

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  rmSync(scratch, { recursive: true, force: true });
});

async function ask(url, ...command) {
  const client = await connectRedis(url, { patient: false });
  return client.call(...command).finally(() => client.disconnect());
}

async function serverPid(url) {
  return Number(/process_id:(\d+)/.exec(await ask(url, "INFO", "server"))[1]);
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function startCommand() {
  const script = join(import.meta.dirname, "embedded-redis-user.ts");
  const child = spawn(process.execPath, ["--import", "tsx", script, dataDir], {
    stdio: ["pipe", "pipe", "inherit"],
    detached: true,
  });
  onTestFinished(() => child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value;
  return {
    url: await nextLine(),
    pid: child.pid,
    nextLine,
    finish: () => child.stdin.end() && exited,
    kill: () => child.kill("SIGKILL") && exited,
  };
}

test("is private and durable, stops on release, and has its data at the next start", async () => {
  const redis = await useEmbeddedRedis(dataDir);
  const setting = async (name) => Object.values(await ask(redis.url, "CONFIG", "GET", name)).at(-1);
  expect(await Promise.all(["port", "appendonly", "appendfsync", "maxmemory-policy"].map(setting))).toEqual([
    "0",
    "yes",
    "always",
    "noeviction",
  ]);
  expect(statSync(join(dataDir, "redis")).mode & 0o777).toBe(0o700);
  expect(statSync(join(dataDir, "redis/redis.sock")).mode & 0o777).toBe(0o600);

  await ask(redis.url, "SET", "kept", "yes");
  await Promise.all([redis.release(), redis.release()]);
  await expect(ask(redis.url, "PING")).rejects.toThrow(Unreachable);

  const again = await useEmbeddedRedis(dataDir);
  expect(await ask(again.url, "GET", "kept")).toBe("yes");
  await again.release();
});

test("commands that start together share one server, which stays until the last has left", async () => {
  const [first, ...others] = await Promise.all([startCommand(), startCommand(), startCommand()]);
  const pids = await Promise.all([first, ...others].map((command) => serverPid(command.url)));
  expect(new Set(pids).size).toBe(1);

  expect(await first.finish()).toEqual([0, null]);
  expect(await serverPid(first.url)).toBe(pids[0]);
  await Promise.all(others.map((command) => command.finish()));
  await expect(ask(first.url, "PING")).rejects.toThrow(Unreachable);
  await expect.poll(() => isAlive(pids[0])).toBe(false);
});

describe.for(["linux", "darwin"])("with the locks of %s", (platform) => {
  test.skipIf(!findTool(platform === "linux" ? "flock" : "perl"))(
    "users come and go, and no write is lost",
    async () => {
      vi.stubGlobal("process", Object.create(process, { platform: { value: platform } }));
      let url = "";
      const visitor = async () => {
        for (let visit = 0; visit < 6; visit++) {
          const redis = await useEmbeddedRedis(dataDir);
          url = redis.url;
          await ask(url, "INCR", "visits");
          await redis.release();
        }
      };
      await Promise.all([visitor(), visitor(), visitor()]);
      await expect(ask(url, "PING")).rejects.toThrow(Unreachable);

      const redis = await useEmbeddedRedis(dataDir);
      expect(await ask(url, "GET", "visits")).toBe("18");
      await redis.release();
    },
  );
});

test("one who arrives as the last user leaves gets a server that stays", async () => {
  let current = await useEmbeddedRedis(dataDir);
  for (let delay = 0; delay < 16; delay += 2) {
    const arriving = new Promise((resolve) => setTimeout(resolve, delay)).then(() => useEmbeddedRedis(dataDir));
    [current] = await Promise.all([arriving, current.release()]);
    expect(await ask(current.url, "INCR", "arrivals")).toBe(delay / 2 + 1);
  }
  await current.release();
});

test("outlasts Ctrl-C, but not its last user's SIGKILL", async () => {
  const command = await startCommand();
  const pid = await serverPid(command.url);
  process.kill(-command.pid, "SIGINT");
  expect(await command.nextLine()).toBe("interrupted");
  await ask(command.url, "SET", "finished", "yes");
  expect(await serverPid(command.url)).toBe(pid);

  await command.kill();
  await expect.poll(() => isAlive(pid)).toBe(false);
  const redis = await useEmbeddedRedis(dataDir);
  expect(await ask(redis.url, "GET", "finished")).toBe("yes");
  await redis.release();
});

test("is restarted under its users when it is killed, even in the middle of a write", async () => {
  const users = await Promise.all([useEmbeddedRedis(dataDir), useEmbeddedRedis(dataDir)]);
  const { url } = users[0];
  const client = await connectRedis(url, { patient: true });
  await client.set("before", "the kill");
  const pid = await serverPid(url);

  appendFileSync(join(dataDir, "redis/appendonlydir/appendonly.aof.1.incr.aof"), "*3\r\n$3\r\nSET\r\n$4\r\nha");
  process.kill(pid, "SIGKILL");
  expect(await client.get("before")).toBe("the kill");
  expect(await serverPid(url)).not.toBe(pid);

  client.disconnect();
  await Promise.all(users.map((user) => user.release()));
  await expect(ask(url, "PING")).rejects.toThrow(Unreachable);
});

test("waits until a slow load is done", async () => {
  const first = await useEmbeddedRedis(dataDir);
  await ask(first.url, "EVAL", "for i = 1, 2100 do redis.call('INCR', 'n') end", 0);
  await first.release();

  const slow = `#!/bin/sh\nexec '${requireTool("redis-server")}' "$@" --key-load-delay 100\n`;
  writeFileSync(join(scratch, "redis-server"), slow, { mode: 0o755 });
  vi.stubEnv("PATH", scratch + delimiter + process.env.PATH);
  const second = await useEmbeddedRedis(dataDir);
  expect(await ask(second.url, "INFO", "errorstats")).toContain("errorstat_LOADING");
  expect(await ask(second.url, "GET", "n")).toBe("2100");
  await second.release();
});

test.for([
  ["too deep for a socket's path", "deep/".repeat(40)],
  ["with odd characters", "50% #1? $x 'ü'"],
])("works in a data folder %s", async ([, name]) => {
  const users = await Promise.all([useEmbeddedRedis(join(scratch, name)), useEmbeddedRedis(join(scratch, name))]);
  expect(await serverPid(users[0].url)).toBe(await serverPid(users[1].url));
  await Promise.all(users.map((user) => user.release()));
  expect(existsSync(join(scratch, name, "redis/appendonlydir"))).toBe(true);
});

test("stops when its data folder was deleted under it", async () => {
  const redis = await useEmbeddedRedis(dataDir);
  const pid = await serverPid(redis.url);
  rmSync(dataDir, { recursive: true });
  await redis.release();
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test("says what to type when redis-server is missing", async () => {
  const locker = process.platform === "linux" ? "flock" : "perl";
  symlinkSync(requireTool(locker), join(scratch, locker));
  vi.stubEnv("PATH", scratch);
  const error = await useEmbeddedRedis(dataDir).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Refusal);
  expect(error.message).toMatch(/install redis.*REDIS_URL/);
});

test("quotes the server when its files are damaged", async () => {
  mkdirSync(join(dataDir, "redis/appendonlydir"), { recursive: true });
  writeFileSync(join(dataDir, "redis/appendonlydir/appendonly.aof.manifest"), "nonsense\n");
  await expect(useEmbeddedRedis(dataDir)).rejects.toThrow(/stopped as it started.*redis\.log.*manifest/);
});
