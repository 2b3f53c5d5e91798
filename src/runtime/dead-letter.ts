import { deadLetterId } from "../../queues/ids.ts";
import type { DeadLetter } from "../../queues/payloads.ts";
import { toUsd } from "../base/money.ts";
import { pageOf, sizeOf } from "../ledger/indexes/reading.ts";
import { keys } from "../ledger/keys.ts";
import { adviceFor, costOf } from "../lifecycle/decisions/advice.ts";
import { type Job, labelOf } from "../lifecycle/job.ts";
import type { Context } from "./context.ts";

/** Up to this many, the sweep compares the ids; beyond it, only when the counts differ. */
const ALWAYS_COMPARED = 1000;

export async function mirrorDeadLetter({ queues }: Context, job: Job): Promise<void> {
  const queue = queues.get("dead-letter");
  const jobId = deadLetterId(job.id);
  await queue.remove(jobId);
  if (job.state !== "dead") return;
  const letter: DeadLetter = {
    id: job.id,
    error: job.fault?.class ?? "",
    cause: job.fault?.message ?? "",
    next_step: adviceFor(job),
    redrive_cost_usd: toUsd(costOf(job, "redrive")),
  };
  await queue.add(labelOf(job), letter, { jobId });
}

/** The jobs that are dead and have no letter, or the other way round. */
export async function deadLetterDrift({ ledger, queues }: Context): Promise<string[]> {
  const letters = new Set(
    (await queues.get("dead-letter").getRanges(["waiting"], 0, -1)).map((id) => id.replace(deadLetterId(""), "")),
  );
  const dead = await pageOf(ledger, keys.state("dead"), undefined, -1);
  return [...dead.filter((id) => !letters.delete(id)), ...letters];
}

export async function repairDeadLetters(context: Context): Promise<void> {
  const queue = context.queues.get("dead-letter");
  const dead = await sizeOf(context.ledger, keys.state("dead"));
  if (dead > ALWAYS_COMPARED && dead === (await queue.getWaitingCount())) return;
  for (const id of await deadLetterDrift(context)) {
    const stored = await context.ledger.read(id);
    if (stored) await mirrorDeadLetter(context, stored.record);
    else await queue.remove(deadLetterId(id));
  }
}
