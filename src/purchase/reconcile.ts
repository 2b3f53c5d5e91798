import { addReceipt, createIntent, readEvidence } from "../evidence/job-files.ts";
import { countLeaseExpiry } from "../ledger/installation/presence.ts";
import type { Stored } from "../ledger/ledger.ts";
import { moveTo, type PaidJob, type Send } from "../lifecycle/job.ts";
import { KINDS } from "../lifecycle/kinds.ts";
import { wantersOf } from "../lifecycle/ownership.ts";
import { resumeFromSends } from "../lifecycle/resume.ts";
import { pollWait } from "../lifecycle/retry.ts";
import { currentSends, lastSend, nextRoute } from "../lifecycle/sends.ts";
import { commit } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { decide } from "../runtime/decide.ts";
import { findImports } from "../runtime/ended.ts";
import { syncJobFromStorage } from "../runtime/sync-job.ts";
import type { Later } from "../runtime/wake.ts";
import { releaseHeldJobs } from "./budget/held-jobs.ts";
import { importFor } from "./budget/payer.ts";
import { describeTaken, lookFor } from "./lookup.ts";

/** A provider that loses every reply would otherwise be paid without end. */
const MOST_RESUBMITS = 2;
/** How many lookups may fail after the deadline. They are counted as the job's `unknown_submit` retries. */
const LATE_LOOKUPS = 5;

/**
 * Works out what became of a send that no worker is waiting on. With no intent it never left, and is voided. With a
 * receipt it goes on from there. With an intent alone it is unknown: it is looked for, and then left to a person.
 */
export async function reconcile(context: Context, due: Stored<PaidJob>): Promise<Later | undefined> {
  const job = due.record;
  const send = lastSend(job) as Send;
  if (job.lease) await countLeaseExpiry(context.ledger);
  // Create a void intent first, so that the send's worker cannot send if it wakes.
  if (send.outcome === "pending") await createIntent(context.storage, job, { ...send, outcome: "void" });
  if (send.unsent) await closeUnsent(context, job.id, send);

  if ((await syncJobFromStorage(context, job.id))?.token !== due.token) return undefined;
  if (send.outcome === "unknown" && send.generation === job.generation) return searchFor(context, due, send);
  await commit(context, [{ from: due, to: resumeFromSends(job, clockOf(context)), event: "resumed" }]);
  return undefined;
}

/** Its intent reached storage after all, too late to be void. A receipt closes it, as its worker knew that it never left. */
async function closeUnsent({ storage }: Context, id: string, send: Send): Promise<void> {
  const stored = (await readEvidence(storage, id)).sends.findLast(({ number }) => number === send.number);
  if (stored?.nonce !== send.nonce || stored.outcome !== "unknown") return;
  const fault = {
    class: "storage",
    message: "Storage did not confirm the intent, so the request was not sent.",
  } as const;
  await addReceipt(storage, id, { ...send, outcome: "refused", fault });
}

async function searchFor(context: Context, due: Stored<PaidJob>, send: Send): Promise<Later | undefined> {
  const job = due.record;
  const askedAt = context.ledger.now();
  const search = await lookFor(context, due, send);
  if (search.result === "found") return undefined;
  if (search.result === "taken") return leaveToPerson(context, due, send, describeTaken(search));

  const clock = clockOf(context);
  // Wait twice as long for a history that does not answer.
  const patience = clock.reconcileMs * (search.result === "failed" ? 2 : 1);
  // The epoch is the time of the last rebuild, which must not restart the wait before a person is asked.
  const wasRebuilt = due.epoch > send.at && !(await policyResubmits(context, job, send));
  // With nothing to look up, only a frozen worker's own reply can still come.
  const deadline =
    (wasRebuilt ? send.at : job.since) + (send.carriesResult ? Math.min(patience, clock.leaseMs) : patience);
  if (askedAt < deadline) {
    // Round up to a multiple of the poll time, so that many unknown sends share one lookup.
    const next = Math.ceil((clock.now + pollWait(job.since, clock)) / clock.pollMs) * clock.pollMs;
    return { againInMs: Math.max(1, Math.min(next, deadline) - clock.now) };
  }
  // After a long outage this may be the first lookup, so the time alone does not show that the history is down.
  const failures = (job.retries?.unknown_submit ?? 0) + 1;
  if (search.result === "failed" && failures < LATE_LOOKUPS) {
    const retries = { ...job.retries, unknown_submit: failures };
    const to = { ...job, retries, dueAt: clock.now + pollWait(job.since, clock) };
    return void (await commit(context, [{ from: due, to, event: "lookup_failed" }]));
  }
  // A task may exist that the history does not show, so only the plan or a person may have it sent again.
  if (!(await policyResubmits(context, job, send))) return leaveToPerson(context, due, send);
  return void (await decide(context, due, { action: "resubmit", by: "policy" }));
}

/** The plan that paid for the send must allow it, and so must every plan that might pay for the next. */
async function policyResubmits(context: Context, job: PaidJob, send: Send): Promise<boolean> {
  const next = await Promise.all(wantersOf(job).map((catalog) => importFor(context.ledger, job, catalog)));
  const ids = [...new Set([send.payer, ...next.map(({ id }) => id)])];
  const plans = await findImports(context, ids);
  // The plan's own `unknown_submit` is about footage. Asking the sandbox again is free.
  const byPlan =
    KINDS[job.kind].isFootage &&
    plans.length === ids.length &&
    plans.every(({ policy }) => policy.unknownSubmit === "resubmit");
  const otherwise = byPlan || (send.carriesResult && send.basis === "free") ? "resubmit" : "hold";
  const isAllowed = [send, nextRoute(job)].every(({ unknownSubmit = otherwise }) => unknownSubmit === "resubmit");
  const resubmits = currentSends(job).filter(({ outcome, authorised }) => outcome === "unknown" && authorised).length;
  return isAllowed && resubmits < MOST_RESUBMITS && !job.purchase.cancelWanted;
}

async function leaveToPerson(context: Context, due: Stored<PaidJob>, send: Send, message?: string): Promise<undefined> {
  const fault = message ? ({ class: "unknown_submit", message } as const) : send.fault;
  const to = moveTo(due.record, "needs_attention", context.ledger.now(), { fault });
  await commit(context, [{ from: due, to, event: "not_found" }]);
  if (send.trial) await releaseHeldJobs(context, send.catalog);
  return undefined;
}
