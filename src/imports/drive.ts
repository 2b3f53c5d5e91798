import { Refusal } from "../base/errors.ts";
import { chunkName, removeImportFile } from "../evidence/import-files.ts";
import { readCatalogRecord } from "../ledger/catalogs.ts";
import { openImports, uncheckedChunks } from "../ledger/imports.ts";
import { LANES } from "../ledger/indexes/bookkeeping.ts";
import { jobBatches } from "../ledger/indexes/listings.ts";
import { keys } from "../ledger/keys.ts";
import type { Stored } from "../ledger/ledger.ts";
import { memoryProblem } from "../ledger/redis/memory.ts";
import { statusOf } from "../lifecycle/catalogs/catalog.ts";
import { type Import, inPhase, nextPhase } from "../lifecycle/catalogs/import.ts";
import { wantersOf } from "../lifecycle/ownership.ts";
import { resume } from "../lifecycle/resume.ts";
import { releaseHeldJobs } from "../purchase/budget/held-jobs.ts";
import { commit } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { feedLane, type Later } from "../runtime/wake.ts";
import { replaceFlow } from "./flow.ts";
import { heapProblem } from "./knowledge.ts";
import { catchUp } from "./revisions/apply.ts";
import { reviseFor, storeRevision } from "./revisions/revise.ts";

/** `wait`: another wake-up will bring it on. */
type Outcome = "wait" | Later | undefined;

/**
 * The parent of the import flow. Takes an import through its phases until it is done, must wait, or `deadline` has
 * passed. A catalog's imports take turns, oldest first. Every move is fenced, so two processes that drive one import
 * only repeat each other's reading.
 */
export async function driveImport(
  context: Context,
  id: string,
  deadline = Number.POSITIVE_INFINITY,
): Promise<Later | undefined> {
  const { ledger, settings } = context;
  // Or the sweep would send a second worker after a long step.
  const keepDue = (stored?: Stored<Import>) => stored && ledger.reschedule(id, stored.token, settings.leaseMs);
  const heartbeat = setInterval(
    () =>
      ledger
        .read<Import>(id)
        .then(keepDue)
        .catch(() => {}),
    settings.leaseMs / 3,
  );
  try {
    for (;;) {
      const stored = await ledger.read<Import>(id);
      if (!stored || stored.record.phase === "done") return undefined;
      const mustStop = context.stopping.aborted || ledger.now() > deadline;
      const outcome = mustStop ? { againInMs: 0 } : await takePhase(context, stored, deadline);
      if (outcome === "wait") return undefined;
      if (!outcome) continue;
      await keepDue(stored);
      return outcome;
    }
  } finally {
    clearInterval(heartbeat);
  }
}

async function takePhase(context: Context, stored: Stored<Import>, deadline: number): Promise<Outcome> {
  const { ledger, settings } = context;
  const { id, catalog, phase } = stored.record;
  if (phase === "expanding") return (await catchUp(context, catalog, deadline)) ? finish(context, stored) : undefined;

  const [first = stored.record] = await openImports(ledger, catalog);
  if (first.id !== id && !(await holdsUpOthers(context, first))) return { againInMs: settings.pollMs };
  // Storage may have this very revision, from a worker that died before telling the ledger.
  if (!(await catchUp(context, catalog, deadline))) return undefined;
  const now = await ledger.read<Import>(first.id);
  if (!now || now.record.phase === "done") return undefined;
  if (now.record.phase === "expanding") return finish(context, now);
  const outcome = await revise(context, now, first.id !== id);
  return first.id !== id && outcome ? { againInMs: settings.pollMs } : outcome;
}

/** Whether the import before this one has stopped, or needs no worker to get out of the way. */
async function holdsUpOthers({ ledger }: Context, first: Import): Promise<boolean> {
  const { record: catalog } = await readCatalogRecord(ledger, first.catalog);
  const isAtWork = first.phase === "validating" ? statusOf(first, catalog) === "live" : catalog.applying !== undefined;
  return first.problem !== undefined || !isAtWork;
}

async function revise(context: Context, stored: Stored<Import>, othersWait: boolean): Promise<Outcome> {
  const { ledger, settings } = context;
  const { record } = stored;
  const { record: catalog } = await readCatalogRecord(ledger, record.catalog);
  // The import must be as it was when the catalog was read, or another driver has revised it meanwhile.
  if (catalog.applying || (await ledger.read(record.id))?.token !== stored.token) return undefined;
  const passesOver = statusOf(record, catalog) !== "live" || (othersWait && record.problem !== undefined);
  // A parent also runs when its children are removed, so only the ledger can say that they are done.
  if (!passesOver && record.phase === "validating" && (await uncheckedChunks(ledger, record)).length > 0)
    return replaceFlow(context, stored).then(() => "wait");
  if (!passesOver && record.lacksRoomFor && (await memoryProblem(ledger, record.lacksRoomFor)))
    return { againInMs: settings.leaseMs / 2 };

  const tooMany = !passesOver && !record.rejected && heapProblem(record.products);
  if (tooMany) throw new Refusal(tooMany);

  const revised = await reviseFor(context, catalog, record, passesOver);
  const problem = await memoryProblem(ledger, revised.newJobs);
  if (!problem) return void (await storeRevision(context, record, revised));
  const to = { ...record, problem, lacksRoomFor: revised.newJobs, dueAt: ledger.now() + settings.leaseMs };
  await ledger.commit([{ from: stored, to, event: "does_not_fit" }]);
  return undefined;
}

async function finish(context: Context, stored: Stored<Import>): Promise<undefined> {
  const { ledger, storage, settings } = context;
  const { record } = stored;
  if (!record.skipped) await reviveJobsThatLackedFiles(context, record.catalog);
  await releaseHeldJobs(context, record.catalog);
  const to = inPhase(record, nextPhase(record), ledger.now() + settings.leaseMs);
  if (typeof (await ledger.commit([{ from: stored, to, event: "applied" }])) === "string") return;
  await Promise.all(LANES.map((lane) => feedLane(context, lane)));
  for (let chunk = 0; chunk < (record.covers?.chunks ?? 0) && record.stamp; chunk++)
    await removeImportFile(storage, record.id, chunkName(record, chunk));
}

/** The import has stored its photos and brand files, whether or not their products changed. */
async function reviveJobsThatLackedFiles(context: Context, catalog: string): Promise<void> {
  for await (const batch of jobBatches(context.ledger, [keys.stoppedBy("dead", "file_missing")])) {
    const own = batch.filter(({ record }) => record.state === "dead" && wantersOf(record).includes(catalog));
    await commit(
      context,
      own.map((from) => ({ from, to: resume(from.record, clockOf(context)), event: "wanted_again" })),
    );
  }
}
