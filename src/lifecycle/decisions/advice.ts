import type { Micros } from "../../base/money.ts";
import type { ErrorClass } from "../error-classes.ts";
import { type Action, type Clock, isPaid, type Job } from "../job.ts";
import { KINDS } from "../kinds.ts";
import { lastSend, nextRoute } from "../sends.ts";
import type { State } from "../states.ts";
import { choicesFor, hasUnknownSend } from "./choices.ts";
import { applyDecision, decisionAbout } from "./decisions.ts";

const WHILE_MOVING: Partial<Record<State, string>> = {
  ready: "Nothing to do: it waits for a free seat.",
  leased: "Nothing to do: a worker has it.",
  submitting: "Nothing to do: the request is on its way.",
  accepted: "Nothing to do: the provider is making it.",
  downloading: "Nothing to do: its output is being stored.",
  review: "Nothing to do: it is being checked.",
  retry_wait: "Nothing to do: it will be tried again.",
};

const WHILE_HELD = {
  input: "It goes on when what it is made from is complete.",
  sample: "Release its import to go on.",
  budget: "Release its import with a higher budget, or wait for next month.",
  price: "Nothing to do: it goes on when the provider has reported what the first clips cost.",
};

const WHEN_DEAD: Partial<Record<ErrorClass, string>> = {
  invalid_request: "Correct the plan or the product and import again, or cancel it.",
  moderation: "Change the prompt or the photo and import again, or cancel it.",
  provider_failed: "Redrive it to ask for a new task, or cancel it.",
  output_gone: "The paid output is gone. Redrive it to buy it again, or cancel it.",
  poll_deadline: "Redrive it to keep polling the same task, free. Regenerate it only to buy a new one.",
  task_missing: "Check that the key is of the account that made the task, then redrive it to poll again, free.",
  download: "Redrive it to fetch the paid output again, free.",
  file_missing: "Run audit --repair, then import the catalog again, which puts its photos and brand files back.",
};

/** The next safe action, for a person. */
export function adviceFor(job: Job): string {
  if (hasUnknownSend(job)) {
    if (job.state === "submitting")
      return "Nothing to do yet: the submit may have been charged, and its task is being looked for.";
    if (lastSend(job)?.struck) return "Its submit was not charged. Resolve with --resubmit to buy it, or --cancel.";
    return lastSend(job)?.carriesResult
      ? "Its reply is lost, and the provider keeps no copy. Resolve with --resubmit (that may pay twice), or --cancel. --not-charged strikes it from spend."
      : "Look for the task in the provider's dashboard. Resolve with --attach TASK if it is there, --resubmit if it is not (that may pay twice), or --cancel. --not-charged strikes it from spend.";
  }
  if (job.hold) return WHILE_HELD[job.hold];
  if (job.stale && job.output) return "Regenerate it to buy it anew, or approve it to go on with it as it is, free.";
  if (KINDS[job.kind].isVerdict && job.state === "needs_attention")
    return `Look at ${job.inputs?.subject}. Approve this check to use that anyway, or else reject or regenerate that.`;
  if (KINDS[job.kind].isEditable && (job.awaitsApproval || job.state === "needs_attention"))
    return "Read it, then approve, edit, reject or regenerate it.";
  if (job.awaitsApproval) {
    return lastSend(job)?.attached === "unconfirmed"
      ? "Watch it. Approve it if it shows this product, or else detach its task."
      : "Watch it, then approve, reject or regenerate it.";
  }
  if (job.state === "needs_attention")
    return "It broke a review rule. Watch it, then approve, reject or regenerate it.";
  if (job.state === "dead") return (job.fault && WHEN_DEAD[job.fault.class]) ?? "Mend the cause, then redrive it.";
  if (job.carried) {
    const otherwise = job.inputs?.clip
      ? "Regenerate it for new footage."
      : "A change to its photos or captions starts afresh.";
    return `Nothing, if that rejection holds. Approve it to take the rejection back, free. ${otherwise}`;
  }
  if (job.endedBy === "person") {
    const undo = choicesFor(job).includes("reinstate") ? " Reinstate it to undo the rejection, free." : "";
    return `Nothing.${undo} Regenerate it to try again.`;
  }
  if (job.endedBy === "input") return "Nothing. It comes back if what it is made from does.";
  if (job.state === "complete") return job.purchase ? "Nothing to do." : "Export it.";
  return WHILE_MOVING[job.state] ?? "Nothing. An import that wants it brings it back.";
}

const BUYING: Action[] = ["regenerate", "redrive", "resubmit"];
const ANY_CLOCK: Clock = { now: 0, leaseMs: 0, pollMs: 0, retryMs: 0, reconcileMs: 0, pollDeadlineMs: 0 };

/** The place among the job's routes of the one that the action would buy from. Undefined where it buys nothing. */
export function routeBoughtBy(job: Job, action: Action): number | undefined {
  if (!BUYING.includes(action)) return undefined;
  const after = applyDecision(job, decisionAbout(job, { action, by: "" }, 0), ANY_CLOCK);
  return isPaid(after) && after.state === "ready" ? nextRoute(after).route : undefined;
}

/** What the action would buy, at the price of the job's route. */
export function costOf(job: Job, action: Action): Micros {
  return job.purchase?.routes[routeBoughtBy(job, action) ?? -1]?.amount ?? 0;
}
