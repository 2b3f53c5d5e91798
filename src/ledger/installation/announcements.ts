import type { State } from "../../lifecycle/states.ts";
import { keys } from "../keys.ts";
import type { Ledger } from "../ledger.ts";

/* What webhooks have told of, and what they have yet to. */

export async function hasUnannouncedJobs(ledger: Ledger, state: State): Promise<boolean> {
  return (await ledger.redis.exists(ledger.key(keys.unannounced(state)))) > 0;
}

export async function unannouncedJobs(ledger: Ledger, state: State): Promise<string[]> {
  return (await ledger.redis.smembers(ledger.key(keys.unannounced(state)))).sort();
}

export async function markJobsAnnounced(ledger: Ledger, state: State, ids: string[]): Promise<void> {
  await ledger.redis.srem(ledger.key(keys.unannounced(state)), ids);
}

/** A live import or a paused provider → the id of the last message about it. */
export function lastMessages(ledger: Ledger): Promise<Record<string, string>> {
  return ledger.redis.hgetall(ledger.key(keys.announced));
}

export async function noteMessage(ledger: Ledger, subject: string, id: string): Promise<void> {
  await ledger.redis.hset(ledger.key(keys.announced), subject, id);
}

export async function forgetMessages(ledger: Ledger, subjects: string[]): Promise<void> {
  if (subjects.length > 0) await ledger.redis.hdel(ledger.key(keys.announced), ...subjects);
}
