import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { filedImports, importNotesOf, readFetches, readFollowed, readRaise } from "../evidence/catalog-files.ts";
import { readEndedImport } from "../evidence/ended.ts";
import { chunkName, hasImportFile } from "../evidence/import-files.ts";
import { type Revision, readRevision, revisionNumbers } from "../evidence/revisions.ts";
import { enterImport } from "../imports/register.ts";
import { startOf } from "../imports/revisions/apply.ts";
import { reviseFromOlderImports } from "../imports/revisions/from-older-imports.ts";
import { reviseFromSlots } from "../imports/revisions/from-slots.ts";
import { recordRaise } from "../ledger/budget.ts";
import { findCatalog, findSource, joinBacklogs, readCatalogRecord } from "../ledger/catalogs.ts";
import { listEndedImport } from "../ledger/imports.ts";
import { monthOf } from "../ledger/keys.ts";
import { type CatalogRecord, mayLeaveRedis, newCatalog, withFiled } from "../lifecycle/catalogs/catalog.ts";
import {
  type FiledImport,
  type Import,
  inPhase,
  newImport,
  nextPhase,
  type Revised,
  steeringOf,
} from "../lifecycle/catalogs/import.ts";
import { newSource } from "../lifecycle/catalogs/source.ts";
import { FROM_STORAGE } from "../lifecycle/transitions.ts";
import { advance } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";

const FILES_AT_ONCE = 16;

/**
 * Part of a rebuild: gives the ledger the catalog's imports, budget and source. Where storage has revisions that the
 * slots lack, it sets the catalog to apply all that it knows, and returns true.
 */
export async function restoreCatalog(context: Context, catalog: string): Promise<boolean> {
  const { ledger, storage } = context;
  const filed = await filedImports(storage, catalog);
  const known = (await findCatalog(ledger, catalog))?.record;
  const applied = known?.applying?.to ?? known?.revision ?? 0;
  const [stored = 0] = await revisionNumbers(storage, catalog);
  if (known && applied > stored) await reviseFromSlots(context, known);
  else if (stored === 0 && !filed[0]?.recipe) await reviseFromOlderImports(storage, catalog);
  const numbers = await revisionNumbers(storage, catalog);
  const latest = numbers[0] ? await readRevision(storage, catalog, numbers[0]) : undefined;
  await restoreImports(context, catalog, filed, numbers, latest, known !== undefined);
  const raise = await readRaise(storage, catalog, monthOf(ledger.now()));
  if (raise) await recordRaise(ledger, catalog, raise);
  await restoreSource(context, catalog);
  if (latest && latest.number > applied) {
    await advance<CatalogRecord>(
      context,
      await readCatalogRecord(ledger, catalog),
      { event: FROM_STORAGE },
      (record, { now }) => ({
        ...record,
        applying: startOf(latest, now),
        hasLostFiles: applied > stored || record.hasLostFiles,
      }),
    );
  }
  return (await readCatalogRecord(ledger, catalog)).record.applying?.wholeSince !== undefined;
}

/** `numbers` are those of the catalog's stored revisions, newest first. Imports that had left Redis are only listed. */
async function restoreImports(
  context: Context,
  catalog: string,
  filed: FiledImport[],
  numbers: number[],
  latest: Revision | undefined,
  isInLedger: boolean,
): Promise<void> {
  const { ledger, storage } = context;
  const inRedis = await ledger.readMany<Import>(filed.map(({ id }) => id));
  const ended = await pLimit(FILES_AT_ONCE).map(filed, ({ id }) =>
    inRedis.has(id) ? undefined : readEndedImport(storage, id),
  );
  const lastSequence = filed.at(-1)?.sequence ?? 0;
  const hasLeft = (record: Import | undefined) =>
    !!record && !!latest && mayLeaveRedis(record, latest.standing, lastSequence);
  await Promise.all(ended.map((record) => record && hasLeft(record) && listEndedImport(ledger, record)));
  const kept = filed.flatMap((one, place) =>
    hasLeft(ended[place]) ? [] : { filed: one, counts: ended[place]?.counts },
  );
  if (!isInLedger && inRedis.size > 0) await enterOlderCatalog(context, catalog, filed);
  const revised = await revisedSince(context, catalog, numbers, kept[0]?.filed.sequence ?? 0);
  for (const one of kept)
    await restoreImport(context, one.filed, { counts: one.counts, ...revised.get(one.filed.id) }, latest);
}

/** For a ledger of formats 1 to 3, which has imports and no catalog, and a backlog for each import. */
async function enterOlderCatalog({ ledger }: Context, catalog: string, filed: FiledImport[]): Promise<void> {
  await joinBacklogs(
    ledger,
    catalog,
    filed.map(({ id }) => id),
  );
  await ledger.commit([{ from: undefined, to: filed.reduce(withFiled, newCatalog(catalog)), event: FROM_STORAGE }]);
}

/** By id: the last revision for each import from a sequence on. */
async function revisedSince({ storage }: Context, catalog: string, numbers: number[], sequence: number) {
  const revised = new Map<string, Revised>();
  for (const number of numbers) {
    const { imports, standing, isWhole } = await readRevision(storage, catalog, number);
    for (const [id, one] of Object.entries(imports))
      if (!revised.has(id)) revised.set(id, { ...one, revision: number });
    if (isWhole || standing.sequence < sequence) break;
  }
  return revised;
}

async function restoreImport(
  context: Context,
  filed: FiledImport,
  found: Partial<Import>,
  latest: Revision | undefined,
) {
  const { ledger, storage } = context;
  const from = await ledger.read<Import>(filed.id);
  const before = from?.record ?? newImport(filed, 0);
  let record: Import = { ...before, ...(await importNotesOf(storage, filed)) };
  if (!from || (found.revision ?? 0) > (before.revision ?? 0))
    record = { ...record, ...found, counts: before.counts ?? found.counts };
  record.chunks = Math.max(record.chunks, record.covers?.chunks ?? 0);
  while (await hasImportFile(storage, filed.id, chunkName(filed, record.chunks))) record.chunks++;
  // Its revision was lost, and a later one stands for it.
  if (!record.covers && filed.sequence <= (latest?.standing.sequence ?? 0))
    record = { ...record, covers: steeringOf(record), skipped: true };
  const isBeingApplied = before.phase === "expanding" && before.revision === record.revision;
  record = inPhase(record, isBeingApplied ? "expanding" : nextPhase(record), ledger.now());
  if (!from) await enterImport(context, record);
  else if (from.wasUpgraded || !isDeepStrictEqual(JSON.parse(JSON.stringify(record)), before))
    await ledger.commit([{ from, to: record, event: FROM_STORAGE }]);
}

async function restoreSource(context: Context, catalog: string): Promise<void> {
  const { ledger, storage } = context;
  const [from, followed, fetches] = await Promise.all([
    findSource(ledger, catalog),
    readFollowed(storage, catalog),
    readFetches(storage, catalog),
  ]);
  if (!followed || (from && from.record.since > followed.since)) return;
  const { url } = followed;
  if (url) {
    const to = newSource(catalog, { ...followed, url }, fetches ?? { failures: 0 }, clockOf(context));
    await ledger.commit([{ from, to, event: FROM_STORAGE }]);
  } else if (from) await ledger.commit([{ from, to: from.record, event: FROM_STORAGE, removes: true }]);
}
