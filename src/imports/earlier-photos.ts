import type { Product } from "../catalog/product.ts";
import { readFiledImport } from "../evidence/catalog-files.ts";
import { hasImportFile, readImportFile, type Snapshot } from "../evidence/import-files.ts";
import {
  type EarlierPhotos,
  type GoodPhoto,
  type PhotoIndex,
  type PhotoUse,
  readPhotoIndex,
  writePhotoIndex,
} from "../evidence/photo-index.ts";
import { latestImport, readImports } from "../ledger/imports.ts";
import type { Context } from "../runtime/context.ts";

/** For each position of a product, and for each address. It bounds the decoding that one new photo can cause. */
const MOST_PHOTOS = 10;
/** Unchanged imports add no photo, so the index is saved for their sake only when passing over them takes time. */
const MOST_UNSAVED_IMPORTS = 20;

export interface PhotoSearch {
  catalog: string;
  /** An import whose snapshots are left out, so that the order in which its chunks finish changes nothing. */
  except?: string;
  /** The products being imported. Read only when a photo matches none of its own product's. */
  chunks(): AsyncIterable<Product[]> | Iterable<Product[]>;
  savesIndex: boolean;
}

export async function findEarlierPhotos(context: Context, search: PhotoSearch): Promise<EarlierPhotos> {
  const index = await readPhotoIndex(context.storage, search.catalog);
  const hasGrown = await catchUp(context, index, search);
  if (hasGrown && search.savesIndex) await writePhotoIndex(context.storage, search.catalog, index);

  const ofProduct = (id: string, position: number) => {
    const uses = index.products.get(id) ?? [];
    const here = uses.filter((use) => use.position === position);
    return [...here, ...uses.filter((use) => use.position !== position)].map(({ photo }) => photo);
  };

  async function listAddresses() {
    const addresses = new Map<string, GoodPhoto[]>();
    const add = (image: string, photo: GoodPhoto) => {
      const photos = addresses.get(image) ?? [];
      if (photos.length < MOST_PHOTOS && !photos.some(({ sha256 }) => sha256 === photo.sha256))
        addresses.set(image, [...photos, photo]);
    };
    for await (const products of search.chunks())
      for (const { id, images } of products)
        for (const [position, image] of images.entries())
          for (const photo of ofProduct(id, position)) add(image, photo);
    for (const { image, photo } of [...index.products.values()].flat().sort(newestFirst)) add(image, photo);
    return addresses;
  }

  let addresses: ReturnType<typeof listAddresses> | undefined;
  return {
    isEmpty: index.products.size === 0,
    ofProduct,
    async atAddress(image) {
      addresses ??= listAddresses().catch((error) => {
        addresses = undefined;
        throw error;
      });
      return (await addresses).get(image) ?? [];
    },
  };
}

/** Adds the snapshots that the index lacks. True when the index is worth saving. */
async function catchUp({ ledger, storage }: Context, index: PhotoIndex, { catalog, except }: PhotoSearch) {
  let hasGrown = false;
  async function addImport(sequence: number): Promise<boolean> {
    const filed = await readFiledImport(storage, catalog, sequence);
    if (!filed) return false;
    // Read before the snapshots: an import that has ended by now gets no more that could be paid for.
    const [record] = await readImports(ledger, [filed.id]);
    const read = new Set(index.open[sequence]);
    const chunks = filed.id === except || record?.sameAs ? 0 : (record?.chunks ?? filed.filedChunks);
    for (let chunk = 0; chunk < chunks; chunk++) {
      if (read.has(chunk) || !(await hasImportFile(storage, filed.id, `snapshots/${chunk}`))) continue;
      for (const snapshot of (await readImportFile(storage, filed.id, `snapshots/${chunk}`)).snapshots)
        addSnapshot(index, snapshot, sequence);
      read.add(chunk);
      hasGrown = true;
    }
    if (!record || (record.standing === "live" && !record.sameAs)) index.open[sequence] = [...read];
    else delete index.open[sequence];
    return true;
  }

  const { through } = index;
  for (const sequence of Object.keys(index.open)) await addImport(Number(sequence));
  // The ledger's count carries the search past an import whose file is missing.
  const latest = (await latestImport(ledger, catalog))?.sequence ?? 0;
  while ((await addImport(index.through + 1)) || index.through < latest) index.through++;
  return hasGrown || index.through - through > MOST_UNSAVED_IMPORTS;
}

function addSnapshot({ products }: PhotoIndex, { product, photos }: Snapshot, sequence: number): void {
  for (const [image, photo] of Object.entries(photos)) {
    if ("problem" in photo) continue;
    const position = product.images.indexOf(image);
    const uses = [{ photo, image, position, sequence }, ...(products.get(product.id) ?? [])].sort(newestFirst);
    const seen = new Set<string>();
    const isKept = (use: PhotoUse) =>
      use.position !== position ||
      (seen.size < MOST_PHOTOS && !seen.has(use.photo.sha256) && seen.add(use.photo.sha256));
    products.set(product.id, uses.filter(isKept));
  }
}

function newestFirst(one: PhotoUse, other: PhotoUse): number {
  return other.sequence - one.sequence;
}
