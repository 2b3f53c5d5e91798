import { type Clock, type Job, moveTo } from "./job.ts";
import { resumeFromSends } from "./sends.ts";

/** Sets a stopped job going again from the last step that was paid for. */
export function resume(stopped: Job, clock: Clock): Job {
  const job = { ...stopped, retries: undefined };
  if (job.asset) return moveTo(job, "review", clock.now, { dueAt: clock.now });
  return job.kind === "clip" ? resumeFromSends(job, clock) : letGo(job, clock);
}

/** Lifts a hold. A video still waits for its clip. */
export function letGo(job: Job, clock: Clock): Job {
  if (job.kind === "video" && job.clip && !job.source) return moveTo(job, "held", clock.now, { hold: "clip" });
  return moveTo(job, "ready", clock.now);
}

/** Has the clip's videos follow it, once it is recorded. */
export function tellVideos(job: Job): Job {
  return job.kind === "clip" ? { ...job, videosBehind: true } : job;
}
