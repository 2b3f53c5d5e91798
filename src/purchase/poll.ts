import { ensureReceipt } from "../evidence/job-files.ts";
import type { Stored } from "../ledger/ledger.ts";
import { leaveLink } from "../ledger/tasks.ts";
import type { Fault } from "../lifecycle/error-classes.ts";
import { moveTo, type PaidJob, type Send } from "../lifecycle/job.ts";
import { openTrialOf } from "../lifecycle/next-action.ts";
import { afterFault, pollWait } from "../lifecycle/retry.ts";
import { collectedSend, patchSend } from "../lifecycle/sends.ts";
import type { JobEvent } from "../lifecycle/transitions.ts";
import type { TaskStatus } from "../providers/contract.ts";
import { providerRules } from "../providers/registry.ts";
import { commit } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { faultOf, pauseFor } from "../runtime/faults.ts";
import type { Later } from "../runtime/wake.ts";
import { releaseHeldJobs } from "./budget/held-jobs.ts";
import { recordOutcome } from "./outcome.ts";

const ANSWERED: TaskStatus = { phase: "succeeded", status: "answered", link: "" };

/** For a job that is being polled or collected, which always has one. */
export function acceptedSend(job: PaidJob): Send & { task: string } {
  return collectedSend(job) as Send & { task: string };
}

export function recordFailure(context: Context, stored: Stored<PaidJob>, failed: TaskStatus & { phase: "failed" }) {
  const send = acceptedSend(stored.record);
  const { fault, cost = send.cost, status, usage, httpStatus } = failed;
  // A refund opens the way to another send, so it is not believed of a task that had succeeded or may be another's.
  const refunded = failed.refunded && stored.record.state !== "downloading" && send.attached !== "unconfirmed";
  const outcome: Send = { ...send, outcome: "failed", fault, refunded, cost };
  return recordOutcome(context, stored, outcome, { event: "task_failed", facts: { status, usage, httpStatus } });
}

/** Asks once about the job's task, at the provider that accepted it. */
export async function poll(context: Context, due: Stored<PaidJob>): Promise<Later | undefined> {
  const send = acceptedSend(due.record);
  const provider = context.providers.get(send.provider, send.address);
  const [task, witnessed] = await Promise.all([
    (send.carriesResult ? Promise.resolve(ANSWERED) : provider.poll(send.task, send.model)).catch((error) => ({
      phase: "unanswered" as const,
      fault: faultOf(error, "network"),
    })),
    send.witnessed ?? confirmReceipt(context, due.record.id, send),
  ]);
  if (task.phase === "failed") return void (await recordFailure(context, due, task));

  const clock = clockOf(context);
  const fault = task.phase === "unanswered" ? task.fault : undefined;
  const {
    status,
    cost = send.cost,
    usage,
  } = task.phase === "unanswered" ? ({ status: `(${task.fault.class})` } as Partial<TaskStatus>) : task;
  const job = patchSend(due.record, send.number, { status, cost, witnessed });
  const change = async (event: JobEvent, to: PaidJob, stoppedBy?: Fault) => {
    const news = status === send.status ? undefined : status;
    const attempt = { number: send.attempt, status: news, cost, usage, fault: stoppedBy };
    await commit(context, [{ from: due, to, event, attempt }]);
    if (openTrialOf(due.record) && !openTrialOf(to)) await releaseHeldJobs(context, send.catalog);
    return undefined;
  };

  if (task.phase === "succeeded") {
    // Timings are not stored with a link, so a task with timings leaves no link, and the download polls again.
    if (task.link && !task.timings) await leaveLink(context.ledger, job.id, send, task.link);
    return change("finished", moveTo({ ...job, retries: undefined }, "downloading", clock.now, { dueAt: clock.now }));
  }
  const leastWaitMs = Math.max(providerRules[send.provider]?.minPollMs ?? 0, fault?.retryAfterMs ?? 0);
  if (fault?.class === "task_missing")
    return change(
      "failed",
      afterFault(job, { ...fault, retryAfterMs: leastWaitMs || undefined }, "poll", clock),
      fault,
    );
  // A fault at an address that is no longer the provider's is no reason to stop submits.
  const isCurrentAddress = provider.address === context.providers.get(send.provider).address;
  if (fault && isCurrentAddress) await pauseFor(context, fault, send);
  // Tasks outlive their deadline while the key is bad, or each would need a redrive once it is replaced.
  const waitsForKey = async () =>
    fault?.class === "auth" && isCurrentAddress && !(await provider.keyWorks().catch(() => false));
  if (clock.now - job.since > clock.pollDeadlineMs && !(await waitsForKey())) {
    const minutes = Math.round((clock.now - job.since) / 60_000);
    const late = {
      class: "poll_deadline",
      message: `Task ${send.task} is still ${fault?.message ?? status} after ${minutes} minutes.`,
    } as const;
    return change("failed", afterFault(job, late, "poll", clock), late);
  }
  const waitMs = Math.max(pollWait(job.since, clock), leastWaitMs);
  const isSame = status === send.status && cost === send.cost && witnessed === send.witnessed;
  if (job.state === "accepted" && isSame) return { againInMs: waitMs };
  const waiting = job.state === "accepted" ? job : moveTo(job, "accepted", clock.now);
  return change("polled", {
    ...waiting,
    fault: fault?.class === "auth" ? fault : undefined,
    dueAt: clock.now + waitMs,
  });
}

/** Stores the receipt if it is missing: storage may have been down, or the worker killed, when the task's id came. */
function confirmReceipt({ storage }: Context, id: string, send: Send): Promise<true | undefined> {
  return ensureReceipt(storage, id, send).then(
    () => true,
    () => undefined,
  );
}
