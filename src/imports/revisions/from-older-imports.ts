import { filedImports, importNotesOf } from "../../evidence/catalog-files.ts";
import {
  chunkName,
  createImportFile,
  findImportFile,
  hasImportFile,
  noticeName,
  type Report,
  type Setup,
  type Snapshot,
  snapshotFiles,
} from "../../evidence/import-files.ts";
import { asDifference, createRevision, type Revision } from "../../evidence/revisions.ts";
import { newCatalog, type Standing, standingIn } from "../../lifecycle/catalogs/catalog.ts";
import { type FiledImport, holdsSample, type Import, newImport, steeringOf } from "../../lifecycle/catalogs/import.ts";
import {
  type Knowledge,
  type KnownProduct,
  learn,
  noKnowledge,
  type Place,
} from "../../lifecycle/catalogs/known-products.ts";
import { figuresIn, namesIn, PlanReader } from "../../plan/figures.ts";
import type { Storage } from "../../storage/storage.ts";
import { absentFrom, compare, isContradicted, NONE_LEFT_OUT } from "../compare.ts";
import { photosIn } from "../photos/placeholders.ts";
import { choicesOf } from "./revise.ts";

/* Formats 1 to 3 kept whole imports and no catalog. Its first revision is made from those, once, from storage alone. */

/** Their feeds looked this far back for a finished video. */
const EARLIER_KEPT = 3;

interface OlderImport {
  record: Import;
  setup?: Setup;
  report?: Report;
}

async function readOlder(storage: Storage, filed: FiledImport & { repeats?: { id: string } }): Promise<OlderImport> {
  const { id, filedChunks } = filed;
  let chunks = filedChunks;
  while (await hasImportFile(storage, id, chunkName(filed, chunks))) chunks++;
  let report: Report | undefined;
  for (; !report && chunks >= filedChunks; chunks--) report = await findImportFile(storage, id, `reports/${chunks}`);
  const { new: added, changed, removed } = report?.summary.diff ?? {};
  const sameAs = report && !added && !changed && !removed ? filed.repeats?.id : undefined;
  const record = { ...newImport(filed, 0), ...(await importNotesOf(storage, filed)), chunks: chunks + 1, sameAs };
  return { record, report, setup: await findImportFile(storage, id, "setup") };
}

function knownFrom(snapshot: Snapshot, at: Place, before: KnownProduct | undefined, reader: PlanReader): KnownProduct {
  const { product, videos } = snapshot;
  const findings = snapshot.findings.length > 0 ? snapshot.findings : undefined;
  const mayStay = before?.videos && !isContradicted(before, figuresIn(product, namesIn(before.figures)));
  if (videos.length === 0 && mayStay) return { ...before, doubted: at, findings };
  const earlier = before?.at && [before.at, ...(before.earlier ?? [])].slice(0, EARLIER_KEPT);
  const photos = photosIn(snapshot);
  return {
    id: product.id,
    at,
    videos: videos.length,
    earlier: earlier || undefined,
    photos,
    figures: reader.figuresOf(product),
    findings,
  };
}

async function takeIn(storage: Storage, knowledge: Knowledge, { record, setup, report }: Required<OlderImport>) {
  const reader = new PlanReader(setup.plan);
  const products = new Map<string, KnownProduct>();
  for await (const { at, snapshots } of snapshotFiles(storage, record.id, 0, record.chunks))
    for (const snapshot of snapshots)
      products.set(snapshot.product.id, knownFrom(snapshot, at, knowledge.products.get(snapshot.product.id), reader));

  const sample = new Set(report.sample);
  for (const { id, videos } of products.values()) if (videos > 0 && sample.size < (record.sample ?? 0)) sample.add(id);
  const held = [...products.values()].map((known): KnownProduct => {
    const inSample = (holdsSample(record) && sample.has(known.id)) || undefined;
    const hold = record.cancelled ? "cancelled" : holdsSample(record) && !inSample ? "sample" : undefined;
    return { ...known, import: record.id, hold, inSample };
  });
  const facts = {
    ...knowledge.facts,
    prices: { ...knowledge.facts.prices, ...setup.prices },
    ...(!record.partial && { where: setup.plan.where }),
  };
  learn(knowledge, {
    facts,
    products: held,
    removed: absentFrom(record, setup.leftOut ?? NONE_LEFT_OUT, [...products.keys()], knowledge),
  });
}

function standingAfter(before: Standing, { record, setup }: Required<OlderImport>): Standing {
  const { id, sequence, partial, sameAs } = record;
  if (sameAs) return { ...before, sequence, current: id };
  if (partial)
    return {
      ...before,
      sequence,
      current: before.base ? before.current : id,
      choices: choicesOf(setup.plan, before.choices),
    };
  return { ...before, sequence, liveFrom: sequence, base: id, current: id, choices: choicesOf(setup.plan) };
}

/** Gives a live import the files that one has today. */
async function addFiles(storage: Storage, { record, setup }: OlderImport, knowledge: Knowledge): Promise<void> {
  const products = [];
  for (let chunk = 0; chunk < record.filedChunks; chunk++)
    products.push(...((await findImportFile(storage, record.id, chunkName(record, chunk)))?.products ?? []));
  const ids = products.map(({ id }) => id);
  await createImportFile(storage, record.id, "rows", { ids, rows: products.map(({ row }) => row) });
  if (!setup) return;
  const file = { setup, all: [products], whyLeftOut: () => undefined, ids, photosWanted: 0, photos: new Map() };
  const { notice } = await compare(record, file, newCatalog(record.catalog), knowledge, true);
  await createImportFile(storage, record.id, noticeName(record), notice);
}

export async function reviseFromOlderImports(storage: Storage, catalog: string): Promise<void> {
  const knowledge = noKnowledge();
  const older: Import[] = [];
  let standing = standingIn(newCatalog(catalog));
  for (const filed of await filedImports(storage, catalog)) {
    const { record, setup, report } = await readOlder(storage, filed);
    older.push({ ...record, summary: report?.summary });
    if (!setup || !report) continue;
    if (!record.sameAs) await takeIn(storage, knowledge, { record, setup, report });
    standing = standingAfter(standing, { record, setup, report });
  }

  const imports: Revision["imports"] = {};
  for (const record of older) {
    const { id, sequence, summary, sameAs, rejected } = record;
    if (sequence >= standing.liveFrom && !rejected)
      await addFiles(
        storage,
        { record, setup: summary ? undefined : await findImportFile(storage, id, "setup") },
        knowledge,
      );
    // Those that come later are still to be validated, and so take their turns as any import does.
    if (sequence > standing.sequence && !rejected) continue;
    imports[id] = { covers: steeringOf(record), summary, sameAs, skipped: summary ? undefined : true };
  }
  await createRevision(storage, catalog, { number: 1, isWhole: true, standing, imports }, asDifference(knowledge));
}
