import { holdsSample, type Import } from "./import.ts";
import { type Clip, type Clock, type Job, moveTo, newJob, type Seed, type Video } from "./job.ts";
import { letGo, resume } from "./resume.ts";
import { isPaidFor } from "./sends.ts";

/** The imports that are live, by id. */
export type LiveImports = ReadonlyMap<string, Import>;

export function liveImportsOf(job: Job, live: LiveImports): Import[] {
  return job.imports.flatMap((id) => live.get(id) ?? []).sort((a, b) => b.at - a.at);
}

export function ownedBy<J extends Job>(job: J, owner: Import): J {
  return job.owner === owner.id ? job : { ...job, owner: owner.id, catalog: owner.catalog };
}

function wasWithdrawn(job: Job): boolean {
  return job.endedBy === "superseded" || job.endedBy === "import";
}

function isWaiting(job: Job): boolean {
  return job.state === "held" || job.state === "ready";
}

function holdForSample(job: Job, clock: Clock): Job {
  return job.hold === "sample" ? job : moveTo(job, "held", clock.now, { hold: "sample" });
}

interface Adoption {
  by: Import;
  live: LiveImports;
  /** The product is outside the import's sample. */
  held: boolean;
}

/** The job once an import wants it, made or revived if need be. A video then follows its clip. */
export function adopt(existing: Job | undefined, seed: Seed, { by, live, held }: Adoption, clock: Clock): Job {
  if (existing?.imports.includes(by.id)) return existing.hold === "sample" && !held ? letGo(existing, clock) : existing;
  const before = existing ?? newJob(seed, clock.now);
  // The last ended import keeps counting a job that is still open. Older ones keep the count they had.
  const lastEnded = before.state === "complete" ? undefined : before.imports.findLast((id) => !live.has(id));
  const imports = [...before.imports.filter((id) => live.has(id) || id === lastEnded), by.id];
  let job: Job = { ...before, imports };
  if (!live.has(by.id)) return existing ? job : letGo(job, clock);

  const owner = existing && live.get(job.owner);
  const goesOnUnderOwner =
    owner && owner.id !== by.id && (held || (job.state !== "held" && owner.catalog !== by.catalog));
  if (goesOnUnderOwner && !wasWithdrawn(job)) return job;
  if (job.kind === "clip" && seed.kind === "clip" && !job.asset) job = { ...job, routes: seed.routes };
  if (!isWaiting(job) && !wasWithdrawn(job)) return job;
  job = ownedBy(job, by);
  if (held) return holdForSample(job, clock);
  if (wasWithdrawn(job)) return resume(job, clock);
  return existing && job.hold !== "sample" ? job : letGo(job, clock);
}

/** The job once an import that wanted it has ended. What is paid for is still collected. */
export function withdraw(job: Job, from: Import, live: LiveImports, clip: Clip | undefined, clock: Clock): Job {
  if (["complete", "rejected", "cancelled"].includes(job.state)) return job;
  const [heir] = liveImportsOf(job, live);
  if (heir) return live.has(job.owner) || !isWaiting(job) ? job : inherit(job, heir, clock);
  const isItsClip = job.kind === "video" && !job.captions && job.hold === "clip";
  const footage = job.kind === "clip" ? job : isItsClip ? clip : undefined;
  if (footage && isPaidFor(footage)) return job;
  return moveTo(job, "cancelled", clock.now, { endedBy: from.standing === "cancelled" ? "import" : "superseded" });
}

function inherit(job: Job, heir: Import, clock: Clock): Job {
  const owned = ownedBy(job, heir);
  if (job.state !== "held" || job.hold === "clip") return owned;
  return holdsSample(heir) && job.hold === "sample" ? owned : letGo(owned, clock);
}

/** Keeps a video in step with its clip: waiting for it, made from it, renewed by it, or ended with it. */
export function followClip(video: Video, clip: Clip, live: LiveImports, clock: Clock): Video {
  const cancelledByItself = video.state === "cancelled" && video.endedBy !== "clip";
  if (cancelledByItself || video.hold === "sample") return video;
  if (video.hold !== "clip" && liveImportsOf(video, live).length === 0) return video;
  const isCurrent = video.source?.generation === clip.generation;
  if (isCurrent && video.endedBy === "person") return video;

  const blank = { ...video, source: undefined, asset: undefined, retries: undefined };
  if (clip.state === "rejected" || clip.state === "cancelled") {
    return video.state === clip.state ? video : moveTo(blank, clip.state, clock.now, { endedBy: "clip" });
  }
  if (clip.state !== "complete" || !clip.asset) {
    // After a rebuild a clip is reviewed again, and what was made from it stands meanwhile.
    return video.hold === "clip" || isCurrent ? video : moveTo(blank, "held", clock.now, { hold: "clip" });
  }
  if (isCurrent && (video.captions || video.state === "complete")) return video;
  const source = { generation: clip.generation, key: clip.asset.key, sha256: clip.asset.sha256 };
  if (video.captions) return moveTo({ ...blank, source }, "ready", clock.now);
  return moveTo({ ...blank, source, asset: clip.asset }, "complete", clock.now);
}
