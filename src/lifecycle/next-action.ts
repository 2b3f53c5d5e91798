import { isPaid, type Job, type PaidJob, type Send, type Stage } from "./job.ts";
import { KINDS, type Kind } from "./kinds.ts";
import { collectedSend, costsNothing, lastSend, nextRoute } from "./sends.ts";

export type Step = Stage | "reconcile" | "reclaim" | "update_dependents";

export interface NextAction {
  step: Step;
  /** The queue whose worker takes it. */
  queue: Stage;
  /** Zero when it is due. */
  waitMs: number;
}

/** The lane of videos that are drawn here. */
export const RENDER_LANE = "render";

/** A provider has a lane for each kind, so that slow clips hold up no text. The clips' lane has no suffix. */
export function laneAt(provider: string, kind: Kind): string {
  return KINDS[kind].isFootage ? provider : `${provider}.${kind}`;
}

/**
 * What a worker should do with the job, and when; undefined when none can do anything.
 * `dueAt` is the due index's, which knows of renewed leases and of admission from a backlog.
 */
export function nextAction(job: Job, { dueAt }: { dueAt: number | undefined }, now: number): NextAction | undefined {
  if (dueAt === undefined) return undefined;
  const waitMs = Math.max(0, dueAt - now);
  if (job.state === "submitting") return { step: "reconcile", queue: "poll", waitMs };
  const stage = stageOf(job);
  if (job.lease && stage) return { step: "reclaim", queue: stage, waitMs };
  if (job.dependentsStale) return { step: "update_dependents", queue: "review", waitMs };
  return stage && { step: stage, queue: stage, waitMs };
}

export function stageOf(job: Job): Stage | undefined {
  switch (job.state) {
    case "ready":
    case "leased":
      return job.purchase ? "submit" : "render";
    case "accepted":
      return "poll";
    case "downloading":
      return "download";
    case "review":
      return job.awaitsApproval ? undefined : "review";
    case "retry_wait":
      return job.stage;
    default:
      return undefined;
  }
}

/** When the job needs a worker. A ready one has no time until its lane admits it. */
export function dueAtOf(job: Job): number | undefined {
  if (job.state === "ready") return undefined;
  return job.dueAt ?? (job.dependentsStale ? job.since : undefined);
}

/** The lane in which the job waits for a seat or holds one. An unknown submit holds none. */
export function laneOf(job: Job): string | undefined {
  if (!isPaid(job)) return stageOf(job) === "render" ? RENDER_LANE : undefined;
  const provider = activeProviderOf(job);
  return provider && laneAt(provider, job.kind);
}

function activeProviderOf(job: PaidJob): string | undefined {
  const stage = stageOf(job);
  if (stage === "submit") return nextRoute(job).provider;
  if (stage === "poll") return collectedSend(job)?.provider;
  const send = lastSend(job);
  return job.state === "submitting" && send?.outcome === "pending" ? send.provider : undefined;
}

/** Whether a ready job stays where it is in its backlog, or in its seat. Otherwise it queues again. */
export function keepsItsTurn(before: Job, after: Job): boolean {
  const isSame = before.catalog === after.catalog && before.since === after.since && laneOf(before) === laneOf(after);
  return isSame && before.state === "ready" && after.state === "ready";
}

/** The provider that a paid job's next call goes to. */
export function providerOf(job: Job): string | undefined {
  return isPaid(job) ? (activeProviderOf(job) ?? collectedSend(job)?.provider) : undefined;
}

/** The job's send that is yet to show its route's real price. One that waits for a working key shows nothing soon. */
export function openTrialOf(job: Job): Send | undefined {
  const send = job.state === "submitting" ? lastSend(job) : stageOf(job) === "poll" ? collectedSend(job) : undefined;
  return send?.trial && !send.cost && job.fault?.class !== "auth" ? send : undefined;
}

/** The job's trial that may have been charged and has shown no price: one that is open, or that has stalled. */
export function unpricedTrialOf(job: Job): Send | undefined {
  const send = collectedSend(job) ?? lastSend(job);
  const isAtProvider = job.state === "submitting" || stageOf(job) === "poll" || job.stage === "poll";
  const isUnpriced = send?.trial && !send.cost && !costsNothing(send) && !job.output;
  return isUnpriced && (isAtProvider || job.state === "needs_attention") ? send : undefined;
}
