import { randomBytes } from "node:crypto";
import type { z } from "zod";
import { hashJson, sha256 } from "../../base/hash.ts";
import { toMicros } from "../../base/money.ts";
import type { Chunk, Setup } from "../../evidence/import-files.ts";
import { KEEP_NOTHING } from "../../imports/photos.ts";
import { photoStoreOf } from "../../imports/validate.ts";
import type { FiledImport } from "../../lifecycle/import.ts";
import type { Context } from "../../runtime/context.ts";
import type { importOptions } from "../requests.ts";
import { type Assets, readAssets } from "./assets.ts";
import { checkAssets } from "./check-assets.ts";
import { chunksOf } from "./chunks.ts";
import { priceFootage } from "./footage.ts";
import type { Reading, Submission } from "./submission.ts";

export type ImportOptions = z.output<typeof importOptions>;

/** An import before it is filed. */
export interface Draft {
  filed: FiledImport;
  setup: Setup;
  chunks: Chunk[];
  assets: Assets;
}

export async function draftImport(
  context: Context,
  sender: string,
  submission: Submission,
  reading: Reading,
  options: ImportOptions,
): Promise<Draft> {
  const { plan, isStopped } = reading;
  const assets = await readAssets(plan, submission);
  const notes = await checkAssets(reading, assets);
  const prices = isStopped ? {} : await priceFootage(plan, context.providers);
  const store = options.dry_run ? KEEP_NOTHING : photoStoreOf(context);
  const chunks = isStopped ? [] : await chunksOf(reading, submission, options.images_base, store);
  const { name, bytes } = submission.catalog;
  const file = { name: name.slice(0, 200), sha256: sha256(bytes), bytes: bytes.length };
  const { partial, sample, encoding, images_base: imagesBase } = options;
  const photos = chunks.map((chunk) => hashJson(chunk.photos));
  return {
    assets,
    chunks,
    setup: {
      plan,
      planText: submission.plan,
      ...assets.hashes,
      prices,
      imagesBase,
      layout: reading.catalog.layout,
      leftOut: reading.leftOut,
      findings: [...reading.findings, ...notes],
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
        photos,
        partial,
        sample,
        encoding,
        imagesBase,
      }),
      file,
      rejected: isStopped,
      partial,
      sample,
      budget: plan.budget === undefined ? undefined : toMicros(plan.budget),
      policy: { unknownSubmit: plan.unknown_submit, ...plan.review },
      products: reading.products.length,
      filedChunks: chunks.length,
      pricesUntil: reading.products.reduce(
        (first, { price_until = first }) => Math.min(first, price_until),
        Number.MAX_SAFE_INTEGER,
      ),
    },
  };
}
