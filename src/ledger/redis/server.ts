import type { Ledger } from "../ledger.ts";

/** INFO answers where CONFIG is switched off, as it is on most hosted Redis. */
export async function redisInfo(ledger: Ledger, section = "default"): Promise<Record<string, string>> {
  const lines = (await ledger.run<string>("info", section)).split("\r\n");
  return Object.fromEntries(lines.map((line) => line.split(":")));
}

/** `always`, `everysec`, `no`, `off` without an append-only file, or undefined where Redis does not say. */
export async function syncSetting(ledger: Ledger): Promise<unknown> {
  if ((await redisInfo(ledger, "persistence")).aof_enabled !== "1") return "off";
  return Object.values((await ledger.redis.config("GET", "appendfsync").catch(() => undefined)) ?? {}).at(-1);
}

/** Whether this server, new to the ledger, has every write that the last one acknowledged. A promoted replica may not. */
export async function restartLostNothing(ledger: Ledger): Promise<boolean> {
  const wasPromoted = /[^0]/.test((await redisInfo(ledger, "replication")).master_replid2 ?? "");
  return !wasPromoted && (await syncSetting(ledger)) === "always";
}
