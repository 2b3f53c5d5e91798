import { pageOf } from "../ledger/indexes/reading.ts";
import { keys } from "../ledger/keys.ts";
import type { Change, Ledger, Stored } from "../ledger/ledger.ts";
import { type JobLookup, jobsBehind } from "../lifecycle/dependencies.ts";
import { type Job, markDependentsStale, moveTo, type PaidJob } from "../lifecycle/job.ts";
import { isWanted } from "../lifecycle/ownership.ts";
import { resume } from "../lifecycle/resume.ts";
import { commit } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { findInputs } from "../runtime/inputs.ts";

/* A person who gives up a video, or one thing that it needs, stops the buying of all else that only it needs. */

const PAGE = 50;

/** The wanted videos that are made from the job, directly or not, a few at a time. */
async function* videosFrom(ledger: Ledger, id: string, seen = new Set<string>()): AsyncGenerator<Job[]> {
  for (let ids: string[] = []; ; ) {
    ids = await pageOf(ledger, keys.dependentsOf(id), ids.at(-1), PAGE);
    const unseen = ids.filter((one) => !seen.has(one) && seen.add(one));
    const jobs = [...(await ledger.readMany(unseen)).values()].map(({ record }) => record).filter(isWanted);
    yield jobs.filter(({ purchase }) => !purchase);
    for (const paid of jobs.filter(({ purchase }) => purchase)) yield* videosFrom(ledger, paid.id, seen);
    if (ids.length < PAGE) return;
  }
}

/** Looks at the inputs too, since a video's own state follows theirs only later. */
function isGivenUp(video: Job, find: JobLookup): boolean {
  return [video, ...jobsBehind(video, find)].some(({ endedBy }) => endedBy === "person");
}

async function isUnneeded(context: Context, { id }: Job): Promise<boolean> {
  let hasVideos = false;
  for await (const videos of videosFrom(context.ledger, id)) {
    const find = await findInputs(context, videos);
    if (videos.some((video) => !isGivenUp(video, find))) return false;
    hasVideos ||= videos.length > 0;
  }
  return hasVideos;
}

/** Cancels a job if every video that needs it was given up. True if it did. */
export async function dropIfUnneeded(context: Context, due: Stored<PaidJob>): Promise<boolean> {
  const job = due.record;
  if (!job.purchase.chained || job.lastDecision || !(await isUnneeded(context, job))) return false;
  const to = markDependentsStale(moveTo(job, "cancelled", context.ledger.now(), { endedBy: "unneeded" }));
  await commit(context, [{ from: due, to, event: "withdrawn" }]);
  // The person may have undone their decision between the check and the write.
  if (!(await isUnneeded(context, job))) await reviveUnneeded(context, job);
  return true;
}

/** Once a job is back in use, resumes the jobs that its videos need and `dropIfUnneeded` cancelled. */
export async function reviveUnneeded(context: Context, job: Job): Promise<void> {
  const { ledger } = context;
  for await (const videos of job.purchase ? videosFrom(ledger, job.id) : [[job]]) {
    for (let written: unknown = "conflict"; written === "conflict"; ) {
      const find = await findInputs(context, videos);
      const needed = videos.flatMap((video) => (isGivenUp(video, find) ? [] : jobsBehind(video, find)));
      const dropped = await ledger.readMany(needed.flatMap(({ id, endedBy }) => (endedBy === "unneeded" ? id : [])));
      const changes = [...dropped.values()].flatMap((from): Change[] => {
        const to = markDependentsStale(resume(from.record, clockOf(context)));
        return from.record.endedBy === "unneeded" ? [{ from, to, event: "wanted_again" }] : [];
      });
      written = await commit(context, changes);
    }
  }
}
