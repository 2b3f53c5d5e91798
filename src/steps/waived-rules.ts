import { readEvidence } from "../evidence/job-files.ts";
import { wasApproved } from "../lifecycle/decisions.ts";
import type { Job } from "../lifecycle/job.ts";
import { canBeInherited, withoutInherited } from "../lifecycle/waived-rules.ts";
import { probeVideo } from "../media/inspect/probe.ts";
import { inspectFrames } from "../media/inspect/review.ts";
import type { Storage } from "../storage/storage.ts";

/**
 * Drops the problems that a person has waived by approving the output that the job is made from.
 * An approval does not name the rules that it waived, so that output is inspected again.
 */
export async function withoutWaived(storage: Storage, job: Job, problems: string[], signal: AbortSignal) {
  const [input, source] = [job.inputs?.clip, job.sources?.clip];
  if (!input || !source || !problems.some(canBeInherited)) return problems;
  // From storage, since a record of format 1 does not list its decisions.
  if (!wasApproved(await readEvidence(storage, input), source.sha256)) return problems;
  const clip = await storage.withFile(source.key, async (file) => inspectFrames(file, await probeVideo(file), signal));
  return withoutInherited(problems, clip.problems);
}
