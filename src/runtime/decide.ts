import { createDecision } from "../evidence/job-files.ts";
import type { Stored } from "../ledger/ledger.ts";
import { expectDecision, overdueDecisions, stopExpectingDecision } from "../ledger/pending-decisions.ts";
import { applyDecision, type Choice, decisionAbout } from "../lifecycle/decisions/decisions.ts";
import type { Decision, Job } from "../lifecycle/job.ts";
import { mergeSends, sendsOf } from "../lifecycle/sends.ts";
import { advance } from "./advance.ts";
import type { Context } from "./context.ts";
import { syncJobFromStorage } from "./sync-job.ts";

/** `overtaken`: another decision was stored first, and that one is applied instead. */
export type DecisionOutcome = NonNullable<Decision["effect"]> | "overtaken";

/** Stores a decision, then applies it, and says what it did. */
export async function decide(context: Context, stored: Stored, choice: Choice): Promise<DecisionOutcome> {
  const { ledger, storage, settings } = context;
  const { id } = stored.record;
  const decision = decisionAbout(stored.record, choice, ledger.now());
  await expectDecision(ledger, id, decision.at + settings.leaseMs);
  if (!(await createDecision(storage, stored.record, decision))) {
    await syncJobFromStorage(context, id);
    return "overtaken";
  }
  const { action, by, note, task } = choice;
  const attempt = task ? { number: stored.record.attempts, outcome: "accepted", task } : undefined;
  let decided = await advance(context, stored, { event: action, by, note, attempt }, (job, clock) =>
    isAsFarAs(job, stored.record) ? applyDecision(job, decision, clock) : undefined,
  );
  // Redis has gone back since the job was read, and lacks some of what the decider saw.
  if ((decided?.record.lastDecision ?? 0) < decision.number) decided = await syncJobFromStorage(context, id);
  await stopExpectingDecision(ledger, id);
  return decided?.record.decisions?.find(({ number }) => number === decision.number)?.effect ?? "none";
}

/** Whether the job has the decisions of `seen` and no others, and lacks none of its sends nor its output. */
function isAsFarAs(job: Job, seen: Job): boolean {
  const lacksOutput = seen.output !== undefined && job.output === undefined;
  return job.lastDecision === seen.lastDecision && mergeSends(job, sendsOf(seen)) === job && !lacksOutput;
}

/** Applies the decisions whose senders died after storing them, so that none takes effect long after it was made. */
export async function finishDecisions(context: Context): Promise<void> {
  for (const id of await overdueDecisions(context.ledger)) {
    await syncJobFromStorage(context, id);
    await stopExpectingDecision(context.ledger, id);
  }
}
