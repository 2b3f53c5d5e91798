import { setImmediate as nextTurn } from "node:timers/promises";
import { findingOn } from "../catalog/findings.ts";
import type { Finding, Product } from "../catalog/product.ts";
import type { Chunk, Photo, Setup, Snapshot } from "../evidence/import-files.ts";
import { glyphChecker } from "../media/render/text/fonts.ts";
import { createExpander, type Expansion } from "../plan/expand.ts";
import type { Route, WantedVideo } from "../plan/wanted.ts";
import { providerRules } from "../providers/registry.ts";
import { imageUrl } from "./photos.ts";
import type { PhotoMatcher } from "./same-photo.ts";

const NOT_SENT = {
  problem: "This is a path, and no such file came with the import. Give --images a folder or a base URL.",
};

export interface SnapshotInputs {
  setup: Pick<Setup, "plan" | "brand" | "imagesBase">;
  font: Buffer | undefined;
  acceptedCopy: ReadonlySet<string>;
  /** Without it, every photo stands as it came. */
  matchPhoto?: PhotoMatcher;
}

type PhotoSource = (image: string) => Promise<Photo> | Photo;

function limitsOf({ provider, model }: Route) {
  return providerRules[provider]?.limits(model) ?? { minImageSide: 0, maxPromptLength: Number.POSITIVE_INFINITY };
}

/** Turns a product into its snapshot: photos fetched and checked, and the clips and videos that the plan wants of it. */
function createSnapshotter(
  { setup, font, acceptedCopy, matchPhoto }: SnapshotInputs,
  photoOf: PhotoSource,
): (product: Product) => Promise<Snapshot> {
  const expander = createExpander(setup.plan, { brand: setup.brand, isAccepted: (key) => acceptedCopy.has(key) });
  const missingGlyphs = glyphChecker(font);
  const routes = setup.plan.templates.flatMap(({ footage }) => footage ?? []);
  const minSide = Math.max(0, ...routes.map((route) => limitsOf(route).minImageSide));

  function problemWith(main: Photo): string | undefined {
    if ("problem" in main) return main.problem;
    if (Math.min(main.width, main.height) >= minSide) return undefined;
    return `The image is ${main.width}×${main.height}, too small for the model, which needs ${minSide} pixels on each side.`;
  }

  /** Leaves out the locales in which a caption would show a box. */
  function drawable(product: Product, expansion: Expansion): Expansion {
    const skipped = new Map<string, Finding>();
    for (const { locale, captions } of expansion.videos) {
      for (const [field, text] of Object.entries(captions ?? {})) {
        const missing = skipped.has(locale) ? [] : missingGlyphs(text);
        if (missing.length === 0) continue;
        const reason = `The font lacks ${missing.slice(0, 10).join(" ")}. Change the text, or give brand.font a font that has it.`;
        skipped.set(locale, findingOn(product, { field, value: text, reason, action: "skip_locale", locale }));
      }
    }
    if (skipped.size === 0) return expansion;
    const videos = expansion.videos.filter((video: WantedVideo) => !skipped.has(video.locale));
    const clips = expansion.clips.filter((clip) => videos.some((video) => video.clip === clip.id));
    return { ...expansion, videos, clips, findings: [...expansion.findings, ...skipped.values()] };
  }

  return async (product) => {
    const images = product.images.slice(0, expander.photosWanted);
    const found = await Promise.all(
      images.map(async (image, position) => {
        const photo = await photoOf(image);
        if (!matchPhoto || "problem" in photo) return photo;
        return matchPhoto({ product: product.id, image, position, photo, minSide: position === 0 ? minSide : 0 });
      }),
    );
    const photos = Object.fromEntries(images.map((image, index) => [image, found[index] as Photo]));
    const nothing = (finding: Finding) => ({
      product,
      photos,
      clips: [],
      videos: [],
      copyKeys: [],
      findings: [finding],
    });

    const problem = problemWith(found[0] ?? { problem: "The product has no image." });
    if (problem)
      return nothing(
        findingOn(product, { field: "image", value: images[0] ?? "", reason: problem, action: "image_review" }),
      );
    const notes = Object.entries(photos).flatMap(([image, photo]) =>
      "problem" in photo
        ? findingOn(product, {
            field: "image",
            value: image,
            reason: `This further photo is left out. ${photo.problem}`,
            action: "note",
          })
        : [],
    );
    const expansion = expander.expand(
      product,
      found.flatMap((photo) => ("sha256" in photo ? photo.sha256 : [])),
    );

    for (const {
      shot,
      routes: [route],
    } of expansion.clips) {
      const most = limitsOf(route as Route).maxPromptLength;
      if (shot.prompt.length <= most) continue;
      const reason = `The prompt has ${shot.prompt.length} characters, and the model takes ${most}. Shorten it, for example with "| truncate".`;
      return nothing(findingOn(product, { field: "prompt", value: shot.prompt, reason, action: "skip_row" }));
    }
    const kept = drawable(product, expansion);
    return { product, photos, ...kept, findings: [...kept.findings, ...notes] };
  };
}

export async function snapshotChunk(
  chunk: Chunk,
  inputs: SnapshotInputs,
  fetchPhoto: PhotoSource,
): Promise<Snapshot[]> {
  const photoOf = (image: string) => {
    if (Object.hasOwn(chunk.photos, image)) return chunk.photos[image] as Photo;
    const url = imageUrl(image, inputs.setup.imagesBase);
    return url ? fetchPhoto(url) : NOT_SENT;
  };
  // Without images to fetch, chunk would follow chunk with no turn for leases, replies or requests.
  await nextTurn();
  return Promise.all(chunk.products.map(createSnapshotter(inputs, photoOf)));
}
