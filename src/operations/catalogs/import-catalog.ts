import type { z } from "zod";
import { Conflict, Refusal } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { inTurns } from "../../base/turns.ts";
import { keepBlob } from "../../evidence/blobs.ts";
import { fileImport } from "../../evidence/catalog-files.ts";
import { findImportFile } from "../../evidence/import-files.ts";
import { firstUseOf } from "../../evidence/installation-files.ts";
import { wakeImport } from "../../imports/flow.ts";
import { heapProblem, knowledgeOf } from "../../imports/knowledge.ts";
import { named } from "../../imports/named.ts";
import { jobCountsOf, progressOf } from "../../imports/progress.ts";
import { registerImports } from "../../imports/register.ts";
import { budgetOf } from "../../ledger/budget.ts";
import { findCatalog } from "../../ledger/catalogs.ts";
import { countsOf, hasOpenImports, latestImport, openImports } from "../../ledger/imports.ts";
import { readPauses } from "../../ledger/installation/pauses.ts";
import { memoryProblem } from "../../ledger/redis/memory.ts";
import { catalogId, newCatalog } from "../../lifecycle/catalogs/catalog.ts";
import { DOUBTS, type FiledImport, type Import, newImport } from "../../lifecycle/catalogs/import.ts";
import { columnsIn, PlanReader } from "../../plan/figures.ts";
import { parsePlan, videosPerProduct } from "../../plan/plan.ts";
import type { Context } from "../../runtime/context.ts";
import { findImports } from "../../runtime/ended.ts";
import { fileOf } from "../preparation/fetch-catalog.ts";
import {
  type PlanlessSubmission,
  type Reading,
  readSubmission,
  type SentCatalog,
  type Submission,
} from "../preparation/submission.ts";
import { importOptions, type revertRequest } from "../requests.ts";
import type { ImportView } from "../views.ts";
import { onScratch, reviseOnScratch } from "./dry-run.ts";
import { findImport, setupOf, setupOfCatalog } from "./find-import.ts";
import { dryRunView, getImport } from "./import-status.ts";
import { driveForAMoment } from "./steer-import.ts";
import { readingOptionsOf, storedPlan, storedSubmission } from "./stored-submission.ts";
import { type ImportOptions, prepareImport, storeComparison, storeUnfiled, type Unfiled } from "./unfiled-import.ts";
import { warningsFor } from "./warnings.ts";

/** What was sent, with the catalog's stored plan where none was, and the options that it was last read with. */
export async function withPlan<Sent extends SentCatalog>(
  context: Context,
  sent: PlanlessSubmission<Sent>,
  options: ImportOptions,
) {
  const { catalog_name: name } = options;
  if (sent.plan || !name) {
    if (sent.plan === undefined) throw new Refusal("An import needs a plan, or the name of a catalog that has one.");
    const planned = name && parsePlan(sent.plan).catalog;
    if (planned !== name) throw new Refusal(`The plan is for the catalog ${planned}, not ${name?.slice(0, 80)}.`);
    return { submission: { ...sent, plan: sent.plan }, options };
  }
  const setup = await setupOfCatalog(context, name);
  const stored = readingOptionsOf(setup);
  const reading = {
    encoding: options.encoding ?? stored.encoding,
    images_base: options.images_base ?? stored.images_base,
  };
  const planned = await storedPlan(context, setup);
  return {
    submission: { ...sent, ...planned, translations: sent.translations ?? planned.translations },
    options: { ...options, ...reading },
  };
}

export async function importSent(
  context: Context,
  sender: string,
  sent: PlanlessSubmission<SentCatalog>,
  given: ImportOptions,
) {
  const { submission, options } = await withPlan(context, sent, given);
  return importCatalog(context, sender, { ...submission, catalog: await fileOf(context.http, sent.catalog) }, options);
}

/** Imports an import's file and plan again. What the catalog believed then, it believes now. */
export async function revert(
  context: Context,
  sender: string,
  id: string,
  { dry_run }: z.output<typeof revertRequest>,
) {
  const { record } = await findImport(context, id);
  if (record.rejected) throw new Conflict(`A finding stopped import ${record.id}, so there is nothing to go back to.`);
  const trusts = record.summary && !record.summary.hadDoubts ? DOUBTS.filter((doubt) => doubt !== "photo") : undefined;
  const options = { ...readingOptionsOf(await setupOf(context, record)), partial: record.partial, dry_run };
  // An import that never went beyond its sample must not do so now.
  const sample = record.released ? undefined : record.sample;
  return importCatalog(context, sender, await storedSubmission(context, record), {
    ...importOptions.parse({ ...options, sample }),
    trusts,
  });
}

/** Files an import and hands it to the workers. A file that a finding stops is filed too, as `rejected`. */
export async function importCatalog(
  context: Context,
  sender: string,
  submission: Submission,
  options: ImportOptions,
): Promise<ImportView> {
  const { ledger, storage } = context;
  const columnsShown = await columnsShownBy(context, parsePlan(submission.plan).catalog);
  const reading = await readSubmission(submission, options.encoding, { readAt: ledger.now(), columnsShown });
  if (options.dry_run) return onScratch(context, (scratch) => dryRun(scratch, sender, submission, reading, options));
  const unfiled = await prepareImport(context, sender, submission, reading, options);
  const { catalog } = unfiled.filed;
  await enterFiled(context, catalog);
  const underWay = (await sameUnderWay(context, unfiled.filed)) ?? unfiled.filed;
  const id = options.idempotency_key ? await idForKey(context, underWay, options.idempotency_key) : underWay.id;
  if ((await findImports(context, [id])).length > 0) return getImport(context, id);
  if (!unfiled.filed.rejected) await refuseIfTooLarge(context, reading);

  await keepBlob(storage, unfiled.filed.file.sha256, submission.catalog.bytes);
  if (submission.translations) await keepBlob(storage, sha256(submission.translations), submission.translations);
  await storeUnfiled(context, id, unfiled);
  const twin = await fileNext(context, id, unfiled);
  if (twin) return getImport(context, twin.id);
  // No worker may be coming, and until it is done the catalog's other work would wait.
  if (unfiled.filed.rejected) await driveForAMoment(context, id);
  return getImport(context, id);
}

/** Files the import as its catalog's next, again if another takes that place. Returns the same import, if that was sent twice at once. */
async function fileNext(context: Context, id: string, unfiled: Unfiled): Promise<Import | undefined> {
  const { ledger, storage } = context;
  const { catalog } = unfiled.filed;
  for (let isFiled = false; !isFiled; ) {
    const latest = await latestImport(ledger, catalog);
    const twin = (await ledger.read<Import>(id))?.record ?? (await sameUnderWay(context, unfiled.filed));
    if (twin) return twin;
    // In this order: with none open, the catalog has taken in every import up to the latest.
    const isBehindOthers = await hasOpenImports(ledger, catalog);
    const standing = (await findCatalog(ledger, catalog))?.record ?? newCatalog(catalog);
    const filed = await storeComparison(context, { ...unfiled.filed, id }, unfiled, standing, isBehindOthers);
    const sequence = (latest?.sequence ?? 0) + 1;
    const budget = await budgetOf(ledger, catalog, ledger.now());
    const budgetSetBy = filed.budget === budget.planned ? budget.setBy : sequence;
    isFiled = await fileImport(storage, { ...filed, sequence, budgetSetBy, previous: latest?.id, at: ledger.now() });
    await enterFiled(context, catalog);
  }
  return undefined;
}

/** A new plan may no longer read a column whose figure is in a video, and the file must still be able to contradict that. */
async function columnsShownBy(context: Context, name: string): Promise<Set<string | null>> {
  const { ledger, storage } = context;
  const shown = new Set<string | null>();
  // In this order, so that an import which is taken in meanwhile is not missed.
  for (const { id } of await openImports(ledger, name)) {
    const setup = await findImportFile(storage, id, "setup");
    for (const header of setup ? (new PlanReader(setup.plan).headers ?? [null]) : []) shown.add(header);
  }
  const catalog = await findCatalog(ledger, name);
  const known = catalog ? (await knowledgeOf(context, catalog.record)).products.values() : [];
  await inTurns(known, ({ figures }) => {
    for (const header of columnsIn(figures)) shown.add(header);
  });
  return shown;
}

async function dryRun(
  scratch: Context,
  sender: string,
  submission: Submission,
  reading: Reading,
  options: ImportOptions,
) {
  const { ledger } = scratch;
  const unfiled = await prepareImport(scratch, sender, submission, reading, options);
  const { id, catalog: name } = unfiled.filed;
  const catalog = (await findCatalog(ledger, name))?.record ?? newCatalog(name);
  await storeUnfiled(scratch, id, unfiled);
  const filed = await storeComparison(scratch, unfiled.filed, unfiled, catalog, false);
  const record = { ...newImport(filed, filed.at), previous: (await latestImport(ledger, name))?.id };
  const { report } = await reviseOnScratch(scratch, catalog, record);
  return {
    ...dryRunView(record, report ?? { findings: unfiled.rows.setup.findings }),
    warnings: await warningsFor(scratch, reading.plan, report?.summary?.estimated ?? 0),
  };
}

/** Also enters an import whose sender died between filing it and telling the ledger. */
async function enterFiled(context: Context, catalog: string): Promise<void> {
  for (const stored of await registerImports(context, catalog)) await wakeImport(context, stored);
}

/** The catalog's latest import, if it is of the same file and plan and has not finished. */
async function sameUnderWay(context: Context, filed: FiledImport): Promise<Import | undefined> {
  const { ledger } = context;
  const latest = await latestImport(ledger, filed.catalog);
  if (latest?.fingerprint !== filed.fingerprint || latest.rejected || latest.recovered) return undefined;
  const imported = await named(context, latest);
  if (imported.status !== "live" || imported.catalog.hasLostFiles) return undefined;
  const { settled, waitsFor } = await progressOf(ledger, imported, await readPauses(ledger));
  return !settled || waitsFor.length > 0 ? latest : undefined;
}

/** The id of the import that an idempotency key was first used for. */
async function idForKey(
  { storage }: Context,
  { id, fingerprint }: FiledImport,
  idempotencyKey: string,
): Promise<string> {
  const first = await firstUseOf(storage, idempotencyKey, { id, fingerprint });
  if (first.fingerprint !== fingerprint)
    throw new Conflict("This Idempotency-Key was used with another catalog, plan or options.");
  return first.id;
}

/** A first estimate, before any work. The exact one follows validation, when it is known how many jobs are new. */
async function refuseIfTooLarge({ ledger }: Context, { plan, named: rows }: Reading): Promise<void> {
  const counts = Object.entries(jobCountsOf(await countsOf(ledger, catalogId(plan.catalog))));
  const existing = counts.reduce((sum, [, jobs]) => sum + jobs, 0);
  const leastClips = plan.templates.some(({ footage }) => footage) ? plan.aspect_ratios.length : 0;
  const products = rows.ids.length;
  const problem =
    (await memoryProblem(ledger, products * (videosPerProduct(plan) + leastClips) - existing)) ?? heapProblem(products);
  if (problem) throw new Refusal(problem);
}
