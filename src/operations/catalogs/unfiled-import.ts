import { createHash, randomBytes } from "node:crypto";
import type { z } from "zod";
import { hashJson, sha256 } from "../../base/hash.ts";
import { toMicros } from "../../base/money.ts";
import { inTurns } from "../../base/turns.ts";
import { VERSION } from "../../base/version.ts";
import { keepBlob } from "../../evidence/blobs.ts";
import { chunkName, createImportFile, noticeName } from "../../evidence/import-files.ts";
import { compare, type FileRows } from "../../imports/compare.ts";
import { knowledgeOf } from "../../imports/knowledge.ts";
import { photoStoreOf } from "../../imports/validate.ts";
import type { CatalogRecord } from "../../lifecycle/catalogs/catalog.ts";
import type { FiledImport } from "../../lifecycle/catalogs/import.ts";
import type { Context } from "../../runtime/context.ts";
import { type Assets, readAssets } from "../preparation/assets.ts";
import { checkAssets } from "../preparation/check-assets.ts";
import { chunksOf, readLocalPhotos } from "../preparation/chunks.ts";
import { priceRoutes } from "../preparation/routes.ts";
import type { Reading, Submission } from "../preparation/submission.ts";
import type { importOptions } from "../requests.ts";

export type ImportOptions = z.output<typeof importOptions> & Pick<FiledImport, "keepsPhotos" | "trusts" | "isFetched">;

const CHUNKS_AT_ONCE = 4;

/** An import before it is filed. */
export interface Unfiled {
  filed: FiledImport;
  reading: Reading;
  rows: FileRows;
  assets: Assets;
}

export async function prepareImport(
  context: Context,
  sender: string,
  submission: Submission,
  reading: Reading,
  options: ImportOptions,
): Promise<Unfiled> {
  const { plan, isStopped } = reading;
  const assets = await readAssets(plan, submission);
  const notes = await checkAssets(reading, assets);
  const prices = isStopped ? {} : await priceRoutes(plan, context.providers);
  const local = isStopped
    ? new Map()
    : await readLocalPhotos(reading, submission, options.images_base, photoStoreOf(context));
  const { name, bytes } = submission.catalog;
  const file = { name: name.slice(0, 200), sha256: sha256(bytes), bytes: bytes.length };
  const { partial, sample, encoding, images_base: imagesBase } = options;
  const photos = createHash("sha256");
  await inTurns(local, (entry) => photos.update(JSON.stringify(entry)));
  const trusts = options.trusts ?? (options.allow_removals ? ["removals" as const] : undefined);
  // The others choose products or limit spending, and shape no job.
  const { budget, where, platforms, ...shaping } = plan;
  const { layout, lastRow } = reading.catalog;
  const translations = submission.translations && sha256(submission.translations);
  const findings = [...reading.findings, ...notes];
  return {
    assets,
    reading,
    rows: {
      setup: {
        plan,
        planText: submission.plan,
        ...assets.hashes,
        prices,
        imagesBase,
        encoding,
        translations,
        readAt: reading.readAt,
        layout,
        lastRow,
        findings,
      },
      all: reading.all,
      whyLeftOut: reading.whyLeftOut,
      ids: reading.named.ids,
      photosWanted: reading.photosWanted,
      photos: local,
    },
    filed: {
      kind: "import",
      id: `i-${randomBytes(8).toString("hex")}`,
      catalog: plan.catalog,
      sequence: Number.MAX_SAFE_INTEGER,
      at: context.ledger.now(),
      sender,
      fingerprint: hashJson({
        v: 1,
        file: file.sha256,
        plan,
        ...assets.hashes,
        photos: photos.digest("hex"),
        partial,
        sample,
        encoding,
        imagesBase,
        trusts,
        translations,
      }),
      recipe: hashJson([VERSION, shaping, assets.hashes, prices, imagesBase]).slice(0, 12),
      keepsPhotos: options.keepsPhotos,
      isFetched: options.isFetched,
      trusts,
      file,
      rejected: isStopped,
      partial,
      sample,
      budget: plan.budget === undefined ? undefined : toMicros(plan.budget),
      policy: { unknownSubmit: plan.unknown_submit, ...plan.review },
      products: reading.named.ids.length,
      filedChunks: 0,
      pricesUntil: reading.pricesUntil,
    },
  };
}

/** The files that do not depend on how the catalog stands. */
export async function storeUnfiled(
  { storage }: Context,
  id: string,
  { reading, rows, assets }: Unfiled,
): Promise<void> {
  for (const [sha256, bytes] of assets.blobs) await keepBlob(storage, sha256, bytes);
  await createImportFile(storage, id, "setup", rows.setup);
  await createImportFile(storage, id, "rows", reading.named);
}

/** Holds the rows against the catalog, and stores those that may differ. Returns the import as it is then to be filed. */
export async function storeComparison(
  context: Context,
  filed: FiledImport,
  { reading, rows }: Unfiled,
  catalog: CatalogRecord,
  isBehindOthers: boolean,
): Promise<FiledImport> {
  const { storage } = context;
  const { taken, hashFor, notice, heldRemovals } = await compare(
    filed,
    rows,
    catalog,
    await knowledgeOf(context, catalog),
    isBehindOthers,
  );
  const compared = { ...filed, stamp: randomBytes(4).toString("hex"), filedChunks: 0, heldRemovals };
  await createImportFile(storage, filed.id, noticeName(compared), notice);
  const chunks = chunksOf({ ...reading, products: reading.all.at(taken) }, rows.setup.imagesBase, (path) =>
    rows.photos.get(path),
  );
  // Several writers take from the one generator, so that storage's waits overlap.
  const write = async () => {
    for await (const chunk of chunks) {
      const name = chunkName(compared, compared.filedChunks++);
      await createImportFile(storage, filed.id, name, { ...chunk, hashes: chunk.products.map(hashFor) });
    }
  };
  await Promise.all(Array.from({ length: CHUNKS_AT_ONCE }, write));
  return compared;
}
