import type { z } from "zod";
import { Conflict, Refusal } from "../../base/errors.ts";
import { groupsOf, slicesOf } from "../../base/lists.ts";
import { refuseIfDearer } from "../../base/money.ts";
import type { Finding } from "../../catalog/product.ts";
import { acceptCopy } from "../../evidence/catalog-files.ts";
import {
  chunkName,
  createImportFile,
  readImportFile,
  type Snapshot,
  snapshotFinder,
} from "../../evidence/import-files.ts";
import { wakeImport } from "../../imports/flow.ts";
import { knowledgeOf } from "../../imports/knowledge.ts";
import { imageUrl } from "../../imports/photos/fetch.ts";
import { isOwn } from "../../imports/revisions/steering.ts";
import { openImports } from "../../ledger/imports.ts";
import { DOUBTS, type Doubt, type Import, steered } from "../../lifecycle/catalogs/import.ts";
import { byPlace, type KnownProduct } from "../../lifecycle/catalogs/known-products.ts";
import { advance } from "../../runtime/advance.ts";
import type { Context } from "../../runtime/context.ts";
import { chunkSize } from "../preparation/chunks.ts";
import type { amendRequest } from "../requests.ts";
import type { ImportView } from "../views.ts";
import { onScratch, reviseOnScratch } from "./dry-run.ts";
import { type Found, liveImportsOf, setupOf } from "./find-import.ts";
import { dryRunView, getImport } from "./import-status.ts";
import { findLiveImport } from "./steer-import.ts";

type How = "accept" | "retry";
type Request = z.output<typeof amendRequest>;

const FINDINGS: Record<How, Finding["action"][]> = { accept: ["copy_review", "price_review"], retry: ["image_review"] };

/** A placeholder and a row that may be cut off are accepted only by name, never along with the rest. */
function fits({ findings = [], doubted, hold }: KnownProduct, how: How, isNamed: boolean): boolean {
  const isDoubted = how === "accept" && isNamed && doubted !== undefined && hold !== "removal";
  return isDoubted || findings.some(({ action }) => FINDINGS[how].includes(action));
}

/** Only what a person has been shown is accepted. A doubt that another one hid comes up next. */
function doubtIn({ findings = [], doubted }: KnownProduct, isNamed: boolean): Doubt | undefined {
  if (findings.some(({ action }) => action === "price_review")) return "price";
  if (!isNamed || !doubted) return undefined;
  return findings.some(({ field }) => field === "file") ? "row" : "photo";
}

/** Doubts are raised in the order row, price, photo. So a product that has one has passed those before it. */
const DOUBTS_SETTLED: Record<Doubt, Doubt[]> = {
  removals: [],
  row: ["row"],
  price: ["row", "price"],
  photo: ["row", "price", "photo"],
};

type Chosen = Snapshot & { owner: Import; doubt?: Doubt };

/** The chosen products' last snapshots, by the import whose plan they were read with. */
async function choose(
  context: Context,
  found: Found,
  how: How,
  { rows, products }: Request,
): Promise<Map<Import, Chosen[]>> {
  const { record, catalog, isByName } = found;
  const knowledge = await knowledgeOf(context, catalog);
  const live = await liveImportsOf(context, catalog);
  const file = rows.length > 0 ? await readImportFile(context.storage, record.id, "rows") : undefined;
  const named = new Set([...products, ...(file?.ids.filter((_, place) => rows.includes(file.rows[place] ?? 0)) ?? [])]);
  const isNamed = rows.length + products.length > 0;
  const known = [...knowledge.products.values()].filter(
    (one) =>
      (isByName || isOwn(one, record, catalog.base)) && (!isNamed || named.has(one.id)) && fits(one, how, isNamed),
  );
  const find = snapshotFinder(context.storage);
  const all: Chosen[] = [];
  for (const one of byPlace(known, ({ doubted, at }) => doubted ?? at)) {
    const owner = live.find(({ id }) => id === (one.import ?? catalog.current));
    const snapshot = await find(one.doubted ?? one.at, one.id);
    if (owner && snapshot)
      all.push({ ...snapshot, owner, doubt: how === "accept" ? doubtIn(one, isNamed) : undefined });
  }
  const chosen = groupsOf(all, ({ owner }) => owner);
  if (chosen.size === 0) throw new Refusal(`None of those rows has the finding ${FINDINGS[how].join(" or ")}.`);
  return chosen;
}

/** Returns how many chunks the import then has. */
async function addChunks(context: Context, by: string, record: Import, snapshots: Chosen[], how: How) {
  const { ledger, storage } = context;
  const { plan, imagesBase } = await setupOf(context, record);
  if (how === "retry" && !snapshots.some(({ product }) => imageUrl(product.images[0] ?? "", imagesBase)))
    throw new Refusal("Those images are files, not URLs. Import the catalog again, with those files.");
  for (const key of how === "accept" ? snapshots.flatMap(({ copyKeys }) => copyKeys) : [])
    await acceptCopy(storage, record.catalog, key, by, ledger.now());
  let chunks = record.chunks;
  const alike = [undefined, ...DOUBTS].map((doubt) => snapshots.filter((snapshot) => snapshot.doubt === doubt));
  for (const part of alike.flatMap((some) => slicesOf(some, chunkSize(plan)))) {
    const kept = part
      .flatMap(({ photos }) => Object.entries(photos))
      .filter(([image]) => how === "accept" || !imageUrl(image, imagesBase));
    const chunk = {
      products: part.map(({ product }) => product),
      photos: Object.fromEntries(kept),
      hashes: part.map(({ hash }) => hash),
      trusts: part[0]?.doubt ? DOUBTS_SETTLED[part[0].doubt] : [],
    };
    // Another amendment may have taken the number.
    while (!(await createImportFile(storage, record.id, chunkName(record, chunks++), chunk)));
  }
  return chunks;
}

/** Validates some products again: with their long text or new price accepted, or their image fetched anew. */
export async function amend(
  context: Context,
  by: string,
  name: string,
  how: How,
  request: Request,
): Promise<ImportView> {
  const found = await findLiveImport(context, name);
  const [open] = await openImports(context.ledger, found.record.catalog);
  if (open) throw new Conflict(`Import ${open.id} is still ${open.phase}. Try again when its findings are in.`);
  const chosen = await choose(context, found, how, request);
  const tryOut = () => onScratch(context, (scratch) => dryRun(scratch, by, found, chosen, how));
  if (request.dry_run) return tryOut();
  if (request.max_cost !== undefined) {
    const { cost, findings } = await tryOut();
    refuseIfDearer(cost.estimated, request.max_cost);
    if (how === "retry") keepFetchable(chosen, findings);
  }

  for (const [record, snapshots] of chosen) {
    const chunks = await addChunks(context, by, record, snapshots, how);
    const amended = await advance<Import>(context, record.id, { event: how, by }, (now, clock) =>
      steered(now, { chunks: Math.max(now.chunks, chunks) }, clock.now + clock.leaseMs),
    );
    if (amended) await wakeImport(context, amended);
  }
  return getImport(context, name);
}

/** A photo that failed in the dry run has no price in it, so it must not get through a moment later. */
function keepFetchable(chosen: Map<Import, Chosen[]>, findings: Finding[]): void {
  const failing = new Set(findings.flatMap(({ action, product }) => (action === "image_review" ? product : [])));
  for (const [record, snapshots] of chosen) {
    const fetchable = snapshots.filter(({ product }) => !failing.has(product.id));
    if (fetchable.length > 0) chosen.set(record, fetchable);
    else chosen.delete(record);
  }
  if (chosen.size === 0) throw new Conflict("None of those photos can be fetched yet, so nothing was done.");
}

/** The view has only what the amendment adds, and the findings that its products would still have. */
async function dryRun(
  scratch: Context,
  by: string,
  { record: named, catalog }: Found,
  chosen: Map<Import, Chosen[]>,
  how: How,
): Promise<ImportView> {
  let estimated = 0;
  const diff = { new: 0, changed: 0, unchanged: 0, removed: 0 };
  const changes: ImportView["changes"] = [];
  const findings: Finding[] = [];
  for (const [record, snapshots] of chosen) {
    const chunks = await addChunks(scratch, by, record, snapshots, how);
    const { adds, report } = await reviseOnScratch(scratch, catalog, { ...record, chunks });
    const ids = new Set<string | undefined>(snapshots.map(({ product }) => product.id));
    for (const finding of report?.findings ?? []) if (ids.has(finding.product)) findings.push(finding);
    if (!adds) continue;
    estimated += Math.max(0, adds.cost.more);
    for (const field of ["new", "changed", "removed"] as const) diff[field] += adds.diff[field];
    changes.push(...adds.changes.named);
  }
  const summary = { estimated, diff, chunks: 0, findings: {}, firstFindings: [], changes: changes.length };
  return dryRunView(named, { summary, findings, changes });
}
