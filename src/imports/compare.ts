import { sha256 } from "../base/hash.ts";
import type { Product } from "../catalog/product.ts";
import type { Photo, Setup } from "../evidence/import-files.ts";
import type { CatalogRecord } from "../lifecycle/catalogs/catalog.ts";
import type { FiledImport } from "../lifecycle/catalogs/import.ts";
import { byPlace, isAtRest, type Knowledge, type KnownProduct } from "../lifecycle/catalogs/known-products.ts";
import { holdsRemovals, looksCut, mayBeCut } from "../lifecycle/catalogs/trust.ts";
import { contradicts, type Figures, figuresIn, namesIn, PlanReader } from "../plan/figures.ts";
import { Selection, selectionKey } from "../plan/selection.ts";
import { NEVER } from "../plan/times.ts";
import { imageUrl } from "./photos/fetch.ts";

/* Holds a file's rows against what its catalog knows, as it is filed. Only the rows that may differ go on. */

type Subject = Pick<FiledImport, "partial" | "sample" | "recipe" | "rejected" | "keepsPhotos" | "trusts">;

export interface FileRows {
  setup: Setup;
  /** Those that get videos. */
  products: Product[];
  /** Every row that was read, with the drafts and the skipped ones. */
  all: Product[];
  photosWanted: number;
  /** The local ones, by path. */
  photos: ReadonlyMap<string, Photo>;
}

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
export function absentFrom(
  { partial }: Subject,
  { leftOut }: Setup,
  named: string[],
  { products }: Knowledge,
): string[] {
  const stays = new Set(named);
  const candidates = partial ? new Set(Object.values(leftOut).flat()) : products.keys();
  return [...candidates].filter((id) => products.has(id) && !stays.has(id));
}

/** Those of them that leave the feeds by the file's doing. A changed `where` that leaves one out is meant. */
export function leavingAmong(
  absent: string[],
  { plan, leftOut, readAt = 0 }: Setup,
  { products, facts }: Knowledge,
): string[] {
  const meant = new Set(selectionKey(plan) === facts.where ? [] : leftOut.filtered);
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
export function compare(
  subject: Subject,
  file: FileRows,
  catalog: CatalogRecord,
  knowledge: Knowledge,
  isBehindOthers: boolean,
) {
  const { setup, products, photosWanted } = file;
  const reader = new PlanReader(setup.plan);
  const selection = new Selection(setup.plan, setup.readAt ?? 0);
  const hashes = new Map(
    subject.rejected
      ? []
      : products.map((product) => [product, hashOf(product, reader, selection.signatureOf(product), file)]),
  );
  const isSame = (product: Product) => {
    const known = knowledge.products.get(product.id);
    return !isBehindOthers && known !== undefined && isAsKnown(known, hashes.get(product), subject.recipe);
  };
  const hasPhotosDue = ({ images }: Product) =>
    !subject.keepsPhotos && images.slice(0, photosWanted).some((image) => imageUrl(image, setup.imagesBase));
  const taken = [...hashes.keys()].filter(
    (product) => takesEveryRow(subject, catalog) || !isSame(product) || hasPhotosDue(product),
  );

  const cut = isCut(subject, setup, knowledge);
  const said: [string, Figures][] = [];
  for (const product of file.all) {
    const known = knowledge.products.get(product.id);
    if ((!known && !isBehindOthers) || isSame(product) || (cut && mayBeCut(product, setup.lastRow, known))) continue;
    const figures = figuresIn(product, new Set([...reader.names, ...namesIn(known?.figures)]));
    if (isBehindOthers || known?.doubted || isContradicted(known, figures)) said.push([product.id, figures]);
  }

  const absent = subject.rejected
    ? []
    : absentFrom(
        subject,
        setup,
        products.map(({ id }) => id),
        knowledge,
      );
  const leaving = leavingAmong(absent, setup, knowledge);
  const held = new Set(!subject.trusts?.includes("removals") && holdsRemovals(leaving, knowledge, cut) ? leaving : []);
  return {
    taken: byPlace(taken, ({ id }) => knowledge.products.get(id)?.at).map((product) => ({
      product,
      hash: hashes.get(product),
    })),
    notice: { gone: absent.filter((id) => !held.has(id)), said },
    heldRemovals: held.size,
  };
}

export function isContradicted(known: KnownProduct | undefined, said: Figures | undefined): boolean {
  return Object.values(known?.figures ?? {}).some((figures) => contradicts(said, figures));
}
