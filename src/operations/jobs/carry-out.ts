import type { Stored } from "../../ledger/ledger.ts";
import { claimTask, releaseTask } from "../../ledger/tasks.ts";
import type { Choice } from "../../lifecycle/decisions/decisions.ts";
import type { Action, Decision, PaidJob, Send } from "../../lifecycle/job.ts";
import { isUnconfirmed, lastSend, sendsOf } from "../../lifecycle/sends.ts";
import { releaseHeldJobs } from "../../purchase/budget/held-jobs.ts";
import { describeTaken, lookFor } from "../../purchase/lookup.ts";
import type { Context } from "../../runtime/context.ts";
import { decide } from "../../runtime/decide.ts";
import { syncJobFromStorage } from "../../runtime/sync-job.ts";
import { catchUpWithInputs, updateAllDependents } from "../../steps/update-dependents.ts";

/** The list of the answer that the job belongs in. */
type Outcome = { list: "jobs" } | { list: "skipped" | "waiting"; reason: string };

const DEFERRED: Outcome = {
  list: "waiting",
  reason: "Its request has left. It is cancelled if that is not charged, and collected if it is.",
};

const skipped = (reason: string): Outcome => ({ list: "skipped", reason });

const DONE: Record<Action, string> = {
  approve: "approved",
  reject: "rejected",
  reinstate: "reinstated",
  regenerate: "regenerated",
  edit: "edited",
  redrive: "redriven",
  resubmit: "resubmitted",
  attach: "given a task",
  detach: "detached",
  not_charged: "struck from spend",
  cancel: "cancelled",
};

/** Tells a person that another has decided first. */
export function describeEarlier({ action, by }: Decision): string {
  return `It was ${DONE[action]} by ${by} after you looked at it.`;
}

/** Makes one decision about one job, and says what came of it. `send` narrows `not_charged`. */
export async function carryOut(
  context: Context,
  stored: Stored,
  choice: Choice,
  { send: only, isDryRun }: { send: number | undefined; isDryRun: boolean },
): Promise<Outcome> {
  const { ledger } = context;
  const { id } = stored.record;
  const { action, task } = choice;
  const last = lastSend(stored.record) as Send;
  if (isDryRun) return action === "cancel" && last?.outcome === "pending" ? DEFERRED : { list: "jobs" };

  const doubted = sendsOf(stored.record).filter((send) =>
    action === "not_charged"
      ? isUnconfirmed(send) && send.number === (only ?? send.number)
      : action === "resubmit" && send === last,
  );
  // A person goes by what the provider showed earlier, and its history can lag.
  for (const send of doubted) {
    const search = await lookFor(context, stored as Stored<PaidJob>, send);
    if (search.result === "taken") return skipped(describeTaken(search));
    if (search.result === "found")
      return skipped(
        `The provider lists the task of send ${send.number} now, so that was recorded instead, and nothing was bought.`,
      );
  }
  const holder = task && (await claimTask(context, id, last, task));
  if (holder) return skipped(`Task ${task} already belongs to ${holder}.`);

  const struck = action === "not_charged" ? doubted.map(({ number }) => number) : undefined;
  const effect = await decide(context, stored, { ...choice, struck });
  // The send's own reply may have come while another task was attached, and then only its receipt has it.
  const now = (action === "detach" ? await syncJobFromStorage(context, id) : await ledger.read(id)) ?? stored;
  if (task && !sendsOf(now.record).some((send) => send.task === task)) await releaseTask(ledger, last, task);
  if (effect === "overtaken") {
    const first = now.record.decisions?.at(-1);
    return skipped(first ? describeEarlier(first) : "Another decision about it came first.");
  }
  if (effect === "none") return skipped(`It changed meanwhile and is ${now.record.state} now, so nothing was done.`);

  // Here and now, so that a rejected input's videos are out of the feed when the answer comes.
  await updateAllDependents(context, now);
  if (action === "regenerate" || action === "reinstate") await catchUpWithInputs(context, now);
  for (const catalog of new Set(struck && doubted.map((send) => send.catalog))) await releaseHeldJobs(context, catalog);
  return effect === "deferred" ? DEFERRED : { list: "jobs" };
}
