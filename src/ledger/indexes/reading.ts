import { keys } from "../keys.ts";
import { BATCH, type Ledger } from "../ledger.ts";

/* Reads of the indexes and counters that commits keep. Each takes a name from `keys`. */

export function sizeOf(ledger: Ledger, index: string): Promise<number> {
  return ledger.redis.zcard(ledger.key(index));
}

/** Up to `count` members of an index of job ids, after `cursor`. */
export function pageOf(ledger: Ledger, index: string, cursor: string | undefined, count: number): Promise<string[]> {
  return ledger.redis.zrangebylex(ledger.key(index), cursor ? `(${cursor}` : "-", "+", "LIMIT", 0, count);
}

/** By their places in the index. `end` is included. */
export function rangeOf(ledger: Ledger, index: string, start: number, end: number): Promise<string[]> {
  return ledger.redis.zrange(ledger.key(index), String(start), String(end));
}

/** The batch of ids that has waited longest, in an index by time. */
export function oldestIn(ledger: Ledger, index: string): Promise<string[]> {
  return rangeOf(ledger, index, 0, BATCH - 1);
}

/** A batch of the ids that have waited since `time` or longer, in an index by time. */
export function waitingSince(ledger: Ledger, index: string, time: number, offset: number): Promise<string[]> {
  return ledger.redis.zrangebyscore(ledger.key(index), "-inf", time, "LIMIT", offset, BATCH);
}

/** Infinity when the index is empty. */
export async function earliestTimeIn(ledger: Ledger, index: string): Promise<number> {
  const [, score] = await ledger.redis.zrange(ledger.key(index), "0", "0", "WITHSCORES");
  return Number(score ?? Number.POSITIVE_INFINITY);
}

/** Those of `ids` that the index has. */
export async function membersAmong(ledger: Ledger, index: string, ids: string[]): Promise<string[]> {
  const scores = ids.length > 0 ? await ledger.redis.zmscore(ledger.key(index), ...ids) : [];
  return ids.filter((_, place) => scores[place] !== null);
}

/** A batch of the records that are due by `now`, newest first. */
export function dueBy(ledger: Ledger, now: number, offset: number): Promise<string[]> {
  return ledger.redis.zrevrangebyscore(ledger.key(keys.due), now, "-inf", "LIMIT", offset, BATCH);
}

export function seatsInUse(ledger: Ledger, lane: string): Promise<number> {
  return ledger.redis.scard(ledger.key(keys.seats(lane)));
}

export function seatHolders(ledger: Ledger, lane: string): Promise<string[]> {
  return ledger.redis.smembers(ledger.key(keys.seats(lane)));
}

/** The lane's backlogs that may have jobs, as index names. */
export async function backlogsOf(ledger: Ledger, lane: string): Promise<string[]> {
  return (await ledger.redis.zrange(ledger.key(keys.turns(lane)), "0", "-1")).map((id) => keys.backlog(lane, id));
}

/** The hash's fields that are not zero. */
export async function readCounters(ledger: Ledger, key: string): Promise<Record<string, number>> {
  const fields = Object.entries(await ledger.redis.hgetall(ledger.key(key)));
  return Object.fromEntries(fields.map(([field, count]) => [field, Number(count)]).filter(([, count]) => count !== 0));
}

/** Only for a rebuild, while nobody else writes. */
export async function setCounters(ledger: Ledger, counts: [key: string, field: string, amount: number][]) {
  await Promise.all(counts.map(([key, field, amount]) => ledger.redis.hset(ledger.key(key), field, amount)));
}

export async function lastEntryId(ledger: Ledger): Promise<string | undefined> {
  return (await ledger.redis.xrevrange(ledger.key(keys.stream), "+", "-", "COUNT", 1))[0]?.[0];
}
