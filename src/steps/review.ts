import { notePassed, outputKey } from "../evidence/job-files.ts";
import type { Stored, Why } from "../ledger/ledger.ts";
import type { Import } from "../lifecycle/catalogs/import.ts";
import { wasApproved } from "../lifecycle/decisions/decisions.ts";
import { type Job, moveTo, type Output } from "../lifecycle/job.ts";
import { KINDS } from "../lifecycle/kinds.ts";
import { stageOf } from "../lifecycle/next-action.ts";
import { afterPassing } from "../lifecycle/restore.ts";
import { afterFault } from "../lifecycle/retry.ts";
import { hasUnconfirmedTask } from "../lifecycle/sends.ts";
import { advance } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { findImports } from "../runtime/ended.ts";
import { faultOf, pauseFor } from "../runtime/faults.ts";
import { inspect } from "./inspections.ts";
import { commitWithDependents } from "./update-dependents.ts";

/** Applies the rules to a stored output. A broken rule goes to a person, and never buys again by itself. */
export async function review(context: Context, due: Stored): Promise<void> {
  const job = due.record;
  const output = job.output as Output;
  const isStillInReview = (now: Job) => stageOf(now) === "review" && now.output?.key === output.key;

  let verdict: Awaited<ReturnType<typeof judge>>;
  try {
    verdict = await judge(context, job, output);
  } catch (error) {
    if (context.stopping.aborted) throw error;
    const fault = faultOf(error);
    await pauseFor(context, fault);
    await advance(context, due, { event: "failed", attempt: { number: job.attempts, fault } }, (now, clock) =>
      isStillInReview(now) ? afterFault(now, fault, "review", clock) : undefined,
    );
    return;
  }

  // An output that storage lost and that was collected again has had its approval.
  const isApproved = wasApproved(job, output.sha256);
  const { problems, poster, awaitsApproval } = verdict;
  const fault =
    problems.length > 0 && !isApproved ? ({ class: "review", message: problems.join("; ") } as const) : undefined;
  const why: Why = { event: fault ? "broke_rule" : "passed", attempt: fault && { number: job.attempts, fault } };
  const conclude = (now: Job, clock = clockOf(context)) => {
    if (!isStillInReview(now)) return undefined;
    const withPoster = { ...now, output: { ...output, poster } };
    return fault
      ? moveTo(withPoster, "needs_attention", clock.now, { fault })
      : afterPassing(withPoster, awaitsApproval && !isApproved, clock);
  };
  const to = conclude(job);
  if (to?.dependentsStale && (await commitWithDependents(context, due, to, why))) return;
  await advance(context, due, why, conclude);
}

export function policyOf(context: Context, { owner }: Job): Promise<Import["policy"]> {
  return context.caches.policies(owner, async () => {
    const [record] = await findImports(context, [owner]);
    if (!record) throw new Error(`Its import ${owner} is not in the ledger.`);
    return record.policy;
  });
}

async function judge(context: Context, job: Job, output: Output) {
  const { storage } = context;
  const policy = await policyOf(context, job);
  // A video over footage needs no approval of its own: the clip had it.
  const isForPerson = !KINDS[job.kind].isVerdict && !job.inputs?.clip;
  const awaitsApproval = (policy.approval === "manual" && isForPerson) || hasUnconfirmedTask(job);
  const { problems, poster: jpeg } = await inspect(context, job, output, policy.decode);
  const poster = jpeg && outputKey(job, output.sha256, "jpg");
  if (poster && jpeg) await storage.put(poster, jpeg);
  if (policy.decode && problems.length === 0) await notePassed(storage, job, { awaitsApproval, poster });
  return { problems, poster, awaitsApproval };
}
