import { createDecision } from "../evidence/job-files.ts";
import type { Stored } from "../ledger/ledger.ts";
import { expectDecision, overdueDecisions, stopExpectingDecision } from "../ledger/pending-decisions.ts";
import { applyDecision, type Decision, decisionAbout } from "../lifecycle/decisions.ts";
import { advance } from "./advance.ts";
import type { Context } from "./context.ts";
import { absorb } from "./sync-job.ts";

/** Stores a decision, then applies it. False when another got there first; that one is applied instead. */
export async function decide(
  context: Context,
  stored: Stored,
  choice: Pick<Decision, "action" | "by" | "note" | "task">,
): Promise<boolean> {
  const decision = decisionAbout(stored.record, { ...choice, at: context.ledger.now() });
  const { ledger, settings } = context;
  await expectDecision(ledger, stored.record.id, decision.at + settings.leaseMs);
  if (!(await createDecision(context.storage, stored.record, decision))) {
    await absorb(context, stored.record.id);
    return false;
  }
  const { action, by, note, task } = choice;
  const attempt = task ? { number: stored.record.attempts, outcome: "accepted", task } : undefined;
  await advance(context, stored, { event: action, by, note, attempt, fromEvidence: true }, (job, clock) =>
    (job.decisions ?? 0) < decision.number ? applyDecision(job, decision, clock) : undefined,
  );
  await stopExpectingDecision(ledger, stored.record.id);
  return true;
}

/** Applies the decisions whose senders died after storing them, so that none takes effect long after it was made. */
export async function finishDecisions(context: Context): Promise<void> {
  for (const id of await overdueDecisions(context.ledger)) {
    await absorb(context, id);
    await stopExpectingDecision(context.ledger, id);
  }
}
