import {
  type Action,
  type Clock,
  complete,
  type Decision,
  endByPerson,
  isPaid,
  type Job,
  markDependentsStale,
  moveTo,
  patchPurchase,
  revisionOf,
  type Send,
} from "../job.ts";
import { KINDS } from "../kinds.ts";
import { resume, resumeFromSends, withSends } from "../resume.ts";
import { costsNothing, currentSends, isUnconfirmed, lastSend, patchSend, sendNumbered, sendsOf } from "../sends.ts";
import { hasUnknownSend } from "./choices.ts";

export type Choice = Pick<Decision, "action" | "by" | "note" | "task" | "unconfirmed" | "struck" | "edited">;

export function decisionAbout(job: Job, choice: Choice, at: number): Decision {
  const { action } = choice;
  const send = lastSend(job);
  const isOver = send?.outcome === "failed" || send?.outcome === "refused";
  const renews = job.stale && (action === "approve" || action === "regenerate");
  return {
    ...choice,
    at,
    number: (job.lastDecision ?? 0) + 1,
    generation: job.generation,
    send: send?.outcome === "pending" ? send.number - 1 : send?.number,
    task: action === "detach" ? send?.task : choice.task,
    output: job.output?.sha256,
    sources: renews ? job.stale : job.sources,
    waives: (renews && action === "approve") || undefined,
    authorises: action === "resubmit" || (action === "redrive" && isOver) || undefined,
    wasComplete: job.state === "complete" || undefined,
    waited:
      action === "reject" && job.state !== "complete"
        ? { awaitsApproval: job.awaitsApproval, fault: job.fault }
        : undefined,
    keepsEarlier: job.earlier && true,
    takesBack: (action === "approve" && job.carried && true) || undefined,
  };
}

/** Each gives the job after the decision, or undefined where the job has moved on and the decision no longer fits. */
const EFFECTS: Record<Action, (job: Job, decision: Decision, clock: Clock) => Job | undefined> = {
  approve(job, { output, takesBack, waives, sources }, clock) {
    if (job.carried && !takesBack) return undefined;
    // A video that is taken back before it was drawn goes on with the rest of its slot.
    if (!job.output || job.output.sha256 !== output) return takesBack && job;
    if (waives) return complete({ ...job, sources, stale: undefined }, clock.now);
    return job.state === "complete" ? job : complete(job, clock.now);
  },

  reject(job, decision, clock) {
    const isMadeAnew = revisionOf(job.sources) > revisionOf(decision.sources);
    return isMadeAnew ? undefined : end(job, "rejected", decision, clock);
  },

  reinstate(job, { output }, clock) {
    if (job.state !== "rejected" || job.endedBy !== "person") return undefined;
    // After a rebuild, a video that is its clip's file has none until it has followed that.
    if (!job.output) return resume({ ...job, sources: undefined }, clock);
    if (job.output.sha256 !== output) return undefined;
    const { wasComplete, waited } = job.decisions?.findLast(({ action }) => action === "reject") ?? {};
    if (wasComplete) return complete(job, clock.now);
    const state = waited?.awaitsApproval ? "review" : waited?.fault?.class === "review" && "needs_attention";
    return markDependentsStale(state ? moveTo(job, state, clock.now, waited) : resume(job, clock));
  },

  cancel(job, decision, clock) {
    const isBoughtSince = currentSends(job).some((send) => send.number > (decision.send ?? 0) && !costsNothing(send));
    if (!isBoughtSince) return end(job, "cancelled", decision, clock);
    return job.output ? undefined : patchPurchase(job, { cancelWanted: true });
  },

  regenerate(job, { wasComplete, keepsEarlier, sources }, clock) {
    const earlier = KINDS[job.kind].isVerdict ? undefined : wasComplete ? job.output : keepsEarlier && job.earlier;
    const fresh = { ...job, generation: job.generation + 1, output: undefined, earlier };
    if (job.purchase) Object.assign(fresh, { sources, stale: undefined });
    return markDependentsStale(resume(patchPurchase(fresh, { route: undefined, cancelWanted: undefined }), clock));
  },

  edit(job, { edited }, clock) {
    const written = { ...job, generation: job.generation + 1, output: edited, retries: undefined };
    return complete(patchPurchase(written, { collecting: undefined, cancelWanted: undefined }), clock.now);
  },

  redrive(job, decision, clock) {
    if (job.state === "dead") return resume(patchPurchase(allowAnother(job, decision), { route: undefined }), clock);
    return decision.authorises && allowAnother(job, decision);
  },

  resubmit(job, decision, clock) {
    const isLast = lastSend(job)?.number === decision.send;
    // The send's outcome has arrived meanwhile, so another send is not needed.
    if (isLast && lastSend(job)?.outcome !== "unknown") return undefined;
    const allowed = allowAnother(job, decision);
    return isLast && hasUnknownSend(job) ? resume(allowed, clock) : allowed;
  },

  attach(job, { send: number, task, unconfirmed }, clock) {
    const send = sendNumbered(job, number);
    if (!send || !isPaid(job) || (send.outcome !== "unknown" && send.task !== task)) return undefined;
    const attached = patchSend(job, send.number, {
      attached: unconfirmed ? "unconfirmed" : "confirmed",
      detached: send.detached?.filter((other) => other !== task),
    });
    return withSends(attached, [{ ...send, outcome: "accepted", task, fault: undefined }], clock);
  },

  detach,

  not_charged(before, { struck = [] }, clock) {
    const sends = sendsOf(before).filter((send) => struck.includes(send.number) && isUnconfirmed(send));
    if (sends.length === 0 || !isPaid(before)) return undefined;
    const job = sends.reduce((now, { number }) => patchSend(now, number, { struck: true }), before);
    const closesLastSend = hasUnknownSend(job) && sends.includes(lastSend(before) as Send);
    return closesLastSend && job.purchase.cancelWanted ? resumeFromSends(job, clock) : job;
  },
};

/** The job with the decision applied, and listed with what it did. */
export function applyDecision(before: Job, decision: Decision, clock: Clock): Job {
  const { action, number } = decision;
  const fits = decision.generation === before.generation || action === "not_charged";
  const after = fits ? EFFECTS[action](before, decision, clock) : undefined;
  const effect = !after ? "none" : action === "cancel" && after.purchase?.cancelWanted ? "deferred" : "applied";
  const concernsSlot =
    !KINDS[before.kind].isInput && (decision.takesBack || ["reject", "reinstate", "regenerate"].includes(action));
  return {
    ...(after ?? before),
    ...(after && concernsSlot && { dependentsStale: true }),
    lastDecision: number,
    decisions: [...(before.decisions ?? []), { ...decision, effect }],
  };
}

export function wasApproved({ decisions }: Pick<Job, "decisions">, sha256: string): boolean {
  return decisions?.some(({ action, output }) => action === "approve" && output === sha256) === true;
}

/** The SHA-256s of the outputs that a job's decisions have taken out of use. */
export function outputsWithdrawnBy(decisions: Decision[] = []): string[] {
  const withdrawn = new Set<string | undefined>();
  for (const { action, output } of decisions) {
    if (action === "reject" || action === "detach") withdrawn.add(output);
    if (action === "reinstate") withdrawn.delete(output);
  }
  return [...withdrawn].filter((output) => output !== undefined);
}

function allowAnother(before: Job, { authorises, send }: Decision): Job {
  const job = patchPurchase(before, { cancelWanted: undefined });
  return authorises && send ? patchSend(job, send, { authorised: true }) : job;
}

function end(job: Job, state: "rejected" | "cancelled", { keepsEarlier, sources }: Decision, clock: Clock): Job {
  // An earlier output that was drawn from other inputs is not this job's to bring back.
  const earlier = keepsEarlier && (job.purchase || !job.inputs) ? job.earlier : undefined;
  return endByPerson({ ...job, sources, stale: undefined, earlier }, state, clock.now);
}

/** Clears all that a send's task or a person has recorded on it. */
const NOTHING_KNOWN: Partial<Send> = {
  outcome: "unknown",
  task: undefined,
  cost: undefined,
  refunded: undefined,
  status: undefined,
  witnessed: undefined,
  attached: undefined,
  authorised: undefined,
  struck: undefined,
};

/**
 * The send's outcome is unknown again. Stored files never change, so the job takes a new generation for the right
 * task's files. The send moves into it, which keeps anything from being bought.
 */
function detach(before: Job, decision: Decision, clock: Clock): Job | undefined {
  const { send: number, task = "", generation, keepsEarlier } = decision;
  const send = sendNumbered(before, number);
  const isBoughtSince = currentSends(before).some((other) => other.number > (number ?? 0));
  if (!send || isBoughtSince) return undefined;
  const fault = {
    class: "unknown_submit",
    message: `Task ${task} was detached, so this submit's is unknown.`,
  } as const;
  // A rebuild has every intent and receipt from the start, so it may already know what came after this task.
  const isStillAttached = send.task === task;
  const earlier = send.generation === generation && keepsEarlier ? before.earlier : undefined;
  const job = patchSend({ ...before, generation: generation + 1, output: undefined, earlier }, send.number, {
    generation: generation + 1,
    detached: [...(send.detached ?? []), task],
    ...(isStillAttached && { ...NOTHING_KNOWN, fault }),
  });
  if (!isStillAttached || lastSend(before) !== send) return markDependentsStale(resume(job, clock));
  const waiting = patchPurchase({ ...job, retries: undefined }, { collecting: undefined });
  return markDependentsStale(moveTo(waiting, "needs_attention", clock.now, { fault }));
}
