import { parseStored, toStored } from "../evidence/documents.ts";
import type { Storage } from "../storage/storage.ts";
import { keys } from "./keys.ts";
import type { Ledger } from "./ledger.ts";

/** Pausing this stops every lane. */
export const STORAGE = "storage";

export interface Pause {
  cause: "person" | "auth" | "balance" | "storage";
  message: string;
  since: number;
  by?: string;
}

export async function readPauses(ledger: Ledger): Promise<Record<string, Pause>> {
  const pauses = Object.entries(await ledger.redis.hgetall(ledger.key(keys.pauses)));
  return Object.fromEntries(pauses.map(([target, pause]) => [target, JSON.parse(pause)]));
}

/** A person's pause replaces an automatic one, never the other way round. */
export async function setPause(ledger: Ledger, target: string, pause: Pause): Promise<void> {
  const field = [ledger.key(keys.pauses), target, JSON.stringify(pause)] as const;
  await (pause.cause === "person" ? ledger.redis.hset(...field) : ledger.redis.hsetnx(...field));
}

export async function liftPause(ledger: Ledger, target: string): Promise<void> {
  await ledger.redis.hdel(ledger.key(keys.pauses), target);
}

/** A person's pause is kept in storage too, so that losing Redis does not start the spending again. */
export function storePause(storage: Storage, provider: string, pause: Pause | undefined): Promise<void> {
  return storage.put(`pauses/${provider}.json`, toStored({ pause }));
}

export async function readStoredPause(storage: Storage, provider: string): Promise<Pause | undefined> {
  const bytes = await storage.read(`pauses/${provider}.json`);
  return bytes && parseStored<{ pause?: Pause }>(bytes).pause;
}
