import { hasBlob, keepBlob, readBlob } from "../evidence/blobs.ts";
import { acceptedCopy } from "../evidence/catalog-files.ts";
import { createImportFile, hasImportFile, readImportFile } from "../evidence/import-files.ts";
import { markChunkChecked } from "../ledger/imports.ts";
import { recallPhoto, rememberPhoto } from "../ledger/known-photos.ts";
import type { Import } from "../lifecycle/import.ts";
import type { Context } from "../runtime/context.ts";
import { createPhotoFetcher, type PhotoStore } from "./photos.ts";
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
export async function validate(context: Context, id: string, chunk: number): Promise<void> {
  const { ledger, storage } = context;
  const record = (await ledger.read<Import>(id))?.record;
  if (record?.phase !== "validating" || chunk >= record.chunks) return;
  if (!(await hasImportFile(storage, id, `snapshots/${chunk}`))) {
    const setup = await readImportFile(storage, id, "setup");
    const font = setup.brand.font ? await readBlob(storage, setup.brand.font) : undefined;
    const inputs = { setup, font, acceptedCopy: await acceptedCopy(storage, record.catalog) };
    context.fetchPhoto ??= createPhotoFetcher(context.http, photoStoreOf(context), context.settings.retryMs);
    const snapshots = await snapshotChunk(
      await readImportFile(storage, id, `chunks/${chunk}`),
      inputs,
      context.fetchPhoto,
    );
    await createImportFile(storage, id, `snapshots/${chunk}`, { snapshots });
  }
  await markChunkChecked(ledger, id, chunk);
}
