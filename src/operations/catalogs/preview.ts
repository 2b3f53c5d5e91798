import type { z } from "zod";
import { NotFound, Refusal } from "../../base/errors.ts";
import { withTemporaryFile } from "../../base/temporary-file.ts";
import { createPhotoFetcher } from "../../imports/photos.ts";
import { snapshotChunk } from "../../imports/snapshot.ts";
import { contactSheet } from "../../media/render/contact-sheet.ts";
import { scriptOf } from "../../steps/render.ts";
import type { previewOptions } from "../requests.ts";
import type { PreviewView } from "../views.ts";
import type { CheckTools } from "./check.ts";
import { chunksOf } from "./chunks.ts";
import { readBrand, readSubmission, type Submission } from "./submission.ts";

const MOST_CELLS = 60;

/** A contact sheet of one product's videos. The photo stands in for footage, so nothing is bought. */
export async function preview(
  tools: CheckTools,
  submission: Submission,
  options: z.output<typeof previewOptions>,
): Promise<PreviewView> {
  const reading = readSubmission(submission, options.encoding);
  const product = reading.products.find(({ id }) => id === (options.product ?? id));
  if (!product) {
    const cause = reading.findings.find(
      ({ action, product: id }) => action === "stop_import" || (id && id === options.product),
    );
    if (cause) throw new Refusal(cause.reason);
    throw new NotFound(
      `The catalog has no product ${options.product ? `${options.product} ` : ""}that the plan makes videos of.`,
    );
  }

  const photos = new Map<string, Buffer>();
  const store = { keep: async (sha256: string, bytes: Buffer) => void photos.set(sha256, bytes) };
  const { hashes, files } = await readBrand(reading.plan, submission);
  const inputs = {
    setup: { plan: reading.plan, brand: hashes, imagesBase: options.images_base },
    font: files.font,
    acceptedCopy: new Set<string>(),
  };
  const [chunk] = await chunksOf({ ...reading, products: [product] }, submission, options.images_base, store);
  const [snapshot] = chunk
    ? await snapshotChunk(chunk, inputs, createPhotoFetcher(tools.http, store, tools.retryMs))
    : [];
  if (!snapshot?.videos.length)
    throw new Refusal(`${product.id} gets no videos. ${snapshot?.findings[0]?.reason ?? ""}`);

  const shown = snapshot.videos.slice(0, MOST_CELLS);
  const cellsWith = (fontFile: string | undefined) =>
    shown.map((video) => {
      const hashes = video.photos ?? snapshot.clips.filter(({ id }) => id === video.clip).map(({ shot }) => shot.image);
      const source = { photos: hashes.flatMap((sha256) => photos.get(sha256) ?? []) };
      // With a hyphen and a space that do not break, so that a label wraps only between its parts.
      const label = [video.template, video.locale, video.ratio, video.variant]
        .join("\u00a0· ")
        .replaceAll("-", "\u2011");
      return { label, scene: { ...scriptOf(video), logo: video.look && files.logo, fontFile, source } };
    });
  const draw = (fontFile?: string) => contactSheet(cellsWith(fontFile));
  const jpeg = await (files.font ? withTemporaryFile(files.font, draw) : draw());
  return {
    product: product.id,
    jpeg: jpeg.toString("base64"),
    shown: shown.length,
    videos: snapshot.videos.length,
    findings: snapshot.findings,
  };
}
