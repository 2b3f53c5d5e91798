import { keys } from "../keys.ts";
import type { Ledger } from "../ledger.ts";

export interface WorkerPresence {
  name: string;
  queues: string[];
  /** How many videos it renders at once. */
  renders: number;
  /** The providers that it has no key for. */
  lacksKeys?: string[];
}

export async function announceWorker(ledger: Ledger, worker: WorkerPresence, forMs: number): Promise<void> {
  const key = ledger.key(keys.workers);
  await ledger.redis.zadd(key, ledger.now() + forMs, JSON.stringify(worker));
  await ledger.redis.zremrangebyscore(key, 0, ledger.now());
}

export async function retireWorker(ledger: Ledger, worker: WorkerPresence): Promise<void> {
  await ledger.redis.zrem(ledger.key(keys.workers), JSON.stringify(worker));
}

export async function liveWorkers(ledger: Ledger): Promise<WorkerPresence[]> {
  return (await ledger.redis.zrangebyscore(ledger.key(keys.workers), ledger.now(), "+inf")).map((worker) =>
    JSON.parse(worker),
  );
}

export async function countLeaseExpiry(ledger: Ledger): Promise<void> {
  await ledger.redis.hincrby(ledger.key(keys.counters), "lease_expiries", 1);
}

/** Takes a lock that runs out by itself: true for one caller in each `everyMs`, over all processes. */
export async function tryLock(ledger: Ledger, name: string, everyMs: number): Promise<boolean> {
  return (await ledger.redis.set(ledger.key(keys.lock(name)), "", "PX", Math.ceil(everyMs), "NX")) === "OK";
}
