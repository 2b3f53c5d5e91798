import {
  createImportFile,
  findImportFile,
  noticeName,
  type Report,
  readImportFile,
  reportName,
  type Setup,
  snapshotFiles,
  snapshotFinder,
} from "../../evidence/import-files.ts";
import { createRevision, type Revision } from "../../evidence/revisions.ts";
import { readImports } from "../../ledger/imports.ts";
import { membersAmong } from "../../ledger/indexes/reading.ts";
import { keys } from "../../ledger/keys.ts";
import { forgetPhotos } from "../../ledger/known-photos.ts";
import { BATCH } from "../../ledger/ledger.ts";
import { type CatalogRecord, type Choices, type Standing, standingIn } from "../../lifecycle/catalogs/catalog.ts";
import { type Import, steeringOf } from "../../lifecycle/catalogs/import.ts";
import {
  byPlace,
  type CatalogFacts,
  type Difference,
  type Knowledge,
  type KnownProduct,
} from "../../lifecycle/catalogs/known-products.ts";
import { productSlotsId } from "../../lifecycle/catalogs/slots.ts";
import { selectionKey } from "../../plan/expansion/selection.ts";
import type { Plan } from "../../plan/plan.ts";
import type { Context } from "../../runtime/context.ts";
import { absentFrom, isContradicted, isCut, NONE_LEFT_OUT } from "../compare.ts";
import { knowledgeOf } from "../knowledge.ts";
import { Intake, type Proposal } from "./intake.ts";
import { reportOn } from "./report.ts";
import { cancelled, isOwn, released, takeOver } from "./steering.ts";

/** A catalog's next revision, before it is stored. */
export interface NextRevision {
  revision: Omit<Revision, "difference">;
  difference: Difference;
  report?: Report;
  newJobs: number;
  /** The addresses of photos that it no longer has. */
  forgotten: string[];
  /** What it adds to the import's earlier revisions. */
  adds?: Pick<Intake, "cost" | "diff" | "changes">;
}

interface Draft {
  facts: CatalogFacts;
  /** Undefined for those that it removes. */
  products: Map<string, KnownProduct | undefined>;
  standing: Standing;
  sameAs?: string;
  report?: Report;
  newJobs?: number;
  adds?: Intake;
}

/** Works out all that the import has yet to put to its catalog. One that is passed over only has its say on prices. */
export async function reviseFor(
  context: Context,
  catalog: CatalogRecord,
  record: Import,
  passesOver: boolean,
): Promise<NextRevision> {
  const knowledge = await knowledgeOf(context, catalog);
  const { covers } = record;
  const hasNews = !covers || record.chunks > covers.chunks || record.confirmed !== covers.confirmed;
  const draft: Draft =
    hasNews && !passesOver
      ? await takeIn(context, catalog, record, knowledge)
      : {
          facts: knowledge.facts,
          products: covers ? new Map() : await contradicted(context, record, knowledge),
          standing: standingIn(catalog),
        };
  const { products, standing, report } = draft;

  const steer = record.cancelled ? cancelled : record.released && !passesOver ? released : undefined;
  for (const before of steer ? knowledge.products.values() : []) {
    const known = products.has(before.id) ? products.get(before.id) : before;
    const steered = known && isOwn(known, record, catalog.base) && steer?.(known);
    if (steered) products.set(before.id, steered);
  }
  await forgetReplacedStandIns(context, catalog, knowledge, products);

  let heldRemovals = 0;
  for (const { id, hold } of knowledge.products.values())
    heldRemovals += Number((products.has(id) ? products.get(id)?.hold : hold) === "removal");
  const revised = {
    covers: steeringOf(record),
    summary: report?.summary ?? record.summary,
    sameAs: draft.sameAs ?? record.sameAs,
    skipped: record.skipped || (passesOver && !covers) || undefined,
  };
  const changed = [...products.values()].flatMap((known) => known ?? []);
  return {
    revision: {
      number: catalog.revision + 1,
      standing: { ...standing, sequence: Math.max(standing.sequence, record.sequence), heldRemovals },
      imports: { [record.id]: revised },
    },
    difference: {
      facts: draft.facts,
      products: byPlace(changed, ({ at }) => at),
      removed: [...products].flatMap(([id, known]) => (known ? [] : id)).sort(),
    },
    report,
    newJobs: draft.newJobs ?? 0,
    adds: draft.adds,
    forgotten: [...products].flatMap(([id, known]) =>
      (knowledge.products.get(id)?.photos ?? []).flatMap(({ image }) =>
        known?.photos.some((use) => use.image === image) ? [] : image,
      ),
    ),
  };
}

export async function storeRevision(
  { ledger, storage }: Context,
  { id, catalog }: Import,
  revised: NextRevision,
): Promise<void> {
  const { report, revision, difference, forgotten } = revised;
  if (report) await createImportFile(storage, id, reportName(report.summary), report);
  if (await createRevision(storage, catalog, revision, difference)) await forgetPhotos(ledger, forgotten);
}

async function noticeOf({ storage }: Context, record: Import) {
  return (await findImportFile(storage, record.id, noticeName(record))) ?? { said: [], leftOut: undefined };
}

async function contradicted(context: Context, record: Import, { products }: Knowledge): Promise<Draft["products"]> {
  const marked: Draft["products"] = new Map();
  for (const [id, figures] of (await noticeOf(context, record)).said) {
    const known = products.get(id);
    if (known && (known.doubted || isContradicted(known, figures)))
      marked.set(id, { ...known, said: { ...known.said, ...figures } });
  }
  return marked;
}

async function proposalOf(
  context: Context,
  record: Import,
  setup: Setup,
  named: string[],
  knowledge: Knowledge,
): Promise<Proposal> {
  const { storage } = context;
  const { id, covers, chunks } = record;
  const held =
    covers && record.confirmed && !covers.confirmed
      ? [...knowledge.products.values()].filter(({ hold }) => hold === "removal")
      : [];
  const find = snapshotFinder(storage);
  async function* files() {
    for (const { id: product, doubted: at } of byPlace(held, ({ doubted }) => doubted)) {
      const snapshot = await find(at, product);
      if (at && snapshot) yield { at, snapshots: [snapshot] };
    }
    yield* snapshotFiles(storage, id, covers?.chunks ?? 0, chunks);
  }
  const { said, leftOut = setup.leftOut ?? NONE_LEFT_OUT } = await noticeOf(context, record);
  const absent = covers
    ? held.flatMap((known) => (known.doubted ? [] : known.id))
    : absentFrom(record, leftOut, named, knowledge);
  return {
    record,
    setup,
    files,
    absent,
    leftOut,
    said: new Map(said),
    isCut: isCut(record, setup, knowledge),
  };
}

async function takeIn(context: Context, catalog: CatalogRecord, record: Import, knowledge: Knowledge): Promise<Draft> {
  const { storage } = context;
  const [setup, { ids, rows: numbers }] = [
    await readImportFile(storage, record.id, "setup"),
    await readImportFile(storage, record.id, "rows"),
  ];
  const rows = new Map(ids.map((id, place) => [id, numbers[place] as number]));
  const proposal = await proposalOf(context, record, setup, ids, knowledge);
  const intake = await new Intake(context, knowledge, proposal).run();
  takeOver(intake, record, knowledge, rows);
  const { products, diff } = intake;
  const knownAfter = (id: string) => (products.has(id) ? products.get(id) : knowledge.products.get(id));
  // A cancel that came between its filing and now is over, though its rows were passed over.
  for (const known of record.covers ? [] : ids.map(knownAfter))
    if (known?.hold === "cancelled" && !products.has(known.id)) products.set(known.id, { ...known, hold: undefined });

  const named = [...rows].flatMap(([id, row]): [KnownProduct, number][] => {
    const known = knownAfter(id);
    return known ? [[known, row]] : [];
  });
  const earlier = record.summary && (await readImportFile(storage, record.id, reportName(record.summary)));
  const report = reportOn(record, setup, intake, named, earlier);
  // Only a person's word on its last product shows that a file now ends that way.
  const last = record.covers && knownAfter(setup.lastRow?.product ?? "");
  const isLastRowOpen = proposal.isCut && (!last || last.doubted !== undefined);
  const facts = {
    ...knowledge.facts,
    ...(!record.partial && {
      where: selectionKey(setup.plan),
      lastRow: isLastRowOpen ? knowledge.facts.lastRow : setup.lastRow,
    }),
    prices: { ...knowledge.facts.prices, ...setup.prices },
    placeholders: intake.placeholders,
  };
  const newJobs = diff.new + diff.changed + intake.estimate.newPurchases;
  const taken = record.covers
    ? { standing: standingIn(catalog) }
    : await standingAfter(context, catalog, record, setup.plan, diff);
  return { facts, products, report, newJobs, adds: intake, ...taken };
}

export function choicesOf(plan: Plan, before?: Choices): Choices {
  const all = (had: string[] = [], values: string[]) => [...new Set([...had, ...values])];
  return {
    locale: all(before?.locale, plan.locales),
    ratio: all(before?.ratio, plan.aspect_ratios),
    template: all(
      before?.template,
      plan.templates.map(({ name }) => name),
    ),
    variant: all(
      before?.variant,
      plan.templates.flatMap(({ variants }) => Object.keys(variants)),
    ),
  };
}

async function standingAfter(
  { ledger }: Context,
  catalog: CatalogRecord,
  record: Import,
  plan: Plan,
  diff: Intake["diff"],
) {
  const { id, sequence } = record;
  const before = standingIn(catalog);
  if (record.partial)
    return {
      standing: { ...before, current: before.base ? before.current : id, choices: choicesOf(plan, before.choices) },
    };
  const [base] = await readImports(ledger, before.base ? [before.base] : []);
  const isSame =
    base && !base.cancelled && base.sequence >= before.liveFrom && !diff.new && !diff.changed && !diff.removed;
  if (isSame) return { standing: { ...before, current: id }, sameAs: base.id };
  return {
    standing: {
      ...before,
      base: id,
      current: id,
      liveFrom: Math.max(before.liveFrom, sequence),
      choices: choicesOf(plan),
    },
  };
}

/** The sweep drops a stand-in from Redis alone. Storage hears of it here, so that a rebuild need not look for it. */
async function forgetReplacedStandIns(
  { ledger }: Context,
  { catalog }: CatalogRecord,
  knowledge: Knowledge,
  products: Draft["products"],
) {
  const candidates = [...knowledge.products.values()].filter(({ id, earlier }) => earlier && !products.has(id));
  for (let start = 0; start < candidates.length; start += 10 * BATCH) {
    const batch = new Map(
      candidates.slice(start, start + 10 * BATCH).map((known) => [productSlotsId(catalog, known.id), known]),
    );
    for (const id of await membersAmong(ledger, keys.standIns, [...batch.keys()])) batch.delete(id);
    for (const known of batch.values()) products.set(known.id, { ...known, earlier: undefined });
  }
}
