import { slicesOf } from "../../base/lists.ts";
import { type Snapshot, snapshotFiles, snapshotFinder } from "../../evidence/import-files.ts";
import { readKnowledge } from "../../evidence/revisions.ts";
import type { Named } from "../../imports/named.ts";
import { purchaseSeed, videoSeed } from "../../imports/seeds.ts";
import type { Import } from "../../lifecycle/catalogs/import.ts";
import { byPlace } from "../../lifecycle/catalogs/known-products.ts";
import { type Job, moveTo, newJob, type Seed } from "../../lifecycle/job.ts";
import { priceKey } from "../../plan/identity.ts";
import type { Context } from "../../runtime/context.ts";
import { findJobRecords } from "../../runtime/ended.ts";

/* An import that has ended is read from the revisions, since the slots have moved on. */

const AT_ONCE = 250;

/** The snapshots of the products that the import had, changed or not. */
export async function* snapshotsOfImport({ storage }: Context, record: Import): AsyncGenerator<Snapshot[]> {
  const { id, catalog, revision = 0, summary, filedChunks } = record;
  if (!summary) return;
  if (!record.recipe) {
    // Before there were revisions, an import had a snapshot of every product.
    const amended = new Map<string, Snapshot>();
    for await (const { snapshots } of snapshotFiles(storage, id, filedChunks, summary.chunks))
      for (const snapshot of snapshots) amended.set(snapshot.product.id, snapshot);
    for await (const { snapshots } of snapshotFiles(storage, id, 0, filedChunks))
      yield snapshots.map((snapshot) => amended.get(snapshot.product.id) ?? snapshot);
    return;
  }
  const { products } = await readKnowledge(storage, catalog, revision);
  const own = [...products.values()].filter(
    (known) => known.hold !== "price" && (!record.partial || known.import === id),
  );
  const find = snapshotFinder(storage);
  for (const some of slicesOf(
    byPlace(own, ({ at }) => at),
    AT_ONCE,
  )) {
    const snapshots = [];
    for (const known of some) snapshots.push(await find(known.at, known.id));
    yield snapshots.flatMap((snapshot) => snapshot ?? []);
  }
}

/** Before there were revisions, an import that changed nothing had no snapshots, but those of the one it was the same as. */
export function snapshotsOfNamed(context: Context, { record, work }: Named): AsyncGenerator<Snapshot[]> {
  return snapshotsOfImport(context, record.recipe ? record : work);
}

/** To look at only, so their routes have no prices. */
export function seedsIn({ purchases, videos }: Snapshot, by: Import): Seed[] {
  const unpriced = purchases.flatMap((wanted) =>
    wanted.routes.map((route) => [priceKey(route, wanted), { amount: 0, basis: "assumed" }]),
  );
  const prices = Object.fromEntries(unpriced);
  return [
    ...purchases.map((wanted) => purchaseSeed(wanted, prices, by)),
    ...videos.map((video) => videoSeed(video, by)),
  ];
}

/** Each job as it stands. One that left Redis before it was begun, or that was pruned, has no record but its seed. */
export async function jobsFrom(context: Context, seeds: Seed[], { at }: Import): Promise<Job[]> {
  const found = await findJobRecords(
    context,
    seeds.map(({ id }) => id),
  );
  return seeds.map(
    (seed) => found.get(seed.id) ?? moveTo(newJob(seed, at), "cancelled", at, { endedBy: "superseded" }),
  );
}
