import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { recent } from "../base/recent.ts";
import { notePassed, outputKey } from "../evidence/job-files.ts";
import { readImports } from "../ledger/imports.ts";
import type { Stored } from "../ledger/ledger.ts";
import type { Import } from "../lifecycle/import.ts";
import { type Asset, type Job, moveTo, shapeOf } from "../lifecycle/job.ts";
import { stageOf } from "../lifecycle/next-action.ts";
import { afterPassing } from "../lifecycle/restore.ts";
import { afterFault } from "../lifecycle/retry.ts";
import { factProblems, inspectFrames } from "../media/inspect/review.ts";
import { advance, type Move } from "../runtime/advance.ts";
import { type Context, clockOf, perContext } from "../runtime/context.ts";
import { faultOf, pauseFor } from "../runtime/faults.ts";
import { recordWithVideos } from "./update-dependents.ts";

const decoding = pLimit(availableParallelism());
/** An import's policy never changes. */
const policies = perContext(() => recent<Import["policy"]>(100));

/** Applies the rules to a stored video. A broken rule goes to a person, and never buys again by itself. */
export async function review(context: Context, due: Stored): Promise<void> {
  const job = due.record;
  const asset = job.asset as Asset;
  const whileInReview =
    (move: Move<Job>): Move<Job> =>
    (now, clock) =>
      stageOf(now) === "review" && now.asset?.key === asset.key ? move(now, clock) : undefined;

  let verdict: Awaited<ReturnType<typeof judge>>;
  try {
    verdict = await judge(context, job, asset);
  } catch (error) {
    if (context.stopping.aborted) throw error;
    const fault = faultOf(error);
    await pauseFor(context, fault);
    await advance(
      context,
      due,
      { event: "failed", attempt: { number: job.attempts, fault } },
      whileInReview((now, clock) => afterFault(now, fault, "review", clock)),
    );
    return;
  }

  const { problems, poster, awaitsApproval } = verdict;
  const fault = problems.length > 0 ? ({ class: "review", message: problems.join(" ") } as const) : undefined;
  const why = { event: fault ? "broke_rule" : "passed", attempt: fault && { number: job.attempts, fault } };
  const conclude = whileInReview((now, clock) => {
    const withPoster = { ...now, asset: { ...asset, poster } };
    return fault
      ? moveTo(withPoster, "needs_attention", clock.now, { fault })
      : afterPassing(withPoster, awaitsApproval, clock);
  });
  const to = conclude(job, clockOf(context));
  if (to?.kind === "clip" && to.videosBehind && (await recordWithVideos(context, due, to, why))) return;
  await advance(context, due, why, conclude);
}

async function judge(context: Context, job: Job, asset: Asset) {
  const { ledger, storage, stopping } = context;
  const policy = await policies(context)(job.owner, async () => {
    const [owner] = await readImports(ledger, [job.owner]);
    if (!owner) throw new Error(`Its import ${job.owner} is not in the ledger.`);
    return owner.policy;
  });
  // A video over a clip needs no approval of its own: the clip had it.
  const awaitsApproval = policy.approval === "manual" && (job.kind === "clip" || !job.clip);
  const problems = factProblems(asset, shapeOf(job));
  if (!policy.decode) return { problems, awaitsApproval };

  const frames = await decoding(() => storage.withFile(asset.key, (file) => inspectFrames(file, asset, stopping)));
  problems.push(...frames.problems);
  const poster = frames.poster && outputKey(job, asset.sha256, "jpg");
  if (poster && frames.poster) await storage.put(poster, frames.poster);
  if (problems.length === 0) await notePassed(storage, job, { awaitsApproval, poster });
  return { problems, poster, awaitsApproval };
}
