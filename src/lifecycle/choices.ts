import type { Action, Job } from "./job.ts";
import { isUnconfirmed, lastSend, sendsOf } from "./sends.ts";

export function hasUnknownSend(job: Job): boolean {
  const waits = job.state === "submitting" || job.state === "needs_attention";
  return waits && !job.output && lastSend(job)?.outcome === "unknown";
}

/** What a person may do to the job now. */
export function choicesFor(job: Job): Action[] {
  const choices = choicesInState(job);
  const isBeingBought = ["held", "ready", "leased", "submitting"].includes(job.state) || job.stage === "submit";
  if (lastSend(job)?.attached && !isBeingBought) choices.push("detach");
  if (sendsOf(job).some(isUnconfirmed)) choices.push("not_charged");
  return choices;
}

function choicesInState(job: Job): Action[] {
  if (hasUnknownSend(job)) return ["attach", "resubmit", "cancel"];
  if (job.carried) return job.inputs ? ["approve", "regenerate"] : ["approve"];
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
    case "cancelled":
      return job.endedBy === "person" ? ["regenerate"] : [];
    default:
      return [];
  }
}

/** The job that a decision about this one is really about. New footage, and a wait for footage, are its input's. */
export function targetOf(job: Job, inputs: Job[], action: Action): Job {
  const input = inputs.find(({ state }) => state !== "complete") ?? inputs[0];
  if (!input) return job;
  const isStoppedByItself =
    ["dead", "needs_attention"].includes(job.state) || (job.state === "cancelled" && job.endedBy === "person");
  const isAboutInput =
    job.state === "held" ||
    action === "detach" ||
    action === "not_charged" ||
    (action === "regenerate" && !isStoppedByItself) ||
    // It shows its input's earlier output, and waits for the new one.
    (job.state === "complete" && input.earlier !== undefined && action !== "reject");
  return isAboutInput ? input : job;
}
