import { isGate } from "../../plan/wanted.ts";
import type { JobLookup } from "../dependencies.ts";
import type { Action, Job } from "../job.ts";
import { describe, KINDS } from "../kinds.ts";
import { isUnconfirmed, lastSend, sendsOf } from "../sends.ts";

export function hasUnknownSend(job: Job): boolean {
  const waits = job.state === "submitting" || job.state === "needs_attention";
  return waits && !job.output && lastSend(job)?.outcome === "unknown";
}

/** What a person may do to the job now. */
export function choicesFor(job: Job): Action[] {
  const choices = choicesInState(job);
  const isBeingBought = ["held", "ready", "leased", "submitting"].includes(job.state) || job.stage === "submit";
  if (lastSend(job)?.attached && !isBeingBought) choices.push("detach");
  const isUnderWay = ["leased", "submitting", "accepted", "downloading"].includes(job.state);
  if (KINDS[job.kind].isEditable && !isUnderWay) choices.push("edit");
  if (sendsOf(job).some(isUnconfirmed)) choices.push("not_charged");
  return choices;
}

function choicesInState(job: Job): Action[] {
  if (hasUnknownSend(job))
    return lastSend(job)?.carriesResult ? ["resubmit", "cancel"] : ["attach", "resubmit", "cancel"];
  if (job.carried) return job.inputs?.clip ? ["approve", "regenerate"] : ["approve"];
  if (job.stale && job.state === "complete") return ["approve", "reject", "regenerate"];
  if (job.stale && job.endedBy === "input") return ["approve", "regenerate"];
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
    case "leased":
      return ["cancel"];
    case "submitting":
      return job.purchase?.cancelWanted ? [] : ["cancel"];
    case "retry_wait":
      return job.stage === "submit" || job.stage === "render" ? ["cancel"] : [];
    case "rejected":
      return job.endedBy === "person" ? [...(job.output ? (["reinstate"] as const) : []), "regenerate"] : [];
    case "cancelled":
      return job.endedBy === "person" ? ["regenerate"] : [];
    default:
      return [];
  }
}

/** What a job that waits for its inputs is really waiting for. */
export function blockerOf(job: Job, find: JobLookup): Job | undefined {
  const inputs = Object.entries(job.inputs ?? {}).flatMap(([name, id]) => {
    const input = find(id);
    return input && (input.state !== "complete" || (isGate(name) && input.stale)) ? input : [];
  });
  const blockers = inputs.map((input) => (input.hold === "input" && blockerOf(input, find)) || input);
  return blockers.find((one) => one.awaitsApproval || ["needs_attention", "dead"].includes(one.state)) ?? blockers[0];
}

/** The job that a decision about this one applies to. Asking a video for new footage, for one, applies to its clip. */
export function targetOf(job: Job, find: JobLookup, action: Action): Job {
  const checkedBy = (check: Job) => (KINDS[check.kind].isVerdict && find(check.inputs?.subject ?? "")) || check;
  if (job.purchase) return action === "reject" ? checkedBy(job) : job;
  const blocker = job.state === "held" && blockerOf(job, find);
  const isGivingUp = action === "cancel" || action === "reject" || action === "regenerate";
  // Other products may have the same text or voice, and a video of several parts is more than any one of them.
  const isOnlyInput = Object.keys(job.inputs ?? {}).join() === "clip";
  if (blocker && isGivingUp && !isOnlyInput && (action === "cancel" || !describe(blocker).photo)) return job;
  if (blocker) return action === "reject" || action === "regenerate" ? checkedBy(blocker) : blocker;
  const clip = find(job.inputs?.clip ?? "");
  if (!clip) return job;
  const isStoppedByItself =
    ["dead", "needs_attention"].includes(job.state) || (job.state === "cancelled" && job.endedBy === "person");
  const isAboutClip =
    job.state === "held" ||
    action === "detach" ||
    action === "not_charged" ||
    (action === "regenerate" && !isStoppedByItself) ||
    // It shows its clip's earlier output, and waits for the new one.
    (job.state === "complete" && clip.earlier !== undefined && action !== "reject");
  return isAboutClip ? clip : job;
}
