import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { notePassed, outputKey } from "../evidence/job-files.ts";
import type { Stored, Why } from "../ledger/ledger.ts";
import type { Import } from "../lifecycle/catalogs/import.ts";
import { wasApproved } from "../lifecycle/decisions.ts";
import { isPaid, type Job, moveTo, type Output } from "../lifecycle/job.ts";
import { shapeOf } from "../lifecycle/kinds.ts";
import { stageOf } from "../lifecycle/next-action.ts";
import { afterPassing } from "../lifecycle/restore.ts";
import { afterFault } from "../lifecycle/retry.ts";
import { hasUnconfirmedTask } from "../lifecycle/sends.ts";
import { factProblems, inspectFrames } from "../media/inspect/review.ts";
import { advance } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { findImports } from "../runtime/ended.ts";
import { faultOf, pauseFor } from "../runtime/faults.ts";
import { commitWithDependents } from "./update-dependents.ts";

const decoding = pLimit(availableParallelism());

/** Applies the rules to a stored video. A broken rule goes to a person, and never buys again by itself. */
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
  const { storage, stopping } = context;
  const policy = await policyOf(context, job);
  // A job with inputs needs no approval of its own: they had it.
  const awaitsApproval = (policy.approval === "manual" && !job.inputs) || hasUnconfirmedTask(job);
  const problems = [...factProblems(output, shapeOf(job)), ...(output.flaws ?? [])];
  if (!policy.decode) return { problems, awaitsApproval };

  // A clip is judged once, by itself, so that its approval holds for what is drawn over it. A style may stand still.
  const rules = { black: !job.inputs, frozen: isPaid(job) };
  const inspect = (file: string) => inspectFrames(file, output, { rules, isOurs: !isPaid(job), signal: stopping });
  const frames = await decoding(() => storage.withFile(output.key, inspect));
  problems.push(...frames.problems);
  const poster = frames.poster && outputKey(job, output.sha256, "jpg");
  if (poster && frames.poster) await storage.put(poster, frames.poster);
  if (problems.length === 0) await notePassed(storage, job, { awaitsApproval, poster });
  return { problems, poster, awaitsApproval };
}
