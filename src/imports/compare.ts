import { sha256 } from "../base/hash.ts";
import { inTurns } from "../base/turns.ts";
import type { Product } from "../catalog/product.ts";
import type { Products } from "../catalog/product-list.ts";
import type { LeftOut, Photo, Setup } from "../evidence/import-files.ts";
import type { CatalogRecord } from "../lifecycle/catalogs/catalog.ts";
import type { FiledImport } from "../lifecycle/catalogs/import.ts";
import type { Place } from "../lifecycle/catalogs/known-products.ts";
import { byPlace, isAtRest, type Knowledge, type KnownProduct } from "../lifecycle/catalogs/known-products.ts";
import { holdsRemovals, looksCut, mayBeCut } from "../lifecycle/catalogs/trust.ts";
import { Selection, selectionKey } from "../plan/expansion/selection.ts";
import { contradicts, type Figures, figuresIn, namesIn, PlanReader } from "../plan/figures.ts";
import { NEVER } from "../plan/times.ts";
import { imageUrl } from "./photos/fetch.ts";

/* Holds a file's rows against what its catalog knows, as it is filed. Only the rows that may differ go on. */

type Subject = Pick<FiledImport, "partial" | "sample" | "recipe" | "rejected" | "keepsPhotos" | "trusts">;

export interface FileRows {
  setup: Setup;
  /** Every product that was read, with the drafts and the skipped ones. */
  all: Products;
  /** By a product's place among those. Undefined for one that gets videos. */
  whyLeftOut(place: number): keyof LeftOut | undefined;
  /** The ids of those that get videos. */
  ids: string[];
  photosWanted: number;
  /** The local ones, by path. */
  photos: ReadonlyMap<string, Photo>;
}

export const NONE_LEFT_OUT: LeftOut = { inactive: [], filtered: [], skipped: [] };

export function isAsKnown(known: KnownProduct, hash: string | undefined, recipe: string | undefined): boolean {
  return hash !== undefined && known.hash === hash && known.recipe === recipe && isAtRest(known);
}

/** A partial import counts each of its products, and a sample may hold any. */
export function takesEveryRow({ partial, sample }: Subject, { hasLostFiles }: CatalogRecord): boolean {
  return partial || sample !== undefined || hasLostFiles === true;
}

export function isCut({ partial, trusts }: Subject, { lastRow }: Setup, { facts }: Knowledge): boolean {
  return !partial && !trusts?.includes("row") && looksCut(lastRow, facts.lastRow);
}

/** The known products that the file takes away: for a whole one all that it lacks, and for a partial one its drafts. */
export function absentFrom({ partial }: Subject, leftOut: LeftOut, named: string[], { products }: Knowledge): string[] {
  if (products.size === 0) return [];
  const stays = new Set(named);
  const candidates = partial
    ? new Set(Object.values(leftOut).flatMap((ids) => ids.filter((id) => products.has(id))))
    : products.keys();
  return [...candidates].filter((id) => !stays.has(id));
}

/** Those of them that leave the feeds by the file's doing. A changed `where` that leaves one out is meant. */
export function leavingAmong(
  absent: string[],
  leftOut: LeftOut,
  { plan, readAt = 0 }: Setup,
  { products, facts }: Knowledge,
): string[] {
  const meant = new Set(selectionKey(plan) === facts.where ? [] : leftOut.filtered.filter((id) => products.has(id)));
  return absent.filter((id) => {
    const { videos, hold, until = NEVER } = products.get(id) ?? {};
    return videos && hold !== "price" && until > readAt && !meant.has(id);
  });
}

/** Of all that the plan can read of a product. Its place in the file is not part of that. */
function hashOf(product: Product, reader: PlanReader, selected: string, { photosWanted, photos }: FileRows): string {
  const images = product.images.slice(0, photosWanted).map((image) => [image, photos.get(image)]);
  return sha256(JSON.stringify({ ...product, row: 0, columns: reader.columnsOf(product), images }) + selected).slice(
    0,
    16,
  );
}

/** `isBehindOthers`: imports that wait will change the catalog first, so no row can be passed over yet. */
export async function compare(
  subject: Subject,
  file: FileRows,
  catalog: CatalogRecord,
  knowledge: Knowledge,
  isBehindOthers: boolean,
) {
  const { setup, photosWanted } = file;
  const reader = new PlanReader(setup.plan);
  const selection = new Selection(setup.plan, setup.readAt ?? 0);
  const hashFor = (product: Product) => hashOf(product, reader, selection.signatureOf(product), file);
  const hasPhotosDue = ({ images }: Product) =>
    !subject.keepsPhotos && images.slice(0, photosWanted).some((image) => imageUrl(image, setup.imagesBase));

  const cut = isCut(subject, setup, knowledge);
  const [taken, places, said]: [number[], Map<number, Place>, [string, Figures][]] = [[], new Map(), []];
  const leftOut = structuredClone(setup.leftOut ?? NONE_LEFT_OUT);
  let place = -1;
  const hold = (product: Product) => {
    const known = knowledge.products.get(product.id);
    const why = file.whyLeftOut(++place);
    if (why && (known || isBehindOthers)) leftOut[why].push(product.id);
    const getsVideos = !why && !subject.rejected;
    const isSame = getsVideos && !isBehindOthers && known && isAsKnown(known, hashFor(product), subject.recipe);
    if (getsVideos && (takesEveryRow(subject, catalog) || !isSame || hasPhotosDue(product))) {
      taken.push(place);
      if (known?.at) places.set(place, known.at);
    }
    if ((!known && !isBehindOthers) || isSame || (cut && mayBeCut(product, setup.lastRow, known))) return;
    const figures = figuresIn(product, new Set([...reader.names, ...namesIn(known?.figures)]));
    if (isBehindOthers || known?.doubted || isContradicted(known, figures)) said.push([product.id, figures]);
  };
  for await (const products of file.all) await inTurns(products, hold);

  const absent = subject.rejected ? [] : absentFrom(subject, leftOut, file.ids, knowledge);
  const leaving = leavingAmong(absent, leftOut, setup, knowledge);
  const held = new Set(!subject.trusts?.includes("removals") && holdsRemovals(leaving, knowledge, cut) ? leaving : []);
  return {
    /** The places of the products that go on, in the order in which their last snapshots are stored. */
    taken: places.size > 0 ? byPlace(taken, (one) => places.get(one)) : taken,
    hashFor,
    notice: { gone: absent.filter((id) => !held.has(id)), said, leftOut },
    heldRemovals: held.size,
  };
}

export function isContradicted(known: KnownProduct | undefined, said: Figures | undefined): boolean {
  return Object.values(known?.figures ?? {}).some((figures) => contradicts(said, figures));
}
