import { isDeepStrictEqual } from "node:util";
import { holdsSample, type Import } from "./import.ts";
import { type Clip, type Clock, type Job, moveTo, newJob, type Seed, type Video } from "./job.ts";
import { letGo, resume } from "./resume.ts";
import { isPaidFor } from "./sends.ts";

/** The imports that are live, by id. */
export type LiveImports = ReadonlyMap<string, Import>;

export function liveImportsOf(job: Job, live: LiveImports): Import[] {
  return job.imports.flatMap((id) => live.get(id) ?? []).sort((a, b) => b.at - a.at);
}

/** The live imports that may have the job made, its owner first. */
export function payersOf(job: Job, live: LiveImports): Import[] {
  return liveImportsOf(job, live)
    .filter((wanting) => !(holdsSample(wanting) && job.outsideSample?.includes(wanting.id)))
    .sort((a, b) => Number(b.id === job.owner) - Number(a.id === job.owner));
}

/** Notes whose budgets may pay for a clip. */
export function withCatalogs(clip: Clip, payers: Import[]): Clip {
  const catalogs = [...new Set(payers.map(({ catalog }) => catalog))];
  return catalogs.length > 1 || clip.catalogs
    ? { ...clip, catalogs: catalogs.length > 1 ? catalogs : undefined }
    : clip;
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

/** Gives a waiting job to an import that may have it made, or holds it while it is outside the sample of all. */
export function handOver(job: Job, preferred: Import, live: LiveImports, clock: Clock): Job {
  const payers = payersOf(job, live);
  const payer = payers.find(({ id }) => id === preferred.id) ?? payers[0];
  const owned = ownedBy(job.kind === "clip" ? withCatalogs(job, payers) : job, payer ?? preferred);
  if (!payer) return job.hold === "sample" ? owned : moveTo(owned, "held", clock.now, { hold: "sample" });
  return job.state === "ready" || job.hold === "clip" || job.hold === "budget" ? owned : resume(owned, clock);
}

interface Adoption {
  by: Import;
  live: LiveImports;
  /** The product is outside the import's sample. */
  held: boolean;
}

/** The job once an import wants it, made or revived if need be. A video then follows its clip. */
export function adopt(existing: Job | undefined, seed: Seed, { by, live, held }: Adoption, clock: Clock): Job {
  const before = existing ?? newJob(seed, clock.now);
  // Two products of one import may share a clip, and only one be in the sample.
  const isAgain = before.imports.includes(by.id);
  if (isAgain && (held || !before.outsideSample?.includes(by.id))) return before;
  // The last ended import keeps counting a job that is still open. Older ones keep the count they had.
  const lastEnded = before.state === "complete" ? undefined : before.imports.findLast((id) => !live.has(id));
  const imports = isAgain
    ? before.imports
    : [...before.imports.filter((id) => live.has(id) || id === lastEnded), by.id];
  const outside = [
    ...(before.outsideSample ?? []).filter((id) => live.has(id) && id !== by.id),
    ...(held ? [by.id] : []),
  ];
  let job: Job = { ...before, imports, outsideSample: outside.length > 0 ? outside : undefined };
  if (!live.has(by.id)) return existing ? job : letGo(job, clock);

  const owner = existing && live.get(job.owner);
  const isUnderWayElsewhere = owner && owner.catalog !== by.catalog && job.state !== "held" && !wasWithdrawn(job);
  // Its price and fallbacks are the newest plan's, also for a later `regenerate`.
  if (
    job.kind === "clip" &&
    seed.kind === "clip" &&
    !isUnderWayElsewhere &&
    !isDeepStrictEqual(job.routes, seed.routes)
  )
    job = { ...job, routes: seed.routes };
  return isWaiting(job) || wasWithdrawn(job) ? handOver(job, isUnderWayElsewhere ? owner : by, live, clock) : job;
}

/** The job once an import that wanted it has ended. What is paid for is still collected. */
export function withdraw(job: Job, from: Import, live: LiveImports, clip: Clip | undefined, clock: Clock): Job {
  if (["complete", "rejected", "cancelled"].includes(job.state)) return job;
  const [heir] = liveImportsOf(job, live);
  if (heir) return isWaiting(job) ? handOver(job, live.get(job.owner) ?? heir, live, clock) : job;
  const isItsClip = job.kind === "video" && !job.captions && job.hold === "clip";
  const footage = job.kind === "clip" ? job : isItsClip ? clip : undefined;
  if (footage && isPaidFor(footage)) return job;
  return moveTo(job, "cancelled", clock.now, { endedBy: from.standing === "cancelled" ? "import" : "superseded" });
}

/** Keeps a video in step with its clip: waiting for it, made from it, renewed by it, or ended with it. */
export function followClip(video: Video, clip: Clip, live: LiveImports, clock: Clock): Video {
  const cancelledByItself = video.state === "cancelled" && video.endedBy !== "clip";
  if (cancelledByItself || (video.hold === "sample" && clip.endedBy !== "person")) return video;
  const isCurrent = video.source?.generation === clip.generation;
  // What nobody wants starts no work, but it may still be in a feed.
  const isFollowed = video.hold === "clip" || (isCurrent && clip.state === "rejected");
  if (!isFollowed && liveImportsOf(video, live).length === 0) return video;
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
