import { readImportFile, type Setup, type Snapshot } from "../evidence/import-files.ts";
import { liveImports } from "../ledger/imports.ts";
import { BATCH, type Change, type Stored } from "../ledger/ledger.ts";
import { carryRejection } from "../lifecycle/carried-rejections.ts";
import { followInputs, inputsOf } from "../lifecycle/dependencies.ts";
import { holdsSample, type Import } from "../lifecycle/import.ts";
import type { Job, Seed } from "../lifecycle/job.ts";
import { stageOf } from "../lifecycle/next-action.ts";
import { adopt, withdraw } from "../lifecycle/ownership.ts";
import { commit } from "../runtime/advance.ts";
import { catchUpWithSlotDecisions, readSlotDecisions } from "../runtime/carried-rejections.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { clipSeed, videoSeed } from "./seeds.ts";

interface ChunkFiles {
  prices: Setup["prices"];
  snapshots: Snapshot[];
  /** The products that the import's sample takes before any other. */
  sample: Set<string>;
}

/** Makes the jobs of the import's next chunk, or takes over those that exist. Each batch commits with the import's place in it. */
export async function expandChunk(context: Context, start: Stored<Import>): Promise<void> {
  const { storage, ledger } = context;
  const { id, summary, expanded: { chunk = 0 } = {} } = start.record;
  const report =
    summary && holdsSample(start.record) && (await readImportFile(storage, id, `reports/${summary.chunks}`));
  const files = {
    prices: (await readImportFile(storage, id, "setup")).prices,
    snapshots: (await readImportFile(storage, id, `snapshots/${chunk}`)).snapshots,
    sample: new Set(report ? report.sample : []),
  };
  let stored: Stored<Import> | undefined = start;
  while (
    stored?.record.phase === "expanding" &&
    (stored.record.expanded?.chunk ?? 0) === chunk &&
    !context.stopping.aborted
  ) {
    stored = (await expandBatch(context, stored, files)) ?? (await ledger.read<Import>(id));
  }
}

/** The next videos, each after its clip, and the import's place after them. One product can fill many batches. */
function nextBatch(by: Import, { prices, snapshots, sample }: ChunkFiles) {
  let { chunk = 0, entry = 0, video = 0, products = 0 } = by.expanded ?? {};
  const wanted: { seed: Seed; held: boolean }[] = [];
  while (entry < snapshots.length && wanted.length < BATCH) {
    const { product, clips, videos } = snapshots[entry] as Snapshot;
    const isChosen = sample.has(product.id);
    const held = holdsSample(by) && !isChosen && sample.size + products >= (by.sample ?? 0);
    const part = videos.slice(video, video + BATCH - wanted.length);
    for (const clip of clips)
      if (part.some((one) => one.clip === clip.id)) wanted.push({ held, seed: clipSeed(clip, prices, by) });
    for (const one of part) wanted.push({ held, seed: videoSeed(one, by) });
    video += part.length;
    if (video < videos.length) break;
    if (videos.length > 0 && !isChosen) products++;
    [entry, video] = [entry + 1, 0];
  }
  const expanded =
    entry < snapshots.length ? { chunk, entry, video, products } : { chunk: chunk + 1, entry: 0, products };
  return { wanted, expanded };
}

async function expandBatch(context: Context, stored: Stored<Import>, files: ChunkFiles) {
  const { ledger } = context;
  const by = stored.record;
  const { wanted, expanded } = nextBatch(by, files);
  const seeds = wanted.map(({ seed }) => seed);
  const [existing, decisions] = await Promise.all([
    ledger.readMany(seeds.map(({ id }) => id)),
    readSlotDecisions(context, seeds),
  ]);
  const live = await liveImports(ledger, [
    ...new Set([by.id, ...[...existing.values()].flatMap(({ record: job }) => job.imports)]),
  ]);
  const clock = clockOf(context);
  const jobs = new Map<string, Job>();
  const find = (id: string) => jobs.get(id);
  for (const { seed, held } of wanted) {
    const adopted = adopt(find(seed.id) ?? existing.get(seed.id)?.record, seed, { by, live, held }, clock);
    const job = carryRejection(followInputs(adopted, find, live, clock), decisions, clock);
    // An ended import is expanded only by a rebuild, to give it its counts back.
    jobs.set(job.id, live.has(by.id) ? job : withdraw(job, by, live, inputsOf(job, find), clock));
  }

  const changes: Change[] = [
    { from: stored, to: { ...by, expanded, dueAt: clock.now + clock.leaseMs }, event: "expanded" },
  ];
  const unchanged: Stored[] = [];
  for (const to of jobs.values()) {
    const from = existing.get(to.id);
    // A step that has listed a job's dependents must learn that there are more, so that job is written regardless.
    if (from?.record === to && stageOf(to) !== "review") unchanged.push(from);
    else changes.push({ from, to, event: from ? "wanted_again" : "created" });
  }
  const written = await commit(context, changes, { unchanged });
  if (typeof written === "string") return undefined;
  await catchUpWithSlotDecisions(context, written);
  return written[0] as Stored<Import>;
}
