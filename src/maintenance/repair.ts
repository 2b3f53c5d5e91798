import { commitManifest, outputKey, readEvidence } from "../evidence/job-files.ts";
import { recoverImport } from "../imports/recover.ts";
import { setNeedsRepair } from "../ledger/health.ts";
import { keepFirstSegments, segmentsBeforeLoss } from "../ledger/history/archive.ts";
import { allImports, liveImports } from "../ledger/imports.ts";
import { jobBatches } from "../ledger/listings.ts";
import type { Import } from "../lifecycle/import.ts";
import type { Job } from "../lifecycle/job.ts";
import { isPassThrough } from "../lifecycle/kinds.ts";
import { afterLosingFiles } from "../lifecycle/lost-files.ts";
import { collectedSend } from "../lifecycle/sends.ts";
import { advance } from "../runtime/advance.ts";
import type { Context } from "../runtime/context.ts";
import { catchUpWithInputs } from "../steps/update-dependents.ts";
import { ensureLedger } from "./rebuild.ts";
import { writeBack } from "./write-back.ts";

/**
 * `audit --repair`: gives storage what only the ledger has, makes again what neither has, and then gives the ledger
 * what only storage has. None of it buys anything.
 */
export async function repair(context: Context, by: string): Promise<void> {
  const { ledger } = context;
  await writeBack(context, { withPendingSends: false });
  const imports: Import[] = [];
  for await (const record of allImports(ledger)) imports.push(record);
  for (const record of imports.toReversed()) await recoverImport(context, record, by);
  for await (const batch of jobBatches(ledger)) for (const { record } of batch) await redoLostOutput(context, record);
  await restateAfterLostHistory(context, imports);
  await ensureLedger(context, { rebuildAnyway: true });
  await setNeedsRepair(ledger, false);
}

async function redoLostOutput(context: Context, job: Job): Promise<void> {
  const { ledger, storage } = context;
  const named = [job.output, job.earlier, ...Object.values(job.sources ?? {})].flatMap((file) => file?.key ?? []);
  const sizes = await Promise.all(named.map((key) => storage.size(key)));
  const lost = new Set(named.filter((_, index) => sizes[index] === undefined));
  const { output } = job;
  if (output && !isPassThrough(job)) {
    const hasManifest = (await readEvidence(storage, job.id)).manifests.some((one) => one.output.key === output.key);
    // A manifest never changes, so a new file could not take this one's place. `audit` goes on reporting it.
    if (hasManifest) lost.delete(output.key);
    else if (!lost.has(output.key) && output.key === outputKey(job, output.sha256, "mp4")) {
      const { number: send, task, cost } = collectedSend(job) ?? {};
      const { generation, attempts: attempt, sources } = job;
      await commitManifest(storage, job, { generation, attempt, sources, output, send, task, cost });
    }
  }
  if (lost.size === 0) return;
  const live = await liveImports(ledger, job.imports);
  const stored = await advance(context, job.id, { event: "output_lost" }, (now, clock) =>
    afterLosingFiles(now, lost, live, clock),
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
  for await (const batch of jobBatches(ledger)) await Promise.all(batch.map(({ record }) => restate(record.id)));
  await keepFirstSegments(ledger, intact);
}
