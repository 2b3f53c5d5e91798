import { VERSION } from "../base/version.ts";
import { countLeaseExpiry } from "../ledger/installation/presence.ts";
import { newToken, type Stored, type Why } from "../ledger/ledger.ts";
import type { ErrorClass } from "../lifecycle/error-classes.ts";
import { isPaid, type Job, moveTo, type Stage } from "../lifecycle/job.ts";
import { stageOf } from "../lifecycle/next-action.ts";
import { afterRefusal } from "../lifecycle/resume.ts";
import { afterFault } from "../lifecycle/retry.ts";
import { collectedSend, nextRoute } from "../lifecycle/sends.ts";
import { advance, commit, type Move } from "./advance.ts";
import { type Context, clockOf } from "./context.ts";
import { faultOf, pauseFor } from "./faults.ts";

export interface Lease<J extends Job> {
  /** The job as it was leased. */
  stored: Stored<J>;
  /** Aborts when the lease is lost or the process is stopping. */
  signal: AbortSignal;
  /** Whether another worker may have the job by now, as after a freeze. */
  isLapsed(): boolean;
  /** Like `advance`, and refused once the lease is gone. */
  advance(why: Why, move: Move<J>): Promise<Stored<J> | undefined>;
}

const UNCLASSIFIED: Partial<Record<Stage, ErrorClass>> = { download: "download", render: "render" };

/** Runs `work` while holding the job, renewing the lease. A fault that `work` throws is recorded and retried by its class. */
export async function withLease<J extends Job>(
  context: Context,
  due: Stored<J>,
  work: (lease: Lease<J>) => Promise<unknown>,
): Promise<void> {
  const { ledger, settings, worker, stopping } = context;
  const stage = stageOf(due.record) as Stage;
  const token = newToken();
  const startsAttempt = stage !== "download";
  const number = due.record.attempts + (startsAttempt ? 1 : 0);
  const now = ledger.now();
  const to = moveTo({ ...due.record, attempts: number }, startsAttempt ? "leased" : "downloading", now, {
    lease: { token, worker },
    dueAt: now + settings.leaseMs,
  });
  const attempt = startsAttempt ? { number, generation: to.generation, worker, software: VERSION } : undefined;
  let renewedAt = performance.now();
  const written = await commit(context, [{ from: due, to, event: "leased", attempt }]);
  // Whoever changed the job has woken it again, if it is still due.
  if (typeof written === "string") return;

  const stored = written[0] as Stored<J>;
  const lost = new AbortController();
  const abort = () => lost.abort();
  stopping.addEventListener("abort", abort);
  const renewal = setInterval(async () => {
    const askedAt = performance.now();
    const dueAt = await ledger.reschedule(to.id, token, settings.leaseMs).catch(() => undefined);
    renewedAt = dueAt ? askedAt : Number.NEGATIVE_INFINITY;
    if (!dueAt) abort();
  }, settings.leaseMs / 3);
  const lease: Lease<J> = {
    stored,
    signal: lost.signal,
    isLapsed: () => performance.now() - renewedAt > settings.leaseMs,
    advance: (why, move) =>
      advance(context, stored, why, (job, clock) => (job.lease?.token === token ? move(job, clock) : undefined)),
  };

  try {
    await work(lease);
  } catch (error) {
    await giveUp(context, lease, stage, error);
  } finally {
    clearInterval(renewal);
    stopping.removeEventListener("abort", abort);
  }
}

async function giveUp<J extends Job>(context: Context, lease: Lease<J>, stage: Stage, error: unknown): Promise<void> {
  const fault = faultOf(error, UNCLASSIFIED[stage]);
  const { record: job } = lease.stored;
  const attempt = { number: job.attempts, fault };
  // Once a request may have left, only its evidence moves the job.
  const unlessSent =
    (move: Move<J>): Move<J> =>
    (now, clock) =>
      now.state === "submitting" ? undefined : move(now, clock);
  if (lease.signal.aborted) {
    await lease.advance(
      { event: "interrupted" },
      unlessSent((now, clock) => moveTo(now, "retry_wait", clock.now, { stage, dueAt: clock.now })),
    );
    return;
  }
  await pauseFor(context, fault, stage === "submit" && isPaid(job) ? nextRoute(job) : collectedSend(job));
  await lease.advance(
    { event: "failed", attempt },
    unlessSent((now, clock) =>
      isPaid(now) && stage === "submit" ? afterRefusal(now, fault, clock) : afterFault(now, fault, stage, clock),
    ),
  );
}

/** Takes back a job whose worker stopped renewing its lease. */
export async function reclaim(context: Context, expired: Stored): Promise<void> {
  const { record: job } = expired;
  const fault = { class: "crash", message: `The lease of ${job.lease?.worker} ran out.` } as const;
  const to = afterFault(job, fault, stageOf(job) as Stage, clockOf(context));
  const written = await commit(context, [
    { from: expired, to, event: "lease_expired", attempt: { number: job.attempts, fault } },
  ]);
  if (written !== "conflict") await countLeaseExpiry(context.ledger);
}
