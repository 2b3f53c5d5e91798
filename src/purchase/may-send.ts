import type { Job, Send } from "../lifecycle/job.ts";
import { sendsOf } from "../lifecycle/sends.ts";

/**
 * Whether a new request may leave for the job: no send is of a later generation, and every send of this one is closed.
 * A generation starts only with a person's stored decision, so a send of a later one shows that the ledger is behind.
 */
export function maySend(job: Job): boolean {
  return sendsOf(job).every(
    (send) => send.generation < job.generation || (send.generation === job.generation && isClosed(send)),
  );
}

function isClosed(send: Send): boolean {
  switch (send.outcome) {
    // It never left, or the provider turned it down.
    case "void":
    case "refused":
      return true;
    // Its task failed. That is this generation's one charge, unless it was refunded or a person redrove the job.
    case "failed":
      return send.refunded === true || send.authorised === true;
    // It may have been charged. Only a person, or the plan's `resubmit` policy, can accept that risk.
    case "unknown":
      return send.authorised === true;
    // It is on its way, or there is a task to collect.
    case "pending":
    case "accepted":
      return false;
  }
}
