import { keys } from "./keys.ts";
import { BATCH, type Ledger } from "./ledger.ts";

/* A decision is stored before the ledger hears of it. These notes find the ones whose sender died in between. */

export async function expectDecision(ledger: Ledger, id: string, by: number): Promise<void> {
  await ledger.redis.zadd(ledger.key(keys.pendingDecisions), by, id);
}

export async function stopExpectingDecision(ledger: Ledger, id: string): Promise<void> {
  await ledger.redis.zrem(ledger.key(keys.pendingDecisions), id);
}

/** The ids of the jobs. */
export function overdueDecisions(ledger: Ledger): Promise<string[]> {
  return ledger.redis.zrangebyscore(ledger.key(keys.pendingDecisions), 0, ledger.now(), "LIMIT", 0, BATCH);
}
