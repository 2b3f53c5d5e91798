import { readFileSync } from "node:fs";
import type { RedisClient } from "./redis/connection.ts";

const NAMES = ["read", "commit", "reschedule", "admit", "pace", "epoch", "archived", "probe", "mend"] as const;

export type RunScript = <Reply>(name: (typeof NAMES)[number], ...args: (string | number)[]) => Promise<Reply>;

/** Scripts build their keys from the prefix. Its hash tag puts them all in the slot of the one key they declare. */
export function loadScripts(redis: RedisClient, prefix: string): RunScript {
  for (const name of NAMES) {
    const lua = readFileSync(new URL(`./lua/${name}.lua`, import.meta.url), "utf8");
    redis.defineCommand(`ledger-${name}`, { numberOfKeys: 1, lua });
  }
  return (name, ...args) => Reflect.get(redis, `ledger-${name}`).call(redis, `${prefix}meta`, prefix, ...args);
}
