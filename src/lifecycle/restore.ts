import type { Micros } from "../base/money.ts";
import { applyDecision, type Decision } from "./decisions.ts";
import { type Asset, type Clock, type Job, moveTo, type Seed, type Send, type Source } from "./job.ts";
import { tellVideos } from "./resume.ts";
import { patchSend, sendNumbered, withSends } from "./sends.ts";

/** Commits one output of a job: a generation, from one clip where it has one. */
export interface Manifest {
  generation: number;
  attempt: number;
  source?: Source;
  asset: Asset;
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
  sends: Send[];
  manifests: Manifest[];
  decisions: Decision[];
}

/** Brings a job up to its evidence. What the ledger already knows changes nothing, so it is safe at any time. */
export function restore(before: Job, evidence: Evidence, clock: Clock): Job {
  let job = catchUp(before, evidence, clock);
  for (const decision of evidence.decisions) {
    if (decision.number > (job.decisions ?? 0)) job = catchUp(applyDecision(job, decision, clock), evidence, clock);
  }
  return job;
}

function catchUp(before: Job, evidence: Evidence, clock: Clock): Job {
  let job = before;
  if (job.kind === "clip") {
    job = withSends(job, evidence.sends, clock);
    for (const manifest of evidence.manifests) job = withPurchase(job, manifest);
  }
  const manifest = evidence.manifests
    .filter((candidate) => candidate.generation === job.generation)
    .sort((a, b) => (a.source?.generation ?? 0) - (b.source?.generation ?? 0))
    .at(-1);
  return manifest && isNews(job, manifest) ? withManifest(job, manifest, clock) : job;
}

function isNews(job: Job, manifest: Manifest): boolean {
  if (job.endedBy === "person") return false;
  if (job.kind === "clip" || !manifest.source) return !job.asset;
  const known = job.source?.generation ?? 0;
  return manifest.source.generation > known || (manifest.source.generation === known && !job.asset);
}

/** A manifest proves that its send was accepted, even where the receipt was never written. */
function withPurchase<J extends Job>(job: J, manifest: Manifest): J {
  if (job.kind !== "clip") return job;
  const send = sendNumbered(job, manifest.send);
  if (!send) return job;
  const cost = manifest.cost ?? send.cost;
  if (send.outcome === "accepted" && send.cost === cost) return job;
  return patchSend(job, send.number, { outcome: "accepted", task: manifest.task, cost, fault: undefined }) as J;
}

export function withManifest(job: Job, manifest: Manifest, clock: Clock): Job {
  const { passed } = manifest;
  const origin = job.kind === "clip" ? { collecting: manifest.send } : { source: manifest.source };
  const stored: Job = {
    ...withPurchase(job, manifest),
    ...origin,
    asset: { ...manifest.asset, poster: passed?.poster },
    attempts: Math.max(job.attempts, manifest.attempt),
    retries: undefined,
  };
  return passed
    ? afterPassing(stored, passed.awaitsApproval, clock)
    : moveTo(stored, "review", clock.now, { dueAt: clock.now });
}

export function afterPassing(job: Job, awaitsApproval: boolean, clock: Clock): Job {
  if (awaitsApproval) return moveTo(job, "review", clock.now, { awaitsApproval });
  return tellVideos(moveTo(job, "complete", clock.now));
}
