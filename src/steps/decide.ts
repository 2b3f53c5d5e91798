import { createDecision } from "../ledger/evidence.ts";
import { keys } from "../ledger/keys.ts";
import { BATCH, type Stored } from "../ledger/ledger.ts";
import { applyDecision, type Decision, decisionAbout } from "../lifecycle/decisions.ts";
import { absorb } from "./absorb.ts";
import { advance } from "./advance.ts";
import type { Context } from "./context.ts";

/** Stores a decision, then applies it. False when another got there first; that one is applied instead. */
export async function decide(
  context: Context,
  stored: Stored,
  choice: Pick<Decision, "action" | "by" | "note" | "task">,
): Promise<boolean> {
  const decision = decisionAbout(stored.record, { ...choice, at: context.ledger.now() });
  const { ledger, settings } = context;
  await ledger.redis.zadd(ledger.key(keys.deciding), decision.at + settings.leaseMs, stored.record.id);
  if (!(await createDecision(context.storage, stored.record, decision))) {
    await absorb(context, stored.record.id);
    return false;
  }
  const { action, by, note, task } = choice;
  const attempt = task ? { number: stored.record.attempts, outcome: "accepted", task } : undefined;
  await advance(context, stored, { event: action, by, note, attempt, fromEvidence: true }, (job, clock) =>
    (job.decisions ?? 0) < decision.number ? applyDecision(job, decision, clock) : undefined,
  );
  await ledger.redis.zrem(ledger.key(keys.deciding), stored.record.id);
  return true;
}

/** Applies the decisions whose senders died after storing them, so that none takes effect long after it was made. */
export async function finishDecisions(context: Context): Promise<void> {
  const { ledger } = context;
  const key = ledger.key(keys.deciding);
  for (const id of await ledger.redis.zrangebyscore(key, 0, ledger.now(), "LIMIT", 0, BATCH)) {
    await absorb(context, id);
    await ledger.redis.zrem(key, id);
  }
}
