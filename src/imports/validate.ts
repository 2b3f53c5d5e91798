import { hasBlob, keepBlob, readBlob } from "../evidence/blobs.ts";
import { acceptedCopy } from "../evidence/catalog-files.ts";
import { createImportFile, hasImportFile, readImportFile } from "../evidence/import-files.ts";
import { markChunkChecked } from "../ledger/imports.ts";
import { recallPhoto, rememberPhoto } from "../ledger/known-photos.ts";
import type { Import } from "../lifecycle/import.ts";
import type { Context } from "../runtime/context.ts";
import type { Later } from "../runtime/wake.ts";
import { createCaptionChecker } from "./captions.ts";
import { findEarlierPhotos } from "./earlier-photos.ts";
import { otherImportsOf } from "./other-imports.ts";
import { createPhotoFetcher, type PhotoStore } from "./photos.ts";
import { createPhotoMatcher } from "./same-photo.ts";
import { snapshotChunk } from "./snapshot.ts";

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

/** A child of the import flow: snapshots a few hundred products. */
export async function validate(context: Context, id: string, chunk: number): Promise<Later | undefined> {
  const { ledger, storage, settings } = context;
  const stored = await ledger.read<Import>(id);
  if (stored?.record.phase !== "validating" || chunk >= stored.record.chunks) return;
  const { record, token } = stored;
  // The import is rescheduled too, or the sweep would take its delayed chunks for lost ones.
  const later = () => ledger.reschedule(id, token, settings.leaseMs).then(() => ({ againInMs: settings.pollMs }));
  if (!(await hasImportFile(storage, id, `snapshots/${chunk}`))) {
    // Two imports that cannot see each other's photos would each buy a clip of the same picture.
    const before = await otherImportsOf(context, record);
    if (before.goFirst) return later();
    const snapshots = await takeSnapshots(context, record, chunk, before.progress);
    const after = await otherImportsOf(context, record);
    if (after.goFirst || after.progress !== before.progress) return later();
    await createImportFile(storage, id, `snapshots/${chunk}`, { snapshots });
  }
  await markChunkChecked(ledger, id, chunk);
}

async function takeSnapshots(context: Context, record: Import, chunk: number, progressOfOthers: string) {
  const { storage } = context;
  const { id, catalog, filedChunks } = record;
  context.fetchPhoto ??= createPhotoFetcher(context.http, photoStoreOf(context), context.settings.retryMs);
  const setup = await readImportFile(storage, id, "setup");
  const captions = await context.caches.captionCheckers(`${id} ${record.chunks}`, () =>
    createCaptionChecker(setup, (sha256) => readBlob(storage, sha256)),
  );

  async function* chunks() {
    for (let index = 0; index < filedChunks; index++)
      if (await hasImportFile(storage, id, `chunks/${index}`))
        yield (await readImportFile(storage, id, `chunks/${index}`)).products;
  }
  // The chunks that `accept` and `retry` add also look among their own import's photos.
  const except = chunk < filedChunks ? id : undefined;
  const earlier = await context.caches.earlierPhotos(`${id} ${record.chunks} ${progressOfOthers}`, () =>
    findEarlierPhotos(context, { catalog, except, chunks, savesIndex: true }),
  );
  const matchPhoto = createPhotoMatcher(context, earlier, { remembers: true });
  const inputs = { setup, captions, acceptedCopy: await acceptedCopy(storage, catalog), matchPhoto };
  return snapshotChunk(await readImportFile(storage, id, `chunks/${chunk}`), inputs, context.fetchPhoto);
}
