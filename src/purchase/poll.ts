import { ensureReceipt } from "../evidence/job-files.ts";
import type { Stored } from "../ledger/ledger.ts";
import { leaveLink } from "../ledger/tasks.ts";
import type { Fault } from "../lifecycle/error-classes.ts";
import { type Clip, moveTo, type Send } from "../lifecycle/job.ts";
import { afterFault, pollWait } from "../lifecycle/retry.ts";
import { patchSend, sendNumbered } from "../lifecycle/sends.ts";
import type { TaskStatus } from "../providers/contract.ts";
import { record } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { faultOf, pauseFor } from "../runtime/faults.ts";
import { recordOutcome } from "../runtime/sync-job.ts";

export function collectedSend(clip: Clip): Send & { task: string } {
  return sendNumbered(clip, clip.collecting) as Send & { task: string };
}

export function recordFailure(
  context: Context,
  stored: Stored<Clip>,
  failed: TaskStatus & { phase: "failed" },
): Promise<void> {
  const { fault, refunded, cost, status, usage, httpStatus } = failed;
  return recordOutcome(
    context,
    stored,
    { ...collectedSend(stored.record), outcome: "failed", fault, refunded, cost },
    { status, usage, httpStatus },
  );
}

/** Asks once about the clip's task, at the provider that accepted it. Returns how long to wait, if nothing has changed. */
export async function poll(context: Context, due: Stored<Clip>): Promise<number | undefined> {
  const send = collectedSend(due.record);
  const provider = context.providers.get(send.provider, send.address);
  const [task, witnessed] = await Promise.all([
    provider
      .poll(send.task, send.model)
      .catch((error) => ({ phase: "unanswered" as const, fault: faultOf(error, "network") })),
    send.witnessed ?? witness(context, due.record.id, send),
  ]);
  if (task.phase === "failed") return recordFailure(context, due, task).then(() => undefined);

  const clock = clockOf(context);
  const fault = task.phase === "unanswered" ? task.fault : undefined;
  const {
    status,
    cost = send.cost,
    usage,
  } = task.phase === "unanswered" ? ({ status: `(${task.fault.class})` } as Partial<TaskStatus>) : task;
  const clip = patchSend(due.record, send.number, { status, cost, witnessed });
  const change = async (event: string, to: Clip, stoppedBy?: Fault) => {
    const attempt = {
      number: send.attempt,
      status: status === send.status ? undefined : status,
      cost,
      usage,
      fault: stoppedBy,
    };
    await record(context, [{ from: due, to, event, attempt }]);
    return undefined;
  };

  if (task.phase === "succeeded") {
    await leaveLink(context.ledger, clip.id, send, task.link);
    return change("finished", moveTo({ ...clip, retries: undefined }, "downloading", clock.now, { dueAt: clock.now }));
  }
  if (fault?.class === "task_missing") return change("failed", afterFault(clip, fault, "poll", clock), fault);
  if (fault && provider === context.providers.get(send.provider)) await pauseFor(context, fault, send.provider);
  // A bad key is mended once for all its tasks, so they wait for it rather than die of it.
  if (clock.now - clip.since > clock.pollDeadlineMs && fault?.class !== "auth") {
    const minutes = Math.round((clock.now - clip.since) / 60_000);
    const late = {
      class: "poll_deadline",
      message: `Task ${send.task} is still ${fault?.message ?? status} after ${minutes} minutes.`,
    } as const;
    return change("failed", afterFault(clip, late, "poll", clock), late);
  }
  const waitMs = Math.max(pollWait(clip.since, clock), fault?.retryAfterMs ?? 0);
  if (clip.state === "accepted" && status === send.status && witnessed === send.witnessed) return waitMs;
  const waiting = clip.state === "accepted" ? clip : moveTo(clip, "accepted", clock.now);
  return change("polled", {
    ...waiting,
    fault: fault?.class === "auth" ? fault : undefined,
    dueAt: clock.now + waitMs,
  });
}

/** Storage may have been down, or the worker killed, when the task's id came. */
function witness({ storage }: Context, id: string, send: Send): Promise<true | undefined> {
  return ensureReceipt(storage, id, send).then(
    () => true,
    () => undefined,
  );
}
