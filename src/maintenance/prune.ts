import pLimit from "p-limit";
import { groupsOf, slicesOf } from "../base/lists.ts";
import { type EndedJob, endedJobIds, readEndedJobs, removeEndedJob, storeEndedJob } from "../evidence/ended.ts";
import { outputKeysOf } from "../evidence/job-files.ts";
import { catchUp } from "../imports/revisions/apply.ts";
import { readCatalogRecord } from "../ledger/catalogs.ts";
import { waitingSince } from "../ledger/indexes/reading.ts";
import { keys } from "../ledger/keys.ts";
import { BATCH, type Stored } from "../ledger/ledger.ts";
import type { CatalogRecord } from "../lifecycle/catalogs/catalog.ts";
import type { Job } from "../lifecycle/job.ts";
import { isPassThrough, KINDS, kindOfId } from "../lifecycle/kinds.ts";
import { afterPruning } from "../lifecycle/lost-files.ts";
import { advance } from "../runtime/advance.ts";
import type { Context } from "../runtime/context.ts";
import { retireImports, retireJobs } from "./retire.ts";
import { dropStandIns } from "./stand-ins.ts";

const AT_ONCE = 16;

interface Pruned {
  videos: number;
  bytes: number;
}

interface Request {
  by: string;
  /** No slot has had them since. */
  since: number;
  isDryRun: boolean;
}

/** Deletes the files of free renders that no slot has used for long. What was paid for stays, and so do decisions. */
export async function prune(context: Context, by: string, olderThanMs: number, isDryRun: boolean): Promise<Pruned> {
  const { ledger, storage } = context;
  if (!isDryRun) await dropStandIns(context);
  const request = { by, since: ledger.now() - olderThanMs, isDryRun };
  const pruned = { videos: 0, bytes: 0 };
  const isDue = (job: Job) => !job.purchase && !isPassThrough(job) && (job.unusedSince ?? 0) <= request.since;
  if (isDryRun) {
    for (let offset = 0, ids = [""]; ids.length > 0; offset += BATCH) {
      ids = await waitingSince(ledger, keys.unused("free"), request.since, offset);
      for (const { record } of (await ledger.readEach(ids)).values())
        if (isDue(record)) await countFiles(context, record, pruned);
    }
  } else {
    await retireJobs(context, { free: request.since, paid: request.since });
    await retireImports(context);
  }

  const ids = [...(await endedJobIds(storage))].filter((id) => !KINDS[kindOfId(id) ?? "clip"].isInput);
  for (const some of slicesOf(ids, BATCH)) {
    const due = (await readEndedJobs(storage, some)).filter(({ record }) => isDue(record));
    for (const [catalog, own] of groupsOf(due, ({ record }) => record.catalog))
      await pruneCatalog(context, catalog, own, request, pruned);
  }
  return pruned;
}

/** Adds the job's files to `pruned`, and returns their keys. */
async function countFiles({ storage }: Context, { id }: Job, pruned: Pruned): Promise<string[]> {
  const files = await outputKeysOf(storage, id);
  for (const size of await Promise.all(files.map((key) => storage.size(key)))) pruned.bytes += size ?? 0;
  pruned.videos += Number(files.length > 0);
  return files;
}

async function pruneCatalog(
  context: Context,
  catalog: string,
  due: EndedJob[],
  { by, isDryRun }: Request,
  pruned: Pruned,
) {
  const { ledger, storage } = context;
  const held = isDryRun ? undefined : await holdCatalog(context, catalog, by);
  const back = await ledger.readMany(due.map(({ record }) => record.id));
  await pLimit(AT_ONCE).map(due, async ({ record, entries }) => {
    if (back.has(record.id) || ledger.now() > (held?.record.pruningUntil ?? Number.POSITIVE_INFINITY)) return;
    const files = await countFiles(context, record, pruned);
    if (isDryRun) return;
    for (const key of files) await storage.remove(key, { andFolder: key === files.at(-1) });
    // A folder that keeps decisions must stay marked, or each rebuild would read it.
    if (!record.lastDecision) await removeEndedJob(storage, record.id);
    else if (record.output) await storeEndedJob(storage, { record: afterPruning(record), entries });
  });
  if (held)
    await advance<CatalogRecord>(context, held, { event: "pruning", by }, (now) =>
      now.pruningUntil === held.record.pruningUntil ? { ...now, pruningUntil: undefined } : undefined,
    );
}

/** Keeps revisions from being applied for a lease, so that none wants a video again while its files are deleted. */
async function holdCatalog(context: Context, catalog: string, by: string): Promise<Stored<CatalogRecord>> {
  const { ledger, settings } = context;
  for (;;) {
    context.stopping.throwIfAborted();
    await catchUp(context, catalog);
    const from = await readCatalogRecord(ledger, catalog);
    if (from.record.applying) continue;
    const written = await ledger.commit([
      { from, to: { ...from.record, pruningUntil: ledger.now() + settings.leaseMs }, event: "pruning", by },
    ]);
    if (typeof written !== "string") return written[0] as Stored<CatalogRecord>;
  }
}
