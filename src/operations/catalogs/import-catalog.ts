import pLimit from "p-limit";
import { Conflict, Refusal } from "../../base/errors.ts";
import { hashJson } from "../../base/hash.ts";
import { keepBlob } from "../../evidence/blobs.ts";
import { fileImport } from "../../evidence/catalog-files.ts";
import { createImportFile, missingFilesOf, readImportFile, type Setup } from "../../evidence/import-files.ts";
import { firstUseOf } from "../../evidence/installation-files.ts";
import { wakeImport } from "../../imports/flow.ts";
import { progressOf } from "../../imports/progress.ts";
import { registerImports } from "../../imports/register.ts";
import { budgetOf } from "../../ledger/budget.ts";
import { baselineOf, countsOf, importsOfCatalog, keeperOf, latestImport } from "../../ledger/imports.ts";
import { readPauses } from "../../ledger/pauses.ts";
import { memoryProblem } from "../../ledger/redis/memory.ts";
import type { FiledImport, Import } from "../../lifecycle/import.ts";
import { videosPerProduct } from "../../plan/plan.ts";
import type { Context } from "../../runtime/context.ts";
import type { ImportView } from "../views.ts";
import { dryRun } from "./dry-run.ts";
import { draftImport, type ImportOptions } from "./import-draft.ts";
import { getImport } from "./import-status.ts";
import { type Reading, readSubmission, type Submission } from "./submission.ts";

/** Files an import and hands it to the workers. A file that a finding stops is filed too, as `rejected`. */
export async function importCatalog(
  context: Context,
  sender: string,
  submission: Submission,
  options: ImportOptions,
): Promise<ImportView> {
  const { ledger, storage } = context;
  const reading = readSubmission(submission, options.encoding);
  const draft = await draftImport(context, sender, submission, reading, options);
  if (options.dry_run) return dryRun(context, draft, submission);

  let { filed } = draft;
  await enterFiled(context, filed.catalog);
  const underWay = await sameUnderWay(context, filed);
  const key = options.idempotency_key;
  filed = { ...filed, id: key ? await idForKey(context, underWay ?? filed, key) : (underWay ?? filed).id };
  if (await ledger.read(filed.id)) return getImport(context, filed.id);
  if (!filed.rejected) await refuseIfTooLarge(context, reading);

  await keepBlob(storage, filed.file.sha256, submission.catalog.bytes);
  for (const [sha256, bytes] of draft.assets.blobs) await keepBlob(storage, sha256, bytes);
  await createImportFile(storage, filed.id, "setup", draft.setup);
  await pLimit(4).map(draft.chunks, (chunk, index) => createImportFile(storage, filed.id, `chunks/${index}`, chunk));
  for (;;) {
    const latest = await latestImport(ledger, filed.catalog);
    // The same import, sent twice at once.
    const twin = (await ledger.read<Import>(filed.id))?.record ?? (await sameUnderWay(context, filed));
    if (twin) return getImport(context, twin.id);
    const sequence = (latest?.sequence ?? 0) + 1;
    const budget = await budgetOf(ledger, filed.catalog, ledger.now());
    const isFiled = await fileImport(storage, {
      ...filed,
      sequence,
      budgetSetBy: filed.budget === budget.planned ? budget.setBy : sequence,
      previous: latest?.id,
      repeats: latest && (await repeatedBy(context, filed, draft.setup, latest)),
      at: ledger.now(),
    });
    await enterFiled(context, filed.catalog);
    if (isFiled) return getImport(context, filed.id);
  }
}

/** Also enters an import whose sender died between filing it and telling the ledger. */
async function enterFiled(context: Context, catalog: string): Promise<void> {
  for (const stored of await registerImports(context, catalog)) await wakeImport(context, stored);
}

async function sameUnderWay({ ledger }: Context, filed: FiledImport): Promise<Import | undefined> {
  for await (const { record } of importsOfCatalog(ledger, filed.catalog)) {
    if (record.rejected) continue;
    if (record.fingerprint !== filed.fingerprint || record.standing !== "live" || record.recovered) return undefined;
    const { settled, waitsFor } = await progressOf(ledger, record, await readPauses(ledger));
    return !settled || waitsFor.length > 0 ? record : undefined;
  }
  return undefined;
}

/** The live import that this one may turn out to be the same as. */
async function repeatedBy({ ledger, storage }: Context, filed: FiledImport, { prices }: Setup, latest: Import) {
  if (filed.rejected || filed.partial || filed.sample || latest.fingerprint !== filed.fingerprint) return undefined;
  const keeper = await keeperOf(ledger, latest);
  if ([latest, keeper].some(({ standing, phase, recovered }) => standing !== "live" || phase !== "done" || recovered))
    return undefined;
  if ((await missingFilesOf(storage, keeper)).length > 0) return undefined;
  if (hashJson(prices) !== hashJson((await readImportFile(storage, keeper.id, "setup")).prices)) return undefined;
  return { id: keeper.id, spent: (await countsOf(ledger, keeper.id)).spent ?? 0 };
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
async function refuseIfTooLarge({ ledger }: Context, { plan, products }: Reading): Promise<void> {
  const existing = (await baselineOf(ledger, plan.catalog)).reduce(
    (sum, { summary }) => sum + (summary?.videos ?? 0),
    0,
  );
  const leastClips = plan.templates.some(({ footage }) => footage)
    ? plan.aspect_ratios.length / videosPerProduct(plan)
    : 0;
  const problem = await memoryProblem(
    ledger,
    Math.round((products.length * videosPerProduct(plan) - existing) * (1 + leastClips)),
  );
  if (problem) throw new Refusal(problem);
}
