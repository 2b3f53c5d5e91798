import { ceilingsOf } from "../ledger/budget.ts";
import { monthOf } from "../ledger/keys.ts";
import type { Stored } from "../ledger/ledger.ts";
import { moveTo, type PaidJob, type Send } from "../lifecycle/job.ts";
import { ownedBy } from "../lifecycle/ownership.ts";
import { lastSend, mergeSends, nextRoute } from "../lifecycle/sends.ts";
import { commit, untilNoConflict } from "../runtime/advance.ts";
import type { Context } from "../runtime/context.ts";
import type { Lease } from "../runtime/lease.ts";
import { releaseHeldJobs } from "./budget/held-jobs.ts";
import { type Payer, readPayer } from "./budget/payer.ts";
import { holdFor, mostFor } from "./budget/prices.ts";
import { maySend } from "./may-send.ts";
import type { PreparedRequest } from "./prepare.ts";

/** `not_now`: the job was put back or held, or this worker no longer has it. */
export type Reservation = { stored: Stored<PaidJob>; send: Send } | "may_not_send" | "not_now";

/**
 * Adds a pending send to the job and its price to the budget, in one write. commit.lua refuses that write if the job
 * has changed since `maySend` passed it, if the provider is paused, or if the budget no longer has room. Whatever
 * was out of date counts as a conflict, and is read again.
 */
export function reserve(context: Context, lease: Lease<PaidJob>, chosen: Payer, request: PreparedRequest) {
  const { ledger, settings } = context;
  const leased = lease.stored.record;
  let tries = 0;

  return untilNoConflict<PaidJob, Reservation>(ledger, lease.stored, async (from) => {
    if (from?.record.state !== "leased" || from.record.lease?.token !== leased.lease?.token) return "not_now";
    const job = from.record;
    if (!maySend(job)) return "may_not_send";
    // The request was prepared on the job as it was leased.
    if (lastSend(job)?.number !== lastSend(leased)?.number) return putBack(lease);

    const payer = tries++ === 0 ? chosen : await readPayer(ledger, leased, chosen.by);
    const now = ledger.now();
    if (payer.budget.month !== monthOf(now)) return "conflict";
    const hold = holdFor(payer.budget, payer.price);
    if (hold) return putOnHold(context, lease, payer, hold);

    const send = nextSend(leased, payer, request, now);
    const to = moveTo(mergeSends(ownedBy(job, payer.by), [send]), "submitting", now, {
      lease: job.lease,
      dueAt: now + settings.leaseMs,
    });
    const { provider, model, params, requestHash, route } = send;
    const attempt = { number: send.attempt, send: send.number, route, provider, model, params, requestHash };
    const ceilings = send.amount > 0 ? ceilingsOf(payer.budget, mostFor(payer.budget, payer.price)) : [];
    const written = await commit(
      context,
      [{ from, to, event: "submitting", attempt: { ...attempt, adapter: request.adapter } }],
      { reserve: { provider, ceilings } },
    );
    if (written === "paused") return putBack(lease);
    return typeof written === "string" ? "conflict" : { stored: written[0] as Stored<PaidJob>, send };
  });
}

function nextSend(job: PaidJob, { by, price }: Payer, request: PreparedRequest, at: number): Send {
  const route = nextRoute(job);
  return {
    ...route,
    ...request.identity,
    number: (lastSend(job)?.number ?? 0) + 1,
    generation: job.generation,
    attempt: job.attempts,
    at,
    payer: by.id,
    catalog: by.catalog,
    planned: price.planned,
    amount: price.amount,
    basis: price.amount === price.planned ? route.basis : "assumed",
    trial: price.isTrial || undefined,
    outcome: "pending",
  };
}

async function putBack(lease: Lease<PaidJob>): Promise<"not_now"> {
  await lease.advance({ event: "put_back" }, (job, clock) => moveTo(job, "ready", clock.now));
  return "not_now";
}

async function putOnHold(context: Context, lease: Lease<PaidJob>, { by }: Payer, hold: "budget" | "price") {
  // Another job took the budget's last room first. That does not count as an attempt.
  await lease.advance({ event: "held" }, (job, clock) =>
    moveTo({ ...ownedBy(job, by), attempts: job.attempts - 1 }, "held", clock.now, { hold }),
  );
  if (hold === "price") await releaseHeldJobs(context, by.catalog);
  return "not_now" as const;
}
