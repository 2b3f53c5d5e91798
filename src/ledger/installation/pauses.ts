import type { Pause } from "../../evidence/installation-files.ts";
import type { Job } from "../../lifecycle/job.ts";
import { providerOf } from "../../lifecycle/next-action.ts";
import { keys } from "../keys.ts";
import type { Ledger } from "../ledger.ts";

/** Pausing this stops every lane. */
export const STORAGE = "storage";

/** No probe lifts it, only `resume`. */
export function waitsForPerson(pause: Pause | undefined): boolean {
  return pause?.cause === "person" || pause?.cause === "restore";
}

export async function readPauses(ledger: Ledger): Promise<Record<string, Pause>> {
  const pauses = Object.entries(await ledger.redis.hgetall(ledger.key(keys.pauses)));
  return Object.fromEntries(pauses.map(([target, pause]) => [target, JSON.parse(pause)]));
}

/** A pause that waits for a person replaces one that lifts itself, never the other way round. */
export async function setPause(ledger: Ledger, target: string, pause: Pause): Promise<void> {
  const field = [ledger.key(keys.pauses), target, JSON.stringify(pause)] as const;
  await (waitsForPerson(pause) ? ledger.redis.hset(...field) : ledger.redis.hsetnx(...field));
}

export async function liftPause(ledger: Ledger, target: string): Promise<void> {
  await ledger.redis.hdel(ledger.key(keys.pauses), target);
}

/** What is paused, if that is why the job's request does not leave. */
export function pauseHolding(job: Job, pauses: Record<string, Pause>): string | undefined {
  const targets = job.state === "ready" ? [providerOf(job), STORAGE] : [];
  return targets.find((target) => target && pauses[target]);
}
