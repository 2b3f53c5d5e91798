import { readFile } from "node:fs/promises";
import type { z } from "zod";
import { NotFound, Refusal } from "../../base/errors.ts";
import { withTemporaryFile } from "../../base/temporary-file.ts";
import type { Product } from "../../catalog/product.ts";
import { firstOf } from "../../catalog/product-list.ts";
import { designOf } from "../../evidence/designs.ts";
import { captionFindings, createCaptionChecker } from "../../imports/captions.ts";
import { createPhotoFetcher } from "../../imports/photos/fetch.ts";
import { snapshotChunk } from "../../imports/snapshot.ts";
import { contactSheet } from "../../media/render/contact-sheet.ts";
import { BARE_FOOTAGE, renderVideo, scriptOf, type Video } from "../../media/render/render.ts";
import { Selection } from "../../plan/expansion/selection.ts";
import type { WantedVideo } from "../../plan/wanted.ts";
import type { previewOptions } from "../requests.ts";
import type { PreviewView } from "../views.ts";
import { type Assets, readAssets } from "./assets.ts";
import type { CheckTools } from "./check.ts";
import { checkAssets } from "./check-assets.ts";
import { readLocalPhotos } from "./chunks.ts";
import { type Reading, readSubmission, type Submission } from "./submission.ts";

const MOST_VIDEOS = 60;

type Options = z.output<typeof previewOptions>;

async function chosenProduct({ plan, readAt, products, findings }: Reading, { product: id, template }: Options) {
  const selection = new Selection(plan, readAt);
  const fits = (each: Product) => (id ? each.id === id : !template || selection.gives(each, template));
  const [product = id ? undefined : (await firstOf(products, 1))[0]] = await firstOf(products, 1, fits);
  if (product) return product;
  const cause = findings.find((finding) => finding.action === "stop_import" || (id && finding.product === id));
  if (cause) throw new Refusal(cause.reason);
  throw new NotFound(`The catalog has no product ${id ? `${id} ` : ""}that the plan makes videos of.`);
}

function chosenVideos(videos: WantedVideo[], options: Options): WantedVideo[] {
  const filters = (["template", "locale", "ratio", "variant"] as const).filter((field) => options[field]);
  const chosen = videos.filter((video) => filters.every((field) => video[field] === options[field]));
  if (chosen.length > 0) return chosen;
  throw new NotFound(
    `The product has no video with ${filters.map((field) => `${field} ${options[field]}`).join(" and ")}.`,
  );
}

function smallVideo(video: Video, { blobs }: Assets, musicHash = ""): Promise<Buffer> {
  const draw = (musicFile?: string) =>
    withTemporaryFile(Buffer.alloc(0), async (file) => {
      await renderVideo({ ...video, musicFile, scale: 0.5 }, file);
      return readFile(file);
    });
  const music = blobs.get(musicHash);
  return music ? withTemporaryFile(music, draw) : draw();
}

/** One product's videos, ready to be drawn. The photo stands in for footage, so nothing is bought. */
export async function previewVideos(tools: CheckTools, submission: Submission, options: Options, known?: Reading) {
  const whole = known ?? (await readSubmission(submission, options.encoding));
  const product = await chosenProduct(whole, options);
  const reading = { ...whole, products: [[product]] };
  const assets = await readAssets(reading.plan, submission);
  // With no products, a style is only read. It is tried below, by drawing it.
  const notes = await checkAssets({ ...reading, products: [] }, assets);

  const photos = new Map<string, Buffer>();
  const store = { keep: async (sha256: string, bytes: Buffer) => void photos.set(sha256, bytes) };
  const setup = { plan: reading.plan, ...assets.hashes, imagesBase: options.images_base, readAt: whole.readAt };
  // Every video that is shown is measured as it is drawn.
  const captions = { ...(await createCaptionChecker(setup, assets.read)), measure: async () => {} };
  const local = await readLocalPhotos(reading, submission, options.images_base, store);
  const fetchPhoto = createPhotoFetcher(tools.http, store, tools.retryMs);
  const chunk = { products: [product], photos: Object.fromEntries(local) };
  const [snapshot] = await snapshotChunk(chunk, { setup, captions, acceptedCopy: new Set() }, fetchPhoto);
  if (!snapshot?.videos.length)
    throw new Refusal(`${product.id} gets no videos. ${snapshot?.findings[0]?.reason ?? ""}`);

  const videos = chosenVideos(snapshot.videos, options);
  const shown = videos.slice(0, options.format === "mp4" ? 1 : MOST_VIDEOS);
  const rows = await Promise.all(
    shown.map(async (wanted) => {
      const hashes =
        wanted.photos ?? snapshot.purchases.flatMap((one) => (one.kind === "clip" ? one.spec.image : [])).slice(0, 1);
      const video: Video = {
        design: wanted.look ? await designOf(wanted.look, assets.read) : BARE_FOOTAGE,
        script: scriptOf(wanted),
        photos: hashes.flatMap((sha256) => photos.get(sha256) ?? []),
        standInLabel: wanted.inputs?.clip && "FOOTAGE GOES HERE",
      };
      const [start] = wanted.airing?.times[0] ?? [];
      const from = start ? [`from ${new Date(start).toISOString().slice(0, 16)}Z`] : [];
      return { label: [wanted.template, wanted.locale, wanted.ratio, wanted.variant, ...from].join(" · "), video };
    }),
  );
  const film = () => smallVideo(rows[0]?.video as Video, assets, shown[0]?.look?.music);
  return { product, videos, shown, rows, film, findings: [...notes, ...snapshot.findings] };
}

/** The first of the videos, at half size. */
export async function previewFilm(tools: CheckTools, submission: Submission, options: Options): Promise<Buffer> {
  return (await previewVideos(tools, submission, { ...options, format: "mp4" })).film();
}

/** Frames through each video's time. */
export async function preview(tools: CheckTools, submission: Submission, options: Options): Promise<PreviewView> {
  const { product, videos, shown, rows, film, findings } = await previewVideos(tools, submission, options);
  const { jpeg, problems } = await contactSheet(rows);
  return {
    product: product.id,
    jpeg: jpeg.toString("base64"),
    mp4: options.format === "mp4" ? (await film()).toString("base64") : null,
    shown: shown.length,
    videos: videos.length,
    findings: [...findings, ...shown.flatMap((video, at) => captionFindings(product, video, problems[at] ?? []))],
  };
}
