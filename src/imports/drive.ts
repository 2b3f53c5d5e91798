import { createImportFile, hasImportFile, readImportFile, snapshotsOf } from "../evidence/import-files.ts";
import { importsOfCatalog, liveImports, uncheckedChunks } from "../ledger/imports.ts";
import type { Stored } from "../ledger/ledger.ts";
import { memoryProblem } from "../ledger/redis/memory.ts";
import { type Import, inPhase } from "../lifecycle/import.ts";
import { releaseHeldJobs } from "../purchase/held-jobs.ts";
import type { Context } from "../runtime/context.ts";
import { expandChunk } from "./expand.ts";
import { replaceFlow, wakeImport } from "./flow.ts";
import { decideRepeat, isUndecidedRepeat } from "./repeat.ts";
import { reportOn } from "./report.ts";
import { revisitPage } from "./revisit.ts";

/**
 * The parent of the import flow. Takes an import through its phases until it is done, must wait, or `deadline` has
 * passed. Every move is fenced, so two processes that drive one import only repeat each other's reading.
 */
export async function driveImport(context: Context, id: string, deadline = Number.POSITIVE_INFINITY): Promise<void> {
  const { ledger } = context;
  for (
    let stored = await ledger.read<Import>(id);
    stored && stored.record.phase !== "done";
    stored = await ledger.read<Import>(id)
  ) {
    if (context.stopping.aborted || ledger.now() > deadline) return wakeImport(context, stored);
    if ((await takePhase(context, stored)) === "wait") return;
  }
}

async function takePhase(context: Context, stored: Stored<Import>): Promise<"wait" | unknown> {
  const { record } = stored;
  if (record.phase === "validating") return finishValidating(context, stored);
  if (isUndecidedRepeat(record)) return decideRepeat(context, stored);
  if (record.phase === "expanding")
    return hasJobsToMake(record) ? expandChunk(context, stored) : finishExpanding(context, stored);
  if (record.standing === "superseded" && (await successorIsBusy(context, record))) {
    await context.ledger.reschedule(record.id, stored.token, context.settings.leaseMs);
    return "wait";
  }
  return revisitPage(context, stored);
}

function hasJobsToMake({ phase, expanded, chunks }: Import): boolean {
  return phase === "validating" || (phase === "expanding" && (expanded?.chunk ?? 0) < chunks);
}

/** An ended import's jobs are kept until the new import has expanded: it may reuse them. */
async function successorIsBusy({ ledger }: Context, { catalog }: Import): Promise<boolean> {
  return [...(await liveImports(ledger)).values()].some((other) => other.catalog === catalog && hasJobsToMake(other));
}

async function finishValidating(context: Context, stored: Stored<Import>): Promise<"wait" | undefined> {
  const { ledger, storage, settings } = context;
  const { record } = stored;
  // A parent also runs when its children are removed, so only the ledger can say that they are done.
  if ((await uncheckedChunks(ledger, record)).length > 0) return replaceFlow(context, stored).then(() => "wait");

  const name = `reports/${record.chunks}` as const;
  const isNew = !(await hasImportFile(storage, record.id, name));
  if (isNew) {
    const report = await reportOn(
      context,
      record,
      await readImportFile(storage, record.id, "setup"),
      snapshotsOf(storage, record),
    );
    // Accepting or retrying a row must not give the sample other products.
    const { sample } = record.summary
      ? await readImportFile(storage, record.id, `reports/${record.summary.chunks}`)
      : report;
    await createImportFile(storage, record.id, name, { ...report, sample });
  }
  const { summary } = await readImportFile(storage, record.id, name);
  const newShare = (summary.diff.new + summary.diff.changed) / (summary.videos || 1);
  const problem = record.expanded
    ? undefined
    : await memoryProblem(ledger, Math.round((summary.videos + summary.clips) * newShare));
  const dueAt = ledger.now() + settings.leaseMs;
  if (problem && record.problem) return ledger.reschedule(record.id, stored.token, settings.leaseMs).then(() => "wait");
  const to = problem ? { ...record, problem, dueAt } : { ...inPhase(record, "expanding", dueAt), summary };
  await ledger.commit([{ from: stored, to, event: problem ? "does_not_fit" : "validated" }]);
  return problem ? "wait" : undefined;
}

async function finishExpanding(context: Context, stored: Stored<Import>): Promise<void> {
  const { ledger, settings } = context;
  const { record } = stored;
  // So that an import which has settled has also cancelled what it made unwanted.
  for await (const { record: older } of importsOfCatalog(ledger, record.catalog, record.sequence)) {
    if (older.phase === "withdrawing") await driveImport(context, older.id);
    else if (!older.partial && !older.rejected && !older.sameAs) break;
  }
  await releaseHeldJobs(context, record.catalog);
  const phase = record.standing !== "live" ? "withdrawing" : record.released ? "releasing" : "done";
  await ledger.commit([
    { from: stored, to: inPhase(record, phase, ledger.now() + settings.leaseMs), event: "expanded_all" },
  ]);
}
