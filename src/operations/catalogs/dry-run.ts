import { acceptedCopy } from "../../evidence/catalog-files.ts";
import { createPhotoFetcher, KEEP_NOTHING } from "../../imports/photos.ts";
import { reportOn } from "../../imports/report.ts";
import { snapshotChunk } from "../../imports/snapshot.ts";
import { photoStoreOf } from "../../imports/validate.ts";
import { latestImport } from "../../ledger/imports.ts";
import { newImport } from "../../lifecycle/import.ts";
import type { Context } from "../../runtime/context.ts";
import type { ImportView } from "../views.ts";
import type { Draft } from "./import-draft.ts";
import { dryRunView } from "./import-status.ts";

/** Does the workers' reading here and writes nothing. Images are fetched, since their bytes shape the ids. */
export async function dryRun(context: Context, { filed, setup, chunks, brand }: Draft): Promise<ImportView> {
  const inputs = { setup, font: brand.files.font, acceptedCopy: await acceptedCopy(context.storage, filed.catalog) };
  const fetchPhoto = createPhotoFetcher(
    context.http,
    { ...KEEP_NOTHING, recall: photoStoreOf(context).recall },
    context.settings.retryMs,
  );
  async function* snapshots() {
    for (const chunk of chunks) yield await snapshotChunk(chunk, inputs, fetchPhoto);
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
