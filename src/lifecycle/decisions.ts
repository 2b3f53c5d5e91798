import { type Clock, type Job, moveTo, type Source } from "./job.ts";
import { resume, tellVideos } from "./resume.ts";
import { currentSends, lastSend, neverCharged, patchSend, sendNumbered, withSends } from "./sends.ts";

export const ACTIONS = ["approve", "reject", "regenerate", "redrive", "resubmit", "attach", "cancel"] as const;
export type Action = (typeof ACTIONS)[number];

/** It names what the decider saw, so that applying it late, or again after a rebuild, cannot hit something newer. */
export interface Decision {
  number: number;
  action: Action;
  by: string;
  at: number;
  note?: string;
  generation: number;
  send?: number;
  task?: string;
  asset?: string;
  source?: Source;
  /** It allows another purchase after `send`. A redrive that only polls again does not, whatever the task comes to. */
  authorises?: true;
  /** The job was complete. */
  wasComplete?: true;
}

export function decisionAbout(job: Job, choice: Pick<Decision, "action" | "by" | "at" | "note" | "task">): Decision {
  const send = job.kind === "clip" ? lastSend(job) : undefined;
  const isOver = send?.outcome === "failed" || send?.outcome === "refused";
  return {
    ...choice,
    number: (job.decisions ?? 0) + 1,
    generation: job.generation,
    send: send?.number,
    asset: job.asset?.sha256,
    source: job.kind === "video" ? job.source : undefined,
    authorises: choice.action === "resubmit" || (choice.action === "redrive" && isOver) || undefined,
    wasComplete: job.state === "complete" || undefined,
  };
}

export function hasUnknownSend(job: Job): boolean {
  if (job.kind !== "clip" || !["submitting", "needs_attention"].includes(job.state) || job.asset) return false;
  return lastSend(job)?.outcome === "unknown";
}

/** What a person may do to the job now. */
export function choicesFor(job: Job): Action[] {
  if (hasUnknownSend(job)) return ["attach", "resubmit", "cancel"];
  switch (job.state) {
    case "review":
      return job.awaitsApproval ? ["approve", "reject", "regenerate"] : [];
    case "needs_attention":
      return ["approve", "reject", "regenerate", "cancel"];
    case "complete":
      return ["reject", "regenerate"];
    case "dead":
      return ["redrive", "regenerate", "cancel"];
    case "held":
    case "ready":
      return ["cancel"];
    case "rejected":
    case "cancelled":
      return job.endedBy === "person" ? ["regenerate"] : [];
    default:
      return [];
  }
}

/** The job that a decision about this one is really about. New footage, and a wait for footage, are the clip's. */
export function targetOf(job: Job, action: Action): string {
  if (job.kind === "clip" || !job.clip) return job.id;
  const isStoppedByItself =
    ["dead", "needs_attention"].includes(job.state) || (job.state === "cancelled" && job.endedBy === "person");
  return job.state === "held" || (action === "regenerate" && !isStoppedByItself) ? job.clip : job.id;
}

export function applyDecision(before: Job, decision: Decision, clock: Clock): Job {
  const job = { ...before, decisions: decision.number };
  if (decision.generation !== job.generation) return job;
  switch (decision.action) {
    case "approve":
      if (!job.asset || job.asset.sha256 !== decision.asset || job.state === "complete") return job;
      return tellVideos(moveTo(job, "complete", clock.now));
    case "reject":
      return end(job, "rejected", decision, clock);
    case "cancel":
      return end(job, "cancelled", decision, clock);
    case "regenerate": {
      const fresh = { ...job, generation: job.generation + 1, asset: undefined };
      if (fresh.kind === "video") return resume(fresh, clock);
      const earlier = job.asset ? decision.wasComplete && job.asset : fresh.earlier;
      return tellVideos(resume({ ...fresh, route: undefined, earlier }, clock));
    }
    case "redrive": {
      const allowed = authorise(job, decision);
      return job.state === "dead" ? resume(allowed, clock) : allowed;
    }
    case "resubmit": {
      const allowed = authorise(job, decision);
      const stillWaits = job.kind === "clip" && hasUnknownSend(job) && lastSend(job)?.number === decision.send;
      return stillWaits ? resume(allowed, clock) : allowed;
    }
    case "attach": {
      if (job.kind !== "clip") return job;
      const send = sendNumbered(job, decision.send);
      return send
        ? withSends(job, [{ ...send, outcome: "accepted", task: decision.task, fault: undefined }], clock)
        : job;
    }
  }
}

function authorise(job: Job, { authorises, send }: Decision): Job {
  return job.kind === "clip" && authorises && send ? patchSend(job, send, { authorised: true }) : job;
}

function end(job: Job, state: "rejected" | "cancelled", decision: Decision, clock: Clock): Job {
  if (job.kind === "video") {
    if ((job.source?.generation ?? 0) > (decision.source?.generation ?? 0) && state === "rejected") return job;
    return moveTo({ ...job, source: decision.source }, state, clock.now, { endedBy: "person" });
  }
  // The decision lost a race with a submit, and what is paid for is collected.
  const boughtSince = currentSends(job).some((send) => send.number > (decision.send ?? 0) && !neverCharged(send));
  if (boughtSince) return job;
  if (job.earlier && !job.asset)
    return tellVideos(moveTo({ ...job, asset: job.earlier, earlier: undefined }, "complete", clock.now));
  return tellVideos(moveTo(job, state, clock.now, { endedBy: "person" }));
}
