import type { Ledger } from "../ledger.ts";
import { redisInfo } from "./server.ts";

/** A finished job with its indexes, rounded up. */
const BYTES_PER_JOB = 2000;
/** At its limit Redis refuses even the writes that would drain the queues. */
const USABLE_SHARE = 0.8;

/** Why Redis cannot hold `jobs` more jobs, if it cannot. */
export async function memoryProblem(ledger: Ledger, jobs: number): Promise<string | undefined> {
  const info = await redisInfo(ledger);
  const limit = Number(info.maxmemory) || Number(info.total_system_memory) || Number.POSITIVE_INFINITY;
  const [needed, free] = [jobs * BYTES_PER_JOB, limit * USABLE_SHARE - Number(info.used_memory ?? 0)];
  if (jobs <= 0 || needed <= free) return undefined;
  const megabytes = (bytes: number) => `${Math.max(0, Math.ceil(bytes / 2 ** 20))} MB`;
  return `${jobs} more jobs need about ${megabytes(needed)} of Redis memory, and ${megabytes(free)} is free. Raise maxmemory, or import fewer products.`;
}

/** Redis Cloud may not name its policy. That is no reason to refuse it, and `doctor` warns of it. */
export async function evictionProblem(ledger: Ledger): Promise<string | undefined> {
  const policy = (await redisInfo(ledger)).maxmemory_policy;
  if (policy === undefined || policy === "noeviction") return undefined;
  return `Redis has maxmemory-policy ${policy}, so it may drop jobs. Set it to noeviction.`;
}
