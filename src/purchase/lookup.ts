import { batched } from "../base/batched.ts";
import type { Stored } from "../ledger/ledger.ts";
import { claimTask } from "../ledger/tasks.ts";
import type { PaidJob, Send } from "../lifecycle/job.ts";
import { lastSend, sendsOf } from "../lifecycle/sends.ts";
import type { Context } from "../runtime/context.ts";
import { faultOf } from "../runtime/faults.ts";
import { recordOutcome } from "./outcome.ts";

/** How long a lookup waits for other unknown sends that were woken at the same time. */
const GATHER_MS = 100;

/** `absent`: no unclaimed task matches. `taken`: a person has attached its task to the job `by`. */
export type Search = { result: "found" | "absent" | "failed" } | { result: "taken"; task: string; by: string };

type Sought = Send & { others: string[] };

function lookupAt(context: Context, { provider, address }: Send) {
  const find = async (asked: Sought[]) => {
    // A send that two wake-ups ask about must not look like two sends that claim one task.
    const sends = [...new Map(asked.map((send) => [send.nonce, send])).values()];
    const lost = sends.map(({ reference = "", model, at, others }) => ({ reference, model, at, others }));
    return context.providers.get(provider, address).findSubmissions?.(lost);
  };
  const place = `${provider} ${address}`;
  const lookup = context.lookups.get(place) ?? batched(find, Math.min(GATHER_MS, context.settings.pollMs / 2));
  context.lookups.set(place, lookup);
  return lookup;
}

/** Looks for an unknown send in its provider's history, and records the task if it is there. */
export async function lookFor(context: Context, stored: Stored<PaidJob>, send: Send): Promise<Search> {
  const { id } = stored.record;
  if (!send.reference) return { result: "absent" };
  let task: string | undefined;
  try {
    const others = sendsOf(stored.record).flatMap((other) => other.task ?? []);
    task = (await lookupAt(context, send)({ ...send, others }))?.get(send.reference);
  } catch (error) {
    context.log.warn({ job: id, reason: faultOf(error).message }, "lookup_failed");
    return { result: "failed" };
  }
  // Never take a task again that a person has detached from this send.
  if (!task || send.detached?.includes(task)) return { result: "absent" };
  const holder = await claimTask(context, id, send, task);
  // Unless a person attached it there, the task is the other job's own, and its request only looks the same.
  if (holder)
    return (await isAttachedTo(context, holder, task)) ? { result: "taken", task, by: holder } : { result: "absent" };
  const found: Send = { ...send, outcome: "accepted", task, fault: undefined };
  await recordOutcome(context, stored, found, { event: "found_in_history" });
  return { result: "found" };
}

async function isAttachedTo({ ledger }: Context, id: string, task: string): Promise<boolean> {
  const holder = await ledger.read(id);
  const send = holder && lastSend(holder.record);
  return send?.task === task && send.attached !== undefined;
}

export function describeTaken({ task, by }: Search & { result: "taken" }): string {
  return `The provider lists task ${task} for this submit, and that task is attached to ${by}. Detach it there, and attach it here.`;
}
