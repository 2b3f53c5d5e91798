import { sha256 } from "../base/hash.ts";
import { type Fault, RETRY_LIMITS } from "./error-classes.ts";
import { type Clock, type Job, moveTo, type Stage } from "./job.ts";

const LONGEST_BACKOFF = 30;
/** Later retries are jittered, so that a job which kills its worker does not take the same others with it each time. */
const CRASHES_BEFORE_BACKOFF = 3;
const LONGEST_POLL_WAIT = 20;
/** A finished task is noticed within this share of the time it took. */
const POLL_GROWTH = 0.12;

/** The job after a failed step: waiting to try it again, or dead once the fault's class has no retries left. */
export function afterFault<J extends Job>(job: J, fault: Fault, stage: Stage, clock: Clock): J {
  const count = (job.retries?.[fault.class] ?? 0) + 1;
  if (count > RETRY_LIMITS[fault.class]) return moveTo(job, "dead", clock.now, { fault, stage });
  const counted = { ...job, retries: { ...job.retries, [fault.class]: count } };
  // Its provider is paused, so it waits in the backlog and holds no seat.
  if (stage === "submit" && pausesSubmits(fault)) return moveTo(counted, "ready", clock.now, { fault });
  const waits = fault.class === "crash" ? count - CRASHES_BEFORE_BACKOFF : count;
  const wait = waits > 0 ? Math.max(backoff(job.id, waits, clock), fault.retryAfterMs ?? 0) : 0;
  return moveTo(counted, "retry_wait", clock.now, { fault, stage, dueAt: clock.now + wait });
}

/** Like `afterFault`, for a step that `retry_wait` cannot stand for. The job keeps its state while it has retries left. */
export function afterFaultInPlace<J extends Job>(job: J, fault: Fault, stage: Stage, clock: Clock): J {
  const count = (job.retries?.[fault.class] ?? 0) + 1;
  // A redrive would undo the ending, so an ended job goes on trying, at the longest wait.
  if (count > RETRY_LIMITS[fault.class] && !job.endedBy)
    return moveTo({ ...job, dependentsStale: undefined }, "dead", clock.now, { fault, stage });
  const retries = { ...job.retries, [fault.class]: count };
  return { ...job, retries, lease: undefined, dueAt: clock.now + backoff(job.id, count, clock) };
}

function pausesSubmits(fault: Fault): boolean {
  return fault.class === "auth" || fault.class === "balance" || fault.class === "storage";
}

/** The jitter comes from the id, so jobs that failed together spread out and a test run can be replayed. */
function backoff(id: string, count: number, clock: Clock): number {
  const jitter = 0.75 + Number.parseInt(sha256(`${id} ${count}`).slice(0, 2), 16) / 512;
  return Math.round(clock.retryMs * Math.min(2 ** (count - 1), LONGEST_BACKOFF) * jitter);
}

export function pollWait(since: number, clock: Clock): number {
  const grown = Math.round((clock.now - since) * POLL_GROWTH);
  return Math.min(Math.max(grown, clock.pollMs), clock.pollMs * LONGEST_POLL_WAIT);
}
