import pLimit from "p-limit";
import { createIntent } from "../evidence/job-files.ts";
import type { Stored } from "../ledger/ledger.ts";
import type { Clip, Send } from "../lifecycle/job.ts";
import { patchSend } from "../lifecycle/sends.ts";
import type { PreparedSubmit, SubmitOutcome } from "../providers/contract.ts";
import { type Context, perContext } from "../runtime/context.ts";
import { faultOf, pauseFor } from "../runtime/faults.ts";
import type { Lease } from "../runtime/lease.ts";
import { absorb, recordOutcome } from "../runtime/sync-job.ts";

/**
 * A process that dies between storing an intent and sending leaves a request that no lookup can find and no one can
 * rule out. Sends cross that gap one at a time, so a kill leaves at most one to a person.
 */
const gapOf = perContext(() => pLimit(1));

const LAPSED: SubmitOutcome = {
  outcome: "refused",
  fault: { class: "crash", message: "The worker's lease ran out, so it did not send the request." },
};

/** The only place where a paid request leaves: after its intent is in storage, and once. */
export async function sendOnce(
  context: Context,
  lease: Lease<Clip>,
  stored: Stored<Clip>,
  send: Send,
  prepared: PreparedSubmit,
) {
  let leaveGap = () => {};
  const enterGap = () =>
    new Promise<void>((entered) => {
      gapOf(
        context,
        send.provider,
      )(
        () =>
          new Promise<void>((left) => {
            leaveGap = left;
            entered();
          }),
      );
    });

  let isOurs: boolean;
  try {
    isOurs = await createIntent(context.storage, stored.record, send, enterGap);
  } catch (error) {
    leaveGap();
    const fault = faultOf(error);
    await pauseFor(context, fault);
    // The intent may or may not be there. `reconcile` closes the number once storage answers.
    await lease.advance({ event: "intent_failed", attempt: { number: send.attempt, fault } }, (clip, clock) => ({
      ...patchSend(clip, send.number, { unsent: true }),
      lease: undefined,
      fault,
      dueAt: clock.now + clock.retryMs,
    }));
    return;
  }
  if (!isOurs) {
    leaveGap();
    context.log.info({ job: stored.record.id, send: send.number }, "intent_taken");
    await absorb(context, stored.record.id);
    return;
  }

  const reply = lease.isLapsed() ? LAPSED : await prepared.send(leaveGap);
  leaveGap();
  const { httpStatus, requestId } = reply;
  await recordOutcome(context, stored, { ...send, ...learnedFrom(reply) }, { httpStatus, requestId });
}

function learnedFrom(reply: SubmitOutcome): Partial<Send> {
  if (reply.outcome === "accepted") return { outcome: "accepted", task: reply.task };
  if (reply.outcome === "refused") return { outcome: "refused", fault: reply.fault };
  return { outcome: "unknown", fault: { class: "unknown_submit", message: reply.message } };
}
