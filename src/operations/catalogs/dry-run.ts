import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasBlob } from "../../evidence/blobs.ts";
import { acceptedCopy } from "../../evidence/catalog-files.ts";
import type { Chunk } from "../../evidence/import-files.ts";
import { createCaptionChecker } from "../../imports/captions.ts";
import { findEarlierPhotos } from "../../imports/earlier-photos.ts";
import { createPhotoFetcher, KEEP_NOTHING, type PhotoStore } from "../../imports/photos.ts";
import { reportOn } from "../../imports/report.ts";
import { createPhotoMatcher, type FoundPhoto } from "../../imports/same-photo.ts";
import { snapshotChunk } from "../../imports/snapshot.ts";
import { photoStoreOf } from "../../imports/validate.ts";
import { latestImport } from "../../ledger/imports.ts";
import { newImport } from "../../lifecycle/import.ts";
import type { Context } from "../../runtime/context.ts";
import type { ImportView } from "../views.ts";
import type { Draft } from "./import-draft.ts";
import { dryRunView } from "./import-status.ts";
import type { Submission } from "./submission.ts";

/** Does the workers' reading here and stores nothing. Images are fetched, since their bytes shape the ids. */
export async function dryRun(
  context: Context,
  { filed, setup, chunks, assets }: Draft,
  submission: Pick<Submission, "readImage">,
): Promise<ImportView> {
  const { catalog } = filed;
  const captions = await createCaptionChecker(setup, assets.read);
  const inputs = { setup, captions, acceptedCopy: await acceptedCopy(context.storage, catalog) };
  const search = { catalog, chunks: () => chunks.map(({ products }) => products), savesIndex: false };
  const earlier = await findEarlierPhotos(context, search);
  const { recall } = photoStoreOf(context);
  const fetcherWith = (keep: PhotoStore["keep"]) =>
    createPhotoFetcher(context.http, { keep, recall }, context.settings.retryMs);

  /** Fetched photos wait for their comparison in a temporary folder, since a chunk's may not fit in memory. */
  async function snapshotAgainstEarlier(chunk: Chunk) {
    const folder = await mkdtemp(join(tmpdir(), "reelqueue-"));
    const writes = new Map<string, Promise<void>>();
    const keep = async (sha256: string, bytes: Buffer) => {
      if (await hasBlob(context.storage, sha256)) return;
      if (!writes.has(sha256)) writes.set(sha256, writeFile(join(folder, sha256), bytes));
      await writes.get(sha256);
    };
    const readUnstored = ({ image, photo }: FoundPhoto) =>
      Object.hasOwn(chunk.photos, image) ? submission.readImage(image) : readFile(join(folder, photo.sha256));
    try {
      const matchPhoto = createPhotoMatcher(context, earlier, { remembers: false, readUnstored });
      return await snapshotChunk(chunk, { ...inputs, matchPhoto }, fetcherWith(keep));
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
  async function* snapshots() {
    for (const chunk of chunks)
      yield await (earlier.isEmpty
        ? snapshotChunk(chunk, inputs, fetcherWith(KEEP_NOTHING.keep))
        : snapshotAgainstEarlier(chunk));
  }
  const report = await reportOn(
    context,
    { ...filed, chunks: chunks.length, partial: filed.partial || filed.rejected },
    setup,
    snapshots(),
  );
  const previous = (await latestImport(context.ledger, filed.catalog))?.id;
  return dryRunView({ ...newImport(filed, filed.at), previous }, report);
}
