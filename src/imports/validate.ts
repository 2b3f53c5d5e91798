import { hasBlob, keepBlob, readBlob } from "../evidence/blobs.ts";
import { acceptedCopy } from "../evidence/catalog-files.ts";
import {
  chunkName,
  createImportFile,
  findImportFile,
  hasImportFile,
  readImportFile,
} from "../evidence/import-files.ts";
import { readCatalogRecord } from "../ledger/catalogs.ts";
import { markChunkChecked, openImports } from "../ledger/imports.ts";
import { recallPhoto, rememberPhoto } from "../ledger/known-photos.ts";
import { type CatalogRecord, statusOf } from "../lifecycle/catalogs/catalog.ts";
import type { Import } from "../lifecycle/catalogs/import.ts";
import type { Context } from "../runtime/context.ts";
import { createCaptionChecker } from "./captions.ts";
import { isAsKnown, takesEveryRow } from "./compare.ts";
import { knowledgeOf } from "./knowledge.ts";
import { earlierPhotosIn } from "./photos/earlier-photos.ts";
import { createPhotoFetcher, type PhotoStore } from "./photos/fetch.ts";
import type { PhotoSource } from "./photos/product-photos.ts";
import { createPhotoMatcher } from "./photos/same-photo.ts";
import { type SnapshotInputs, snapshotChunk } from "./snapshot.ts";

export function photoStoreOf({ ledger, storage }: Context): PhotoStore {
  return {
    keep: (sha256, bytes) => keepBlob(storage, sha256, bytes),
    async recall(url) {
      const known = await recallPhoto(ledger, url);
      return known && (await hasBlob(storage, known.sha256)) ? known : undefined;
    },
    remember: (url, photo) => rememberPhoto(ledger, url, photo),
  };
}

/** A child of the import flow: snapshots those of a few hundred products that have changed. */
export async function validate(context: Context, id: string, chunk: number): Promise<void> {
  const { ledger, storage } = context;
  const record = (await ledger.read<Import>(id))?.record;
  if (record?.phase !== "validating" || chunk >= record.chunks) return;
  // In this order: the catalog has then taken in every import before this one.
  const [first] = await openImports(ledger, record.catalog);
  const { record: catalog } = await readCatalogRecord(ledger, record.catalog);
  if (first?.id !== id || statusOf(record, catalog) !== "live") return;
  context.fetchPhoto ??= createPhotoFetcher(
    context.http,
    photoStoreOf(context),
    context.settings.retryMs,
    context.stopping,
  );
  if (!(await hasImportFile(storage, id, `snapshots/${chunk}`)))
    await takeSnapshots(context, catalog, record, chunk, { fetchPhoto: context.fetchPhoto, remembers: true });
  await markChunkChecked(ledger, id, chunk);
}

export async function snapshotInputsOf(context: Context, { id, catalog, chunks }: Import): Promise<SnapshotInputs> {
  const { storage, caches } = context;
  const shared = await caches.snapshotInputs(`${id} ${chunks}`, async () => {
    // These may be as long as the file.
    const { leftOut, findings, ...setup } = await readImportFile(storage, id, "setup");
    return { setup, captions: await createCaptionChecker(setup, (sha256) => readBlob(storage, sha256)) };
  });
  return { ...shared, acceptedCopy: await acceptedCopy(storage, catalog) };
}

export async function takeSnapshots(
  context: Context,
  catalog: CatalogRecord,
  record: Import,
  number: number,
  { fetchPhoto, remembers }: { fetchPhoto: PhotoSource; remembers: boolean },
): Promise<void> {
  const { storage, caches } = context;
  const knowledge = await knowledgeOf(context, catalog);
  async function* products() {
    for (let index = record.covers?.chunks ?? 0; index < record.chunks; index++)
      yield (await findImportFile(storage, record.id, chunkName(record, index)))?.products ?? [];
  }
  const earlier = await caches.earlierPhotos(
    record.catalog,
    async () => earlierPhotosIn(knowledge, products),
    `${record.id} ${record.chunks}`,
  );
  const isAmended = number >= record.filedChunks;
  const inputs: SnapshotInputs = {
    ...(await snapshotInputsOf(context, record)),
    history: {
      knownOf: (id) => knowledge.products.get(id),
      keepsPhotos: record.keepsPhotos === true && !catalog.hasLostFiles,
      match: createPhotoMatcher(context, earlier, remembers),
      isStored: ({ sha256 }) => hasBlob(storage, sha256),
    },
    isUnchanged(id, hash, { photos, findings }) {
      const known = knowledge.products.get(id);
      if (isAmended || takesEveryRow(record, catalog) || !known || !isAsKnown(known, hash, record.recipe)) return false;
      // A finding about a photo is renewed, since the photo may be good again.
      const hasNews = findings.length > 0 || known.findings?.some(({ field }) => field === "image");
      const isKnown = ([image, photo]: [string, (typeof photos)[string]]) =>
        "sha256" in photo && known.photos.some((use) => use.image === image && use.sha256 === photo.sha256);
      return !hasNews && Object.entries(photos).every(isKnown);
    },
  };
  const chunk = await readImportFile(storage, record.id, chunkName(record, number));
  const snapshots = await snapshotChunk(chunk, inputs, fetchPhoto);
  await createImportFile(storage, record.id, `snapshots/${number}`, { snapshots, trusts: chunk.trusts });
}
