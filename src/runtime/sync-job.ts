import { readEvidence } from "../evidence/job-files.ts";
import type { Stored } from "../ledger/ledger.ts";
import { fillsSlot } from "../lifecycle/decisions/carried-rejections.ts";
import { type Job, newJob } from "../lifecycle/job.ts";
import { markedIfUnused } from "../lifecycle/ownership.ts";
import { restore } from "../lifecycle/restore.ts";
import { releaseHold } from "../lifecycle/resume.ts";
import { FROM_STORAGE } from "../lifecycle/transitions.ts";
import { commitOne, untilNoConflict } from "./advance.ts";
import { type Context, clockOf } from "./context.ts";
import { asRecalled, commitRecalling, findEndedJobs } from "./ended.ts";

/** Reads what storage knows of a job into the ledger, whoever holds its lease, and even if the ledger has forgotten it. */
export async function syncJobFromStorage(context: Context, id: string): Promise<Stored | undefined> {
  const evidence = await readEvidence(context.storage, id);
  const { seed } = evidence;
  return untilNoConflict<Job, Stored | undefined>(context.ledger, id, async (from) => {
    const clock = clockOf(context);
    const [ended] = from ? [] : await findEndedJobs(context, [id]);
    if (ended) {
      const to = { ...(await asRecalled(context, ended)), unusedSince: clock.now };
      const written = await commitRecalling(context, [{ from, to, event: "recalled" }], new Map([[id, ended]]));
      return typeof written === "string" ? "conflict" : (written[0] as Stored);
    }
    if (!seed) return from;
    const restored = restore(from?.record ?? releaseHold(newJob(seed, clock.now), clock), evidence, clock);
    if (restored === from?.record) return from;
    // A job that the ledger had forgotten has no dependents there either. They follow it as they are made again.
    // The videos in a slot come back from their own files, so they do have to be told.
    const to = from || fillsSlot(restored) ? restored : { ...restored, dependentsStale: undefined };
    return commitOne<Job>(context, { from, to: markedIfUnused(to, clock.now), event: FROM_STORAGE });
  });
}
