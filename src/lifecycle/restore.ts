import type { Micros } from "../base/money.ts";
import { applyDecision } from "./decisions/decisions.ts";
import {
  type Clock,
  complete,
  type Decision,
  isPaid,
  type Job,
  moveTo,
  type Output,
  patchPurchase,
  revisionOf,
  type Seed,
  type Send,
  type UsedOutputs,
} from "./job.ts";
import { withSends } from "./resume.ts";

/** Commits one output of a job: a generation, from certain outputs of its inputs where it has any. */
export interface Manifest {
  generation: number;
  attempt: number;
  sources?: UsedOutputs;
  output: Output;
  /** The send that bought it. */
  send?: number;
  task?: string;
  cost?: Micros;
  /** Saves decoding it again after a rebuild. */
  passed?: { awaitsApproval: boolean; poster?: string };
}

/** All that storage knows of one job. */
export interface Evidence {
  seed?: Seed;
  /** Each send as its intent gives it, and again as each receipt or manifest does. */
  sends: Send[];
  manifests: Manifest[];
  decisions: Decision[];
}

/** Brings a job up to its evidence. What the ledger already knows changes nothing, so it is safe at any time. */
export function restore(before: Job, evidence: Evidence, clock: Clock): Job {
  let job = withEvidence(before, evidence, clock);
  for (const decision of evidence.decisions) {
    if (decision.number > (job.lastDecision ?? 0))
      job = withEvidence(applyDecision(job, decision, clock), evidence, clock);
  }
  return job;
}

function withEvidence(before: Job, evidence: Evidence, clock: Clock): Job {
  const job = isPaid(before) ? withSends(before, evidence.sends, clock) : before;
  const manifest = evidence.manifests
    .filter((candidate) => candidate.generation === job.generation)
    .sort((a, b) => revisionOf(a.sources) - revisionOf(b.sources))
    .at(-1);
  return manifest && isNews(job, manifest) ? withManifest(job, manifest, clock) : job;
}

function isNews(job: Job, manifest: Manifest): boolean {
  if (job.endedBy === "person" || job.carried) return false;
  if (job.purchase) return !job.output;
  const [known, found] = [revisionOf(job.sources), revisionOf(manifest.sources)];
  return found > known || (found === known && !job.output);
}

export function withManifest(job: Job, manifest: Manifest, clock: Clock): Job {
  const { passed, sources } = manifest;
  const stored: Job = {
    ...patchPurchase(job, { collecting: manifest.send, cancelWanted: undefined }),
    sources,
    output: { ...manifest.output, poster: passed?.poster },
    attempts: Math.max(job.attempts, manifest.attempt),
    retries: undefined,
  };
  return passed
    ? afterPassing(stored, passed.awaitsApproval, clock)
    : moveTo(stored, "review", clock.now, { dueAt: clock.now });
}

export function afterPassing(job: Job, awaitsApproval: boolean, clock: Clock): Job {
  return awaitsApproval ? moveTo(job, "review", clock.now, { awaitsApproval }) : complete(job, clock.now);
}
