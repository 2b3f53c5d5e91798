import { extname } from "node:path";
import { addImportNote } from "../evidence/catalog-files.ts";
import { endedJobIds, readEndedJob } from "../evidence/ended.ts";
import { missingFilesOf } from "../evidence/import-files.ts";
import { commitManifest, outputKey, readEvidence } from "../evidence/job-files.ts";
import { lostSnapshotsOf } from "../imports/knowledge.ts";
import { reviseFromSlots } from "../imports/revisions/from-slots.ts";
import { allCatalogs, slotBatches } from "../ledger/catalogs.ts";
import { keepFirstSegments, segmentsBeforeLoss } from "../ledger/history/archive.ts";
import { allImports, forgetCheckedChunks } from "../ledger/imports.ts";
import { jobBatches } from "../ledger/indexes/listings.ts";
import { setNeedsRepair } from "../ledger/installation/health.ts";
import type { Import } from "../lifecycle/catalogs/import.ts";
import { sourceId } from "../lifecycle/catalogs/source.ts";
import type { Job } from "../lifecycle/job.ts";
import { isPassThrough } from "../lifecycle/kinds.ts";
import { afterLosingFiles } from "../lifecycle/lost-files.ts";
import { collectedSend } from "../lifecycle/sends.ts";
import { advance } from "../runtime/advance.ts";
import type { Context } from "../runtime/context.ts";
import { isBehindItsEvidence } from "../runtime/ended.ts";
import { textFile } from "../runtime/outputs.ts";
import { syncJobFromStorage } from "../runtime/sync-job.ts";
import { catchUpWithInputs } from "../steps/update-dependents.ts";
import { ensureLedger } from "./rebuild.ts";
import { writeBack } from "./write-back.ts";

/**
 * `audit --repair`: gives storage what only the ledger has, makes again what neither has, and then gives the ledger
 * what only storage has. None of it buys anything.
 */
export async function repair(context: Context, by: string): Promise<void> {
  const { ledger, storage } = context;
  await writeBack(context, { withPendingSends: false });
  const imports: Import[] = [];
  for await (const record of allImports(ledger)) imports.push(record);
  for (const record of imports) await noteLostFiles(context, record, by);
  for (const catalog of await allCatalogs(ledger))
    if ((await lostSnapshotsOf(context, catalog)) > 0) await reviseFromSlots(context, catalog);
  for (const id of await endedJobIds(storage)) {
    const ended = await readEndedJob(storage, id);
    if (ended && (await isBehindItsEvidence(context, ended))) await syncJobFromStorage(context, id);
  }
  for await (const batch of jobBatches(ledger)) for (const { record } of batch) await redoLostOutput(context, record);
  await restateAfterLostHistory(context, imports);
  await ensureLedger(context, { rebuildAnyway: true });
  await setNeedsRepair(ledger, false);
}

/** The slots have all that feeds need, so an import that has lost its files is only no longer asked for them. */
async function noteLostFiles(context: Context, record: Import, by: string): Promise<void> {
  const { ledger, storage } = context;
  if (record.phase === "validating") await forgetCheckedChunks(ledger, record.id);
  if (record.recovered || (await missingFilesOf(storage, record)).length === 0) return;
  await addImportNote(storage, record, "recovered", by, ledger.now());
  await advance<Import>(context, record.id, { event: "recovered", by }, (now) => ({ ...now, recovered: true }));
}

async function redoLostOutput(context: Context, job: Job): Promise<void> {
  const { storage } = context;
  // The record has all of a text.
  for (const { key, text } of [job.output, job.earlier].flatMap((one) => one ?? []))
    if (text !== undefined && (await storage.size(key)) === undefined) await storage.put(key, textFile(text));
  const named = [job.output, job.earlier, ...Object.values(job.sources ?? {})].flatMap((file) => file?.key ?? []);
  const sizes = await Promise.all(named.map((key) => storage.size(key)));
  const lost = new Set(named.filter((_, index) => sizes[index] === undefined));
  const { output } = job;
  if (output && !isPassThrough(job)) {
    const hasManifest = (await readEvidence(storage, job.id)).manifests.some((one) => one.output.key === output.key);
    // A manifest never changes, so a new file could not take this one's place. `audit` goes on reporting it.
    if (hasManifest) lost.delete(output.key);
    else if (!lost.has(output.key) && output.key === outputKey(job, output.sha256, extname(output.key).slice(1))) {
      const { number: send, task, cost } = collectedSend(job) ?? {};
      const { generation, attempts: attempt, sources } = job;
      await commitManifest(storage, job, { generation, attempt, sources, output, send, task, cost });
    }
  }
  if (lost.size === 0) return;
  const stored = await advance(context, job.id, { event: "output_lost" }, (now, clock) =>
    afterLosingFiles(now, lost, clock),
  );
  if (stored) await catchUpWithInputs(context, stored);
}

/** With archived entries lost, the rest no longer add up to the records. So each record is entered again, whole. */
async function restateAfterLostHistory(context: Context, imports: Import[]): Promise<void> {
  const { ledger, storage } = context;
  const intact = await segmentsBeforeLoss(ledger, storage);
  if (intact === undefined) return;
  const restate = (id: string) => advance(context, id, { event: "restated" }, (record) => ({ ...record }));
  for (const { id } of imports) await restate(id);
  for (const { id, catalog } of await allCatalogs(ledger)) {
    await restate(id);
    await restate(sourceId(catalog));
    for await (const batch of slotBatches(ledger, catalog))
      await Promise.all(batch.map((product) => restate(product.id)));
  }
  for await (const batch of jobBatches(ledger)) await Promise.all(batch.map(({ record }) => restate(record.id)));
  await keepFirstSegments(ledger, intact);
}
