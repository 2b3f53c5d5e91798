import { createIntent, ensureReceipt } from "../evidence/job-files.ts";
import type { Stored } from "../ledger/ledger.ts";
import type { PaidJob, Send } from "../lifecycle/job.ts";
import { resumeFromSends } from "../lifecycle/resume.ts";
import { lastSend, patchSend } from "../lifecycle/sends.ts";
import type { Context } from "../runtime/context.ts";
import { faultOf, pauseFor } from "../runtime/faults.ts";
import { type Lease, withLease } from "../runtime/lease.ts";
import { syncJobFromStorage } from "../runtime/sync-job.ts";
import { choosePayer, type Payer } from "./budget/payer.ts";
import { maySend } from "./may-send.ts";
import { recordOutcome, storeResult } from "./outcome.ts";
import { prepareRequest } from "./prepare.ts";
import { reserve } from "./reserve.ts";
import { sendLock } from "./send-lock.ts";

/*
 * Why nothing is bought twice, although any process may die at any line and Redis may lose any write.
 *
 * A paid job's id is a hash of its request, so whoever wants the same thing gets the same job. A request that may be
 * charged is a *send*. A job's sends are numbered, and `sendOnce` is the only code that makes one.
 *
 *  - A number is used once. Its request leaves only after its *intent* was created in storage, where a file can be
 *    created only once, and no request is ever retried. Of two workers with one number, only one can send.
 *  - A new number is taken only when every earlier send of the generation is closed (may-send.ts). A send whose reply
 *    was lost stays open until its task is found, or a person or the plan allows another (reconcile.ts).
 *  - A Redis that has lost writes cannot get past both. If it has forgotten the last send, it picks a number that is
 *    taken. If it knows the last send but not the decisions before it, `maySend` fails. Either way nothing is sent,
 *    and the job is read back from storage.
 *
 * What follows a send (poll.ts, collect.ts) is free, so it is simply done again after a crash.
 */

export async function buy(context: Context, due: Stored<PaidJob>): Promise<void> {
  const payer = await choosePayer(context, due);
  if (payer) await withLease(context, due, (lease) => sendOnce(context, lease, payer));
}

async function sendOnce(context: Context, lease: Lease<PaidJob>, payer: Payer): Promise<unknown> {
  const { storage } = context;
  const job = lease.stored.record;

  // 1. Free work. The last send's receipt comes first, or a rebuild would take that send for an unknown one.
  const previous = lastSend(job);
  if (previous) await ensureReceipt(storage, job.id, previous);
  const request = await prepareRequest(context, lease);

  // 2. Redis: check `maySend`, take the next number and reserve its price, all in one write.
  const reservation = await reserve(context, lease, payer, request);
  if (reservation === "may_not_send") return syncAndPutBack(context, lease);
  if (reservation === "not_now") return;
  const { stored, send } = reservation;

  const lock = sendLock(context, send.provider);
  try {
    // 3. Storage: create the intent, exclusively.
    const intent = await createIntent(storage, stored.record, send, lock.take).then(
      (isOurs) => (isOurs ? "ours" : "taken"),
      (error) => ({ error }),
    );
    if (intent !== "ours") lock.release();
    if (intent === "taken") return await yieldNumber(context, job, send);
    if (intent !== "ours") return await noteUnsent(context, lease, send, intent.error);

    // 4. The provider: send once. The reply names a task, is the result, refuses, or says nothing that can be used.
    const outcome = await request.send(lock.release);
    lock.release();

    // 5. Storage: a result first, since the provider keeps no copy.
    if (outcome.result) await storeResult(context, job.id, send, outcome.result);

    // 6. Redis and storage, each whether or not the other answers.
    const event = outcome.send.outcome === "failed" ? "task_failed" : undefined;
    await recordOutcome(context, stored, { ...send, ...outcome.send }, { event, facts: outcome.facts });
  } finally {
    lock.release();
  }
}

/** The job is leased although it may not be sent, so the ledger lacks something that storage has. */
async function syncAndPutBack(context: Context, lease: Lease<PaidJob>): Promise<void> {
  await syncJobFromStorage(context, lease.stored.record.id);
  await lease.advance({ event: "put_back" }, (job, clock) => {
    const next = resumeFromSends(job, clock);
    if (next.state !== "ready" || maySend(next)) return next;
    throw new Error("It has a send that its stored decisions do not account for, so it is not sent again.");
  });
}

/** Another send has this number: one that the ledger has forgotten, or the void one of reconcile.ts. */
async function yieldNumber(context: Context, job: PaidJob, send: Send): Promise<void> {
  context.log.info({ job: job.id, send: send.number }, "intent_taken");
  await syncJobFromStorage(context, job.id);
}

/** The intent may or may not be in storage. Nothing was sent, and reconcile.ts closes the number once storage answers. */
async function noteUnsent(context: Context, lease: Lease<PaidJob>, send: Send, error: unknown): Promise<void> {
  const fault = faultOf(error);
  await pauseFor(context, fault);
  await lease.advance({ event: "intent_failed", attempt: { number: send.attempt, fault } }, (job, clock) => ({
    ...patchSend(job, send.number, { unsent: true }),
    lease: undefined,
    fault,
    dueAt: clock.now + clock.retryMs,
  }));
}
