import { readImportFile, type Setup, type Snapshot } from "../evidence/import-files.ts";
import { liveImports } from "../ledger/imports.ts";
import { BATCH, type Change, type Stored } from "../ledger/ledger.ts";
import { holdsSample, type Import } from "../lifecycle/import.ts";
import type { Clip, Job, Seed } from "../lifecycle/job.ts";
import { stageOf } from "../lifecycle/next-action.ts";
import { adopt, followClip, withdraw } from "../lifecycle/ownership.ts";
import { record } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { pricedRoutes } from "./prices.ts";

/** Makes the jobs of the import's next chunk, or takes over those that exist. Each batch commits with the import's place in it. */
export async function expandChunk(context: Context, start: Stored<Import>): Promise<void> {
  const { id, expanded = { chunk: 0, entry: 0, products: 0 } } = start.record;
  const setup = await readImportFile(context.storage, id, "setup");
  const { snapshots } = await readImportFile(context.storage, id, `snapshots/${expanded.chunk}`);
  let stored: Stored<Import> | undefined = start;
  while (
    stored?.record.phase === "expanding" &&
    (stored.record.expanded?.chunk ?? 0) === expanded.chunk &&
    !context.stopping.aborted
  ) {
    stored = (await expandBatch(context, stored, setup, snapshots)) ?? (await context.ledger.read<Import>(id));
  }
}

async function expandBatch(context: Context, stored: Stored<Import>, setup: Setup, snapshots: Snapshot[]) {
  const { ledger } = context;
  const by = stored.record;
  let { chunk = 0, entry = 0, products = 0 } = by.expanded ?? {};
  const wanted: { seed: Seed; held: boolean }[] = [];
  for (; entry < snapshots.length && wanted.length < BATCH; entry++) {
    const { clips, videos } = snapshots[entry] as Snapshot;
    const held = holdsSample(by) && products >= (by.sample ?? 0);
    if (videos.length > 0) products++;
    for (const clip of clips)
      wanted.push({
        held,
        seed: { ...clip, routes: pricedRoutes(clip, setup.prices), catalog: by.catalog, owner: by.id },
      });
    for (const video of videos) wanted.push({ held, seed: { ...video, owner: by.id } });
  }

  const existing = await ledger.readMany(wanted.map(({ seed }) => seed.id));
  const live = await liveImports(ledger, [
    ...new Set([by.id, ...[...existing.values()].flatMap(({ record: job }) => job.imports)]),
  ]);
  const clock = clockOf(context);
  const jobs = new Map<string, Job>();
  for (const { seed, held } of wanted) {
    let job = adopt(jobs.get(seed.id) ?? existing.get(seed.id)?.record, seed, { by, live, held }, clock);
    const clip = job.kind === "video" && job.clip ? (jobs.get(job.clip) as Clip) : undefined;
    if (job.kind === "video" && clip) job = followClip(job, clip, live, clock);
    // An ended import is expanded only by a rebuild, to give it its counts back.
    jobs.set(job.id, live.has(by.id) ? job : withdraw(job, by, live, clip, clock));
  }

  const expanded = entry < snapshots.length ? { chunk, entry, products } : { chunk: chunk + 1, entry: 0, products };
  const changes: Change[] = [
    { from: stored, to: { ...by, expanded, dueAt: clock.now + clock.leaseMs }, event: "expanded" },
  ];
  const unchanged: Stored[] = [];
  for (const to of jobs.values()) {
    const from = existing.get(to.id);
    // A review that has listed the clip's videos must learn that there are more, so that clip is written regardless.
    if (from?.record === to && stageOf(to) !== "review") unchanged.push(from);
    else changes.push({ from, to, event: from ? "wanted_again" : "created" });
  }
  const written = await record(context, changes, { unchanged });
  return typeof written === "string" ? undefined : (written[0] as Stored<Import>);
}
