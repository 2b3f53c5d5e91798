import { type Fault, RETRY_LIMITS } from "./error-classes.ts";
import { type Clock, endByPerson, isPaid, type Job, moveTo, type PaidJob, patchPurchase, type Send } from "./job.ts";
import { afterFault } from "./retry.ts";
import { collectedSend, costsNothing, currentSends, lastSend, mergeSends } from "./sends.ts";

/** Sets a stopped job going again from the last step that was paid for. */
export function resume(stopped: Job, clock: Clock): Job {
  const job = { ...stopped, retries: undefined };
  if (job.output) return moveTo(job, "review", clock.now, { dueAt: clock.now });
  return isPaid(job) ? resumeFromSends(job, clock) : releaseHold(job, clock);
}

/** A job with inputs goes on waiting until it has their outputs. */
export function releaseHold<J extends Job>(job: J, clock: Clock): J {
  if (job.inputs && !job.sources) return moveTo(job, "held", clock.now, { hold: "input" });
  return moveTo(job, "ready", clock.now);
}

/** Records what has been learned of some sends, and moves the job if that changes what it should do. */
export function withSends(before: PaidJob, reports: Send[], clock: Clock): PaidJob {
  const job = mergeSends(before, reports);
  if (job === before || job.output || job.endedBy === "person") return job;
  if (collectedSend(job)?.outcome === "accepted") return job;
  const last = lastSend(job);
  // A request is on its way: its own outcome moves the job.
  if (last?.outcome === "pending") return job;
  const previous = lastSend(before);
  const lastChanged = last?.nonce !== previous?.nonce || last?.outcome !== previous?.outcome;
  const hasTask = currentSends(job).some((send) => send.outcome === "accepted");
  const lostTask = collectedSend(before)?.outcome === "accepted";
  const hasNews = hasTask || lostTask || (lastChanged && last?.generation === job.generation);
  return hasNews ? resumeFromSends(job, clock) : job;
}

/** Where a job with no stored output goes, given its sends alone. */
export function resumeFromSends(before: PaidJob, clock: Clock): PaidJob {
  const sends = currentSends(before);
  const task = sends.findLast((send) => send.outcome === "accepted");
  if (task) {
    const { number, sources, carriesResult } = task;
    const collecting = patchPurchase({ ...before, sources, retries: undefined }, { collecting: number });
    return moveTo(collecting, "accepted", clock.now, { dueAt: clock.now + (carriesResult ? 0 : clock.pollMs) });
  }
  const last = sends.at(-1);
  const job = patchPurchase({ ...before, sources: last?.sources ?? before.sources }, { collecting: undefined });
  const isNoneOpen = !last || last.authorised || costsNothing(last);
  if (job.purchase.cancelWanted && isNoneOpen) return endByPerson(job, "cancelled", clock.now);
  if (!last) return releaseHold(job, clock);
  const onRoute = patchPurchase(job, { route: last.route });
  if (last.outcome === "void" || last.authorised) {
    const startsOver = last.outcome === "failed" || last.outcome === "refused";
    return moveTo(startsOver ? patchPurchase(job, { route: undefined }) : onRoute, "ready", clock.now);
  }
  if (last.outcome === "pending" || last.outcome === "unknown") {
    return moveTo(job, "submitting", clock.now, { fault: last.fault, dueAt: clock.now + clock.pollMs });
  }
  const fault = last.fault as Fault;
  if (last.outcome === "refused") return afterRefusal(onRoute, fault, clock);
  // A failure that may have been charged is this generation's one charge, so only a person may try again.
  const fallback = last.refunded ? fallBack(onRoute, fault, clock) : undefined;
  return fallback ?? moveTo(job, "dead", clock.now, { fault, stage: "poll" });
}

/** After a submit that cannot have been charged: try again, take the next route, or die. */
export function afterRefusal(job: PaidJob, fault: Fault, clock: Clock): PaidJob {
  const next = afterFault(job, fault, "submit", clock);
  // Only a lease comes with a seat, so without one the job queues for its lane again.
  if (next.state === "retry_wait" && !job.lease) return moveTo(next, "ready", clock.now, { fault });
  const isProvidersDoing =
    fault.class === "network" || (RETRY_LIMITS[fault.class] === 0 && fault.class !== "file_missing");
  return (next.state === "dead" && isProvidersDoing && fallBack(job, fault, clock)) || next;
}

function fallBack(job: PaidJob, fault: Fault, clock: Clock): PaidJob | undefined {
  const route = (job.purchase.route ?? 0) + 1;
  if (route >= job.purchase.routes.length) return undefined;
  return moveTo(patchPurchase({ ...job, retries: undefined }, { route }), "ready", clock.now, { fault });
}
