import type { Micros } from "../base/money.ts";
import { type Action, hasUnknownSend } from "./decisions.ts";
import type { ErrorClass } from "./error-classes.ts";
import type { Job } from "./job.ts";
import { currentSends, lastSend, nextRoute } from "./sends.ts";
import type { State } from "./states.ts";

const WHILE_MOVING: Partial<Record<State, string>> = {
  ready: "Nothing to do: it waits for a free slot.",
  leased: "Nothing to do: a worker has it.",
  submitting: "Nothing to do: the request is on its way.",
  accepted: "Nothing to do: the provider is making it.",
  downloading: "Nothing to do: its output is being stored.",
  review: "Nothing to do: it is being checked.",
  retry_wait: "Nothing to do: it will be tried again.",
  complete: "Export it.",
};

const WHILE_HELD = {
  clip: "It goes on when its clip is complete.",
  sample: "Release its import to go on.",
  budget: "Release its import with a higher budget, or wait for next month.",
};

const WHEN_DEAD: Partial<Record<ErrorClass, string>> = {
  invalid_request: "Correct the plan or the product and import again, or cancel it.",
  moderation: "Change the prompt or the photo and import again, or cancel it.",
  provider_failed: "Redrive it to ask for a new task, or cancel it.",
  output_gone: "The paid output is gone. Redrive it to buy the clip again, or cancel it.",
  poll_deadline: "Redrive it to keep polling the same task, free. Regenerate it only to buy a new one.",
  task_missing: "Check that the key is of the account that made the task, then redrive it to poll again, free.",
  download: "Redrive it to fetch the paid output again, free.",
};

/** The next safe action, for a person. */
export function adviceFor(job: Job): string {
  if (hasUnknownSend(job)) {
    return job.state === "submitting"
      ? "Nothing to do yet: the submit may have been charged, and its task is being looked for."
      : "Look for the task in the provider's dashboard. Resolve with --attach TASK if it is there, --resubmit if it is not (that may pay twice), or --cancel.";
  }
  if (job.hold) return WHILE_HELD[job.hold];
  if (job.awaitsApproval) return "Watch it, then approve, reject or regenerate it.";
  if (job.state === "needs_attention")
    return "It broke a review rule. Watch it, then approve, reject or regenerate it.";
  if (job.state === "dead") return (job.fault && WHEN_DEAD[job.fault.class]) ?? "Mend the cause, then redrive it.";
  if (job.endedBy === "person") return "Nothing. Regenerate it to try again.";
  if (job.endedBy === "clip") return "Nothing. It comes back if its clip does.";
  return WHILE_MOVING[job.state] ?? "Nothing. An import that wants it brings it back.";
}

/** What the action would buy, at the price the clip was planned with. */
export function costOf(job: Job, action: Action): Micros {
  if (job.kind !== "clip") return 0;
  const firstRoute = job.routes[0]?.amount ?? 0;
  if (action === "regenerate") return firstRoute;
  if (action === "resubmit") return lastSend(job)?.amount ?? nextRoute(job).amount;
  const isCollectable = job.asset || currentSends(job).some((send) => send.outcome === "accepted");
  return action === "redrive" && !isCollectable ? firstRoute : 0;
}
