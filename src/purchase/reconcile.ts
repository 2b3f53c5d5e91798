import { batched } from "../base/batched.ts";
import { addReceipt, createIntent, readEvidence } from "../evidence/job-files.ts";
import { readImports } from "../ledger/imports.ts";
import type { Stored } from "../ledger/ledger.ts";
import { countLeaseExpiry } from "../ledger/presence.ts";
import { claimTask } from "../ledger/tasks.ts";
import { type Clip, moveTo, type Send } from "../lifecycle/job.ts";
import { pollWait } from "../lifecycle/retry.ts";
import { currentSends, lastSend, resumeFromSends } from "../lifecycle/sends.ts";
import type { LostSend } from "../providers/contract.ts";
import { record } from "../runtime/advance.ts";
import { type Context, clockOf, perContext } from "../runtime/context.ts";
import { decide } from "../runtime/decide.ts";
import { faultOf } from "../runtime/faults.ts";
import { absorb, recordOutcome } from "../runtime/sync-job.ts";

/** A provider that loses every reply would otherwise be paid without end. */
const MOST_RESUBMITS = 2;
const LATE_LOOKUPS = 5;
/** Unknowns that were woken on the same beat reach the lookup within this. */
const GATHER_MS = 100;

const lookupOf = perContext((context, place) => {
  const [name = "", address] = place.split(" ");
  const find = async (asked: (LostSend & Pick<Send, "mark">)[]) => {
    // A send that two wake-ups ask about must not look like two sends that claim one task.
    const sends = [...new Map(asked.map((send) => [send.mark, send])).values()];
    return context.providers.get(name, address).findSubmissions?.(sends);
  };
  return batched(find, Math.min(GATHER_MS, context.settings.pollMs / 2));
});

/** Works out, from evidence alone, what became of a send that nobody is waiting on. Returns how long to wait, if it must. */
export async function reconcile(context: Context, due: Stored<Clip>): Promise<number | undefined> {
  const { storage } = context;
  const { id } = due.record;
  const send = lastSend(due.record) as Send;
  if (due.record.lease) await countLeaseExpiry(context.ledger);
  // Taking the number first means that its worker, should it wake, cannot send.
  if (send.outcome === "pending") await createIntent(storage, due.record, { ...send, outcome: "void" });
  if (send.unsent) await closeUnsent(context, id, send);

  const stored = await absorb<Clip>(context, id);
  if (stored?.token !== due.token) return undefined;
  if (send.outcome !== "unknown" || send.generation !== due.record.generation) {
    await record(context, [
      { from: due, to: resumeFromSends(due.record, clockOf(context)), event: "resumed", fromEvidence: true },
    ]);
    return undefined;
  }

  const waitedFrom = due.record.since;
  const askedAt = context.ledger.now();
  const search = await lookFor(context, due);
  if (search === "found") return undefined;
  const clock = clockOf(context);
  // A history that does not answer gets as long again.
  const deadline = waitedFrom + clock.reconcileMs * (search === "failed" ? 2 : 1);
  if (askedAt < deadline) {
    // On a common beat, so that many unknowns share one lookup.
    const next = Math.ceil((clock.now + pollWait(waitedFrom, clock)) / clock.pollMs) * clock.pollMs;
    return Math.max(1, Math.min(next, deadline) - clock.now);
  }
  // After a long outage this may be the first lookup, so the time alone does not show that the history is down.
  const failures = (due.record.retries?.unknown_submit ?? 0) + 1;
  if (search === "failed" && failures < LATE_LOOKUPS) {
    const retries = { ...due.record.retries, unknown_submit: failures };
    const to = { ...due.record, retries, dueAt: clock.now + pollWait(waitedFrom, clock) };
    await record(context, [{ from: due, to, event: "lookup_failed" }]);
  } else await applyPolicy(context, due, send);
  return undefined;
}

async function closeUnsent({ storage }: Context, id: string, send: Send): Promise<void> {
  const stored = (await readEvidence(storage, id)).sends.find(({ number }) => number === send.number);
  if (stored?.mark !== send.mark || stored.outcome !== "unknown") return;
  const fault = {
    class: "storage",
    message: "Storage did not confirm the intent, so the request was not sent.",
  } as const;
  await addReceipt(storage, id, { ...send, outcome: "refused", fault });
}

/** Looks for an unknown send in its provider's history, and records the task if it is there. */
export async function lookFor(context: Context, stored: Stored<Clip>): Promise<"found" | "absent" | "failed"> {
  const send = lastSend(stored.record) as Send;
  const { reference, model, at, mark } = send;
  if (!reference) return "absent";
  let task: string | undefined;
  try {
    task = (await lookupOf(context, `${send.provider} ${send.address}`)({ reference, model, at, mark }))?.get(
      reference,
    );
  } catch (error) {
    context.log.warn({ job: stored.record.id, reason: faultOf(error).message }, "lookup_failed");
    return "failed";
  }
  if (!task || (await claimTask(context.ledger, stored.record.id, send, task))) return "absent";
  await recordOutcome(
    context,
    stored,
    { ...send, outcome: "accepted", task, fault: undefined },
    {},
    "found_in_history",
  );
  return "found";
}

async function applyPolicy(context: Context, due: Stored<Clip>, send: Send): Promise<void> {
  const [payer] = await readImports(context.ledger, [send.payer]);
  const resubmits = currentSends(due.record).filter(
    ({ outcome, authorised }) => outcome === "unknown" && authorised,
  ).length;
  if (payer?.policy.unknownSubmit === "resubmit" && resubmits < MOST_RESUBMITS) {
    await decide(context, due, { action: "resubmit", by: "policy" });
    return;
  }
  const to = moveTo(due.record, "needs_attention", context.ledger.now(), { fault: send.fault });
  await record(context, [{ from: due, to, event: "not_found" }]);
}
