import { setImmediate as nextTurn } from "node:timers/promises";
import { findingOn } from "../catalog/findings.ts";
import type { Finding, Product } from "../catalog/product.ts";
import type { CaptionChecker, Chunk, Photo, Setup, Snapshot } from "../evidence/import-files.ts";
import { createExpander } from "../plan/expand.ts";
import type { Route } from "../plan/wanted.ts";
import { providerRules } from "../providers/registry.ts";
import { imageUrl } from "./photos.ts";
import type { PhotoMatcher } from "./same-photo.ts";

const NOT_SENT = {
  problem: "This is a path, and no such file came with the import. Give --images a folder or a base URL.",
};

export interface SnapshotInputs {
  setup: Pick<Setup, "plan" | "brand" | "styles" | "imagesBase">;
  captions: CaptionChecker;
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
  { setup, captions, acceptedCopy, matchPhoto }: SnapshotInputs,
  photoOf: PhotoSource,
): (product: Product) => Promise<Snapshot> {
  const expander = createExpander(setup.plan, { ...setup, isAccepted: (key) => acceptedCopy.has(key) });
  const routes = setup.plan.templates.flatMap(({ footage }) => footage ?? []);
  const minSide = Math.max(0, ...routes.map((route) => limitsOf(route).minImageSide));

  function problemWith(main: Photo): string | undefined {
    if ("problem" in main) return main.problem;
    if (Math.min(main.width, main.height) >= minSide) return undefined;
    return `The image is ${main.width}×${main.height}, too small for the model, which needs ${minSide} pixels on each side.`;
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
    const kept = captions.drawable(product, expansion);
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
  const snapshots = await Promise.all(chunk.products.map(createSnapshotter(inputs, photoOf)));
  await inputs.captions.measure(snapshots);
  return snapshots;
}
