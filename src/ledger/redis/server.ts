import { Cluster, Command, type Redis } from "ioredis";
import { keys } from "../keys.ts";
import type { Ledger } from "../ledger.ts";
import { RedisUnreachable } from "./connection.ts";

/** A hosted Redis may leave any field out. */
type Info = Record<string, string | undefined>;

/** The server that holds the ledger. A cluster would send a command that has no key to any of its nodes. */
async function serverOf(ledger: Ledger): Promise<Redis> {
  const { redis } = ledger;
  if (!(redis instanceof Cluster)) return redis;
  const key = ledger.key(keys.meta);
  // A command with a key is redirected after a failover, which corrects the client's map of the slots.
  await redis.exists(key);
  const master = redis.slots[new Command("exists", [key]).getSlot()]?.[0];
  const node = redis.nodes("all").find(({ options }) => `${options.host}:${options.port}` === master);
  if (!node) throw new RedisUnreachable("The Redis cluster has no node for the ledger just now.");
  return node;
}

async function infoFrom(server: Redis, section: string): Promise<Info> {
  return Object.fromEntries((await server.info(section)).split("\r\n").map((line) => line.split(":")));
}

/** INFO answers where CONFIG is switched off, as it is on most hosted Redis. Redis Cloud refuses it in a script. */
export async function redisInfo(ledger: Ledger, section = "default"): Promise<Info> {
  return infoFrom(await serverOf(ledger), section);
}

/** Changes when Redis restarts or another server takes its place. */
export async function runIdOf(ledger: Ledger): Promise<string> {
  return (await redisInfo(ledger, "server")).run_id ?? "";
}

/** `always`, `everysec`, `no`, `off` without an append-only file, or undefined where Redis does not say. */
export async function syncSetting(ledger: Ledger): Promise<unknown> {
  const server = await serverOf(ledger);
  const { aof_enabled: isEnabled } = await infoFrom(server, "persistence");
  if (isEnabled !== "1") return isEnabled && "off";
  return Object.values((await server.config("GET", "appendfsync").catch(() => undefined)) ?? {}).at(-1);
}

/** Whether server `runId`, new to the ledger, has every write that the last one acknowledged. A promoted replica may not. */
export async function restartLostNothing(ledger: Ledger, runId: string): Promise<boolean> {
  if ((await syncSetting(ledger)) !== "always") return false;
  // Read last, to show that the server has not been replaced again since `runId` was read.
  const { run_id: stillRunning, master_replid2: formerMaster = "" } = await redisInfo(ledger);
  return stillRunning === runId && /^0+$/.test(formerMaster);
}
