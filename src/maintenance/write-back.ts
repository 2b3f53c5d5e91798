import pLimit from "p-limit";
import { addImportNote, fileImport, IMPORT_NOTES, storeFollowed, storeRaise } from "../evidence/catalog-files.ts";
import { storePause } from "../evidence/installation-files.ts";
import { createDecision, createIntent, ensureReceipt, readEvidence } from "../evidence/job-files.ts";
import { budgetOf, catalogNames } from "../ledger/budget.ts";
import { findSource } from "../ledger/catalogs.ts";
import { allImports } from "../ledger/imports.ts";
import { jobBatches } from "../ledger/indexes/listings.ts";
import { readCounters } from "../ledger/indexes/reading.ts";
import { setNeedsRepair } from "../ledger/installation/health.ts";
import { readPauses, setPause, waitsForPerson } from "../ledger/installation/pauses.ts";
import { keys } from "../ledger/keys.ts";
import { filedPartOf } from "../lifecycle/catalogs/import.ts";
import type { Job, Send } from "../lifecycle/job.ts";
import { sendsOf } from "../lifecycle/sends.ts";
import { PROVIDER_NAMES } from "../plan/plan.ts";
import { providerRules } from "../providers/registry.ts";
import type { Context } from "../runtime/context.ts";

const JOBS_AT_ONCE = 16;
const RESTORED = "Storage went back to an older copy. Resume the provider once `reelqueue audit --repair` has run.";

/**
 * For storage that has gone back to a backup while Redis lived on: stops the buying, and writes back what Redis knows.
 * It adds only what is true whatever else storage turns out to have, so it may run while the restore is still copying.
 */
export async function answerRestore(context: Context): Promise<void> {
  const { ledger, storage, providers, log } = context;
  log.warn("storage_went_back");
  await setNeedsRepair(ledger, true);
  const [pauses, spent] = await Promise.all([readPauses(ledger), readCounters(ledger, keys.providerSpend)]);
  for (const provider of PROVIDER_NAMES) {
    const isUsed = !providerRules[provider]?.free && (provider in spent || !providers.missingKey(provider));
    let pause = waitsForPerson(pauses[provider]) ? pauses[provider] : undefined;
    if (isUsed) pause ??= { cause: "restore", message: RESTORED, since: ledger.now() };
    if (pause) await setPause(ledger, provider, pause);
    // Also where there is none: the backup may have a pause that was lifted since.
    await storePause(storage, provider, pause);
  }
  for (const catalog of await catalogNames(ledger)) {
    const { raise } = await budgetOf(ledger, catalog, ledger.now());
    if (raise) await storeRaise(storage, catalog, raise);
    if (!(await findSource(ledger, catalog)))
      await storeFollowed(storage, catalog, { everyMs: 0, by: "ledger", since: ledger.now() });
  }
  await writeBack(context, { withPendingSends: true });
}

/**
 * Creates the imports, intents, receipts and decisions that the ledger has and storage lacks. A pending send with no
 * intent has not left, unless storage has lost writes: only then is it written back, and so becomes an unknown one.
 */
export async function writeBack(context: Context, { withPendingSends }: { withPendingSends: boolean }): Promise<void> {
  const { ledger, storage } = context;
  for await (const record of allImports(ledger)) {
    await fileImport(storage, filedPartOf(record));
    for (const note of IMPORT_NOTES)
      if (record[note]) await addImportNote(storage, record, note, "ledger", ledger.now());
  }
  for await (const batch of jobBatches(ledger)) {
    context.stopping.throwIfAborted();
    await pLimit(JOBS_AT_ONCE).map(batch, ({ record }) => writeBackJob(context, record, withPendingSends));
  }
}

async function writeBackJob({ storage }: Context, job: Job, withPendingSends: boolean): Promise<void> {
  const sends = sendsOf(job).filter(({ outcome }) => outcome !== "pending" || withPendingSends);
  if (sends.length === 0 && !job.decisions) return;
  const stored = await readEvidence(storage, job.id);
  // Decisions before sends, as they were first written: a send of a new generation must never be there alone.
  for (const decision of job.decisions ?? [])
    if (!stored.decisions.some(({ number }) => number === decision.number))
      await createDecision(storage, job, decision);
  for (const send of sends) {
    if (!stored.sends.some(({ number }) => number === send.number)) await createIntent(storage, job, asItLeft(send));
    await ensureReceipt(storage, job.id, send);
  }
}

/** The send as its intent had it. What became of it is in receipts and decisions. */
function asItLeft(send: Send): Send {
  const { task, fault, refunded, cost, status, witnessed, unsent, attached, detached, struck, ...intent } = send;
  return { ...intent, outcome: send.outcome === "void" ? "void" : "pending" };
}
