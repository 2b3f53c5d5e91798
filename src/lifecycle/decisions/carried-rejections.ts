import { hashJson } from "../../base/hash.ts";
import { type Clock, complete, type Decision, type Job, moveTo, type Seed, type UsedOutputs } from "../job.ts";
import { isPassThrough, KINDS, type VideoSpec } from "../kinds.ts";
import { isWanted } from "../ownership.ts";
import { resume } from "../resume.ts";

/*
 * A person's rejection of a video holds for every video that has the same subject, until a person approves one of those.
 * A carried rejection is not a decision of its own: it is worked out from the stored ones, also after a rebuild.
 */

/** A rejection, or an approval that takes one back, with the id of the video that it was made about. */
export type SlotDecision = Pick<Decision, "action" | "by" | "at" | "note"> & { job: string };

/** The latest decision about each subject. */
export type SlotDecisions = ReadonlyMap<string, SlotDecision>;

export function fillsSlot<S extends Seed>(job: S): job is S & { spec: VideoSpec } {
  return !KINDS[job.kind].isInput;
}

/**
 * What a decision about the video is taken to be about: this footage in this slot, or for a video from photos, all that
 * its user and models gave. A built-in style's content is ours, so it is left out. Undefined while the footage is not known.
 */
export function subjectOf(job: Seed, sources: UsedOutputs | undefined): string | undefined {
  if (!fillsSlot(job) || (job.inputs && !sources)) return undefined;
  const { catalog, product, template, spec } = job;
  const slot = [catalog, product, template, spec.locale, spec.ratio, spec.variant];
  // A key names the clip, its generation and its bytes.
  if (sources?.clip) return hashJson([slot, [sources.clip.key]]);
  const isBuiltIn = spec.look && !spec.look.style.endsWith(".html");
  const given = isBuiltIn ? { ...spec, look: { ...spec.look, styleHash: undefined } } : spec;
  const bought = Object.values(sources ?? {}).map(({ key }) => key);
  return hashJson([slot, given, ...bought.sort()]);
}

export function isRejectedByPerson(job: Job): boolean {
  return job.state === "rejected" && job.endedBy === "person";
}

export function hasSlotDecision(job: Job): boolean {
  return fillsSlot(job) && (isRejectedByPerson(job) || job.decisions?.some(({ takesBack }) => takesBack) === true);
}

export function slotDecisionsOf(videos: Job[]): SlotDecisions {
  const latest = new Map<string, SlotDecision>();
  for (const video of videos) {
    const decisions = video.decisions ?? [];
    const rejection = isRejectedByPerson(video) && decisions.findLast(({ action }) => action === "reject");
    const inForce = [...decisions.filter(({ takesBack }) => takesBack), ...(rejection ? [rejection] : [])];
    for (const { action, by, at, note, sources } of inForce) {
      const subject = subjectOf(video, sources);
      if (subject && at >= (latest.get(subject)?.at ?? 0)) latest.set(subject, { job: video.id, action, by, at, note });
    }
  }
  return latest;
}

/** A held video is left alone until it is released, and an ended one until it is revived. */
export function canCarryRejection(job: Job): boolean {
  return fillsSlot(job) && job.state !== "held" && (!job.endedBy || job.carried !== undefined);
}

function rejectionFor(job: Job, decisions: SlotDecisions): SlotDecision | undefined {
  const decision = decisions.size > 0 ? decisions.get(subjectOf(job, job.sources) ?? "") : undefined;
  return decision?.action === "reject" ? decision : undefined;
}

/** Rejects the video if the latest decision about its subject is a rejection. It keeps its output, for when that is taken back. */
export function carryRejection(job: Job, decisions: SlotDecisions, clock: Clock): Job {
  const rejection = canCarryRejection(job) && rejectionFor(job, decisions);
  if (!rejection || (job.carried?.job === rejection.job && job.carried.at === rejection.at)) return job;
  const { action, ...carried } = rejection;
  return moveTo({ ...job, earlier: undefined }, "rejected", clock.now, { endedBy: "carried", carried });
}

/** Like `carryRejection`, and lets the video go on once the rejection that it carries no longer stands. */
export function followSlotDecisions(job: Job, decisions: SlotDecisions, clock: Clock): Job {
  if (!job.carried || rejectionFor(job, decisions)) return carryRejection(job, decisions, clock);
  if (!isWanted(job)) return moveTo(job, "cancelled", clock.now, { endedBy: "superseded" });
  return isPassThrough(job) && job.output ? complete(job, clock.now) : resume(job, clock);
}
