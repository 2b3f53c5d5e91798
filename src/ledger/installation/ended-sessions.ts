import { readEndedSessions, storeEndedSession } from "../../evidence/installation-files.ts";
import type { Storage } from "../../storage/storage.ts";
import { keys } from "../keys.ts";
import type { Ledger } from "../ledger.ts";

/* Console sessions that were signed out of, each as `UNTIL-HASH`. Storage has them too, for a rebuild. */

function note(ledger: Ledger, session: string): Promise<number> {
  return ledger.redis.zadd(ledger.key(keys.endedSessions), Number.parseInt(session, 10), session);
}

export async function endSession(ledger: Ledger, storage: Storage, session: string): Promise<void> {
  await Promise.all([storeEndedSession(storage, session), note(ledger, session)]);
  await restoreEndedSessions(ledger, storage);
}

export async function hasSessionEnded(ledger: Ledger, session: string): Promise<boolean> {
  return (await ledger.redis.zscore(ledger.key(keys.endedSessions), session)) !== null;
}

/** It also forgets those that have run out by themselves. */
export async function restoreEndedSessions(ledger: Ledger, storage: Storage): Promise<void> {
  await ledger.redis.zremrangebyscore(ledger.key(keys.endedSessions), 0, Date.now());
  await Promise.all((await readEndedSessions(storage, Date.now())).map((session) => note(ledger, session)));
}
