import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createPhotoFetcher, KEEP_NOTHING } from "../../imports/photos/fetch.ts";
import { type NextRevision, reviseFor } from "../../imports/revisions/revise.ts";
import { photoStoreOf, takeSnapshots } from "../../imports/validate.ts";
import type { CatalogRecord } from "../../lifecycle/catalogs/catalog.ts";
import type { Import } from "../../lifecycle/catalogs/import.ts";
import { type Context, createContext } from "../../runtime/context.ts";
import { scratchStorage } from "../../storage/scratch.ts";

/** Lends a context whose writes to storage go to a temporary folder, and are gone afterwards. */
export async function onScratch<Result>(context: Context, use: (scratch: Context) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), "reelqueue-"));
  try {
    const scratch = createContext({ ...context, storage: scratchStorage(context.storage, folder) });
    return await use({ ...scratch, caches: { ...scratch.caches, knowledge: context.caches.knowledge } });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Does the workers' part here, short of storing the revision. Images are fetched, since their bytes shape the ids. */
export async function reviseOnScratch(scratch: Context, catalog: CatalogRecord, record: Import): Promise<NextRevision> {
  const { keep, recall } = photoStoreOf(scratch);
  // A new catalog has no photo to compare them with.
  const store = catalog.revision === 0 ? { ...KEEP_NOTHING, recall } : { keep, recall };
  const fetchPhoto = createPhotoFetcher(scratch.http, store, scratch.settings.retryMs);
  for (let chunk = record.covers?.chunks ?? 0; chunk < record.chunks; chunk++)
    await takeSnapshots(scratch, catalog, record, chunk, { fetchPhoto, remembers: false });
  return reviseFor(scratch, catalog, record, record.rejected);
}
