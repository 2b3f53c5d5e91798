import { type Clock, type Job, markDependentsStale, moveTo } from "./job.ts";
import { isWanted } from "./ownership.ts";
import { resume } from "./resume.ts";

const GONE = {
  class: "output_gone",
  message: "Storage lost its output, and there is no task to collect it from.",
} as const;

/** A free job whose files `prune` has deleted. It is made again if a slot wants it. */
export function afterPruning(job: Job): Job {
  const blank = { ...job, output: undefined, earlier: undefined };
  if (job.endedBy === "person") return blank;
  return moveTo({ ...blank, sources: undefined }, "cancelled", job.since, { endedBy: "superseded" });
}

/** The job once storage has lost some of the files that it names: it collects or draws them again, and never buys. */
export function afterLosingFiles(before: Job, lost: ReadonlySet<string>, clock: Clock): Job {
  const isLost = (file: { key: string } | undefined) => file !== undefined && lost.has(file.key);
  const job = isLost(before.earlier) ? markDependentsStale({ ...before, earlier: undefined }) : before;
  const mustStartOver = job.output ? isLost(job.output) : Object.values(job.sources ?? {}).some(isLost);
  if (!mustStartOver) return job;
  if (job.endedBy) return { ...job, output: undefined, sources: job.endedBy === "person" ? job.sources : undefined };

  const blank = { ...job, output: undefined, sources: undefined };
  if (!job.purchase && !isWanted(job)) return moveTo(blank, "cancelled", clock.now, { endedBy: "superseded" });
  const resumed = resume(blank, clock);
  const isGone = job.purchase && job.output && resumed.state !== "accepted";
  return isGone ? moveTo(blank, "dead", clock.now, { fault: GONE }) : resumed;
}
