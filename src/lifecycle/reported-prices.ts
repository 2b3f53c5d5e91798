import type { Micros } from "../base/money.ts";
import type { Job, Send } from "./job.ts";
import { collectedSend } from "./sends.ts";

/** Allows for rounding, and for prices that follow the output's exact length. */
const TOLERANCE = 1.05;

/** What the send showed its route to cost. A task that finished with no cost confirms the reserved amount. */
export function priceShownBy(job: Job, send: Send): Micros | undefined {
  if (send.basis === "free" || send.refunded || send.attached === "unconfirmed") return undefined;
  // A task that failed halfway may cost less than a whole one.
  if (send.outcome === "failed") return send.cost && send.cost > send.amount ? send.cost : undefined;
  const isFinished = send === collectedSend(job) && (job.state === "downloading" || job.output !== undefined);
  return send.cost || (isFinished ? send.amount : undefined);
}

export function isAbovePlan(send: Send): send is Send & { cost: Micros; planned: Micros } {
  return !send.refunded && send.planned !== undefined && (send.cost ?? 0) > send.planned * TOLERANCE;
}
