import { setTimeout as sleep } from "node:timers/promises";
import { addReceipt, ensureReceipt, storeReply } from "../evidence/job-files.ts";
import type { AttemptFacts } from "../ledger/history/entries.ts";
import { LedgerLost, type Stored, type Why } from "../ledger/ledger.ts";
import type { PaidJob, Send } from "../lifecycle/job.ts";
import type { ChatReply } from "../lifecycle/replies.ts";
import { withSends } from "../lifecycle/resume.ts";
import { type JobEvent, jobCanMove } from "../lifecycle/transitions.ts";
import { commitOne, untilNoConflict } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { faultOf, pauseFor } from "../runtime/faults.ts";
import { syncJobFromStorage } from "../runtime/sync-job.ts";
import { StorageUnavailable } from "../storage/storage.ts";
import { releaseHeldJobs } from "./budget/held-jobs.ts";

const RETRY_MS = 200;

/**
 * Records what became of a send, in the ledger and as a receipt in storage. Either one is enough to collect the task.
 * It does so even for a worker that has lost its lease, since nobody else may ever learn the task's id.
 */
export async function recordOutcome(
  context: Context,
  stored: Stored<PaidJob>,
  send: Send,
  { event = send.outcome as JobEvent, facts }: { event?: JobEvent; facts?: Partial<AttemptFacts> } = {},
): Promise<void> {
  const { outcome, task, fault, cost } = send;
  const why = { event, attempt: { number: send.attempt, outcome, task, fault, cost, ...facts } };
  const results = await Promise.allSettled([
    recordInLedger(context, stored, send, why),
    addReceipt(context.storage, stored.record.id, send).catch((error) => pauseFor(context, faultOf(error))),
  ]);
  for (const result of results) if (result.status === "rejected") throw result.reason;
  if (send.trial && outcome !== "accepted" && outcome !== "unknown") await releaseHeldJobs(context, send.catalog);
}

/** Keeps trying while storage is down. A worker that is stopped meanwhile leaves the send unknown. */
export async function storeResult(context: Context, id: string, send: Send, result: Buffer | ChatReply): Promise<void> {
  for (;;) {
    try {
      return await storeReply(context.storage, id, send, result);
    } catch (error) {
      const fault = faultOf(error);
      if (fault.class !== "storage" || context.stopping.aborted) throw error;
      await pauseFor(context, fault).catch(() => {});
      await sleep(RETRY_MS);
    }
  }
}

async function recordInLedger(context: Context, stored: Stored<PaidJob>, send: Send, why: Why): Promise<void> {
  const { id } = stored.record;
  if (send.outcome === "refused" && send.fault) await pauseFor(context, send.fault, send);
  for (let known: Stored<PaidJob> | string = stored; ; known = id) {
    try {
      if (await applyOutcome(context, known, send, why)) return;
      await ensureReceipt(context.storage, id, send);
      await syncJobFromStorage(context, id);
      return;
    } catch (error) {
      // Wait for a rebuild to end: it may have listed this job's folder before the receipt was in it.
      const mayPass = error instanceof LedgerLost || error instanceof StorageUnavailable;
      if (!mayPass || context.stopping.aborted) throw error;
      await sleep(RETRY_MS);
    }
  }
}

/** False when the ledger has forgotten the job, or the event does not apply in the job's state. */
function applyOutcome(context: Context, known: Stored<PaidJob> | string, send: Send, why: Why): Promise<boolean> {
  return untilNoConflict<PaidJob, boolean>(context.ledger, known, async (from) => {
    if (!from) return false;
    const to = withSends(from.record, [send], clockOf(context));
    if (to === from.record) return true;
    if (!jobCanMove(why.event, from.record.state, to.state)) return false;
    return (await commitOne(context, { from, to, ...why })) === "conflict" ? "conflict" : true;
  });
}
