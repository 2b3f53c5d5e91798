import { liveImports } from "../ledger/imports.ts";
import { pageOf } from "../ledger/indexes.ts";
import { keys } from "../ledger/keys.ts";
import { BATCH, type Change, type Stored } from "../ledger/ledger.ts";
import { type Import, inPhase } from "../lifecycle/import.ts";
import type { Clip, Clock, Job } from "../lifecycle/job.ts";
import { followClip, handOver, type LiveImports, withdraw } from "../lifecycle/ownership.ts";
import { record } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";

type Visit = (job: Job, by: Import, live: LiveImports, clip: Clip | undefined, clock: Clock) => Job;

function inStep(job: Job, clip: Clip | undefined, live: LiveImports, clock: Clock): Job {
  return job.kind === "video" && clip ? followClip(job, clip, live, clock) : job;
}

const release: Visit = (job, by, live, _clip, clock) =>
  job.state === "held" && job.outsideSample?.includes(by.id) ? handOver(job, by, live, clock) : job;

/** Releases or withdraws the next page of the import's jobs. Clips sort before videos, so a video sees its clip's fate. */
export async function revisitPage(context: Context, stored: Stored<Import>): Promise<void> {
  const { ledger } = context;
  const by = stored.record;
  const [visit, event] = by.phase === "releasing" ? [release, "released"] : [withdraw, "withdrawn"];
  const ids = await pageOf(ledger, keys.jobsOfImport(by.id), by.after, BATCH);
  const page = [...(await ledger.readMany(ids)).values()];
  const clips = await ledger.readMany<Clip>([
    ...new Set(page.flatMap(({ record: job }) => (job.kind === "video" && job.clip) || [])),
  ]);
  const live = await liveImports(ledger, [...new Set(page.flatMap(({ record: job }) => job.imports))]);
  const clock = clockOf(context);

  const next =
    ids.length < BATCH
      ? inPhase(by, "done", clock.now)
      : { ...by, after: ids.at(-1), dueAt: clock.now + clock.leaseMs };
  const changes = new Map<string, Change>([[by.id, { from: stored, to: next, event }]]);
  for (const from of page) {
    const clipId = from.record.kind === "video" ? from.record.clip : undefined;
    const clip = clipId ? ((changes.get(clipId)?.to as Clip | undefined) ?? clips.get(clipId)?.record) : undefined;
    const to = visit(from.record, by, live, clip, clock);
    if (to !== from.record) changes.set(to.id, { from, to: inStep(to, clip, live, clock), event });
  }
  await record(context, [...changes.values()], { unchanged: [...clips.values()] });
}
