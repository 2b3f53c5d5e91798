import { setImmediate as nextTurn } from "node:timers/promises";
import { inTurns } from "../base/turns.ts";
import { findingOn } from "../catalog/findings.ts";
import type { Finding, Product } from "../catalog/product.ts";
import type { CaptionChecker, Chunk, Photo, Setup, Snapshot } from "../evidence/import-files.ts";
import type { AssetHashes } from "../plan/brand.ts";
import { createExpander, type Expander } from "../plan/expansion/expand.ts";
import type { Route } from "../plan/wanted.ts";
import { providerRules } from "../providers/registry.ts";
import {
  type PhotoHistory,
  type PhotoSource,
  type ProductPhotos,
  photoFinder,
  problemWith,
} from "./photos/product-photos.ts";

export interface SnapshotInputs {
  setup: Pick<Setup, "plan" | "imagesBase" | "readAt"> & AssetHashes;
  captions: CaptionChecker;
  acceptedCopy: ReadonlySet<string>;
  history?: PhotoHistory;
  /** Such a product gets no snapshot. */
  isUnchanged?(id: string, hash: string | undefined, found: ProductPhotos): boolean;
}

function limitsOf({ provider, model }: Route) {
  return providerRules[provider]?.limits?.(model) ?? { minImageSide: 0, maxPromptLength: Number.POSITIVE_INFINITY };
}

function furtherPhotoNotes(product: Product, photos: Record<string, Photo>): Finding[] {
  return Object.entries(photos).flatMap(([value, photo]) => {
    if (!("problem" in photo)) return [];
    return findingOn(product, {
      field: "image",
      value,
      reason: `This further photo is left out. ${photo.problem}`,
      action: "note",
    });
  });
}

/** The purchases and videos that the plan wants of a product with these photos. */
function snapshotOf(
  product: Product,
  { photos, findings }: ProductPhotos,
  { expander, captions, minSide }: { expander: Expander; captions: CaptionChecker; minSide: number },
): Snapshot {
  const nothing = (finding: Finding) => ({
    product,
    photos,
    purchases: [],
    videos: [],
    copyKeys: [],
    findings: [finding],
  });
  const images = product.images.slice(0, expander.photosWanted);
  const found = images.map((image) => photos[image] as Photo);
  const problem = problemWith(found[0] ?? { problem: "The product has no image." }, minSide);
  if (problem)
    return nothing(
      findingOn(product, { field: "image", value: images[0] ?? "", reason: problem, action: "image_review" }),
    );

  const expansion = expander.expand(
    product,
    found.flatMap((photo) => ("sha256" in photo ? photo.sha256 : [])),
  );
  for (const { spec: shot, routes } of expansion.purchases.filter((one) => one.kind === "clip")) {
    const most = limitsOf(routes[0] as Route).maxPromptLength;
    if (shot.prompt.length <= most) continue;
    const reason = `The prompt has ${shot.prompt.length} characters, and the model takes ${most}. Shorten it, for example with "| truncate".`;
    return nothing(findingOn(product, { field: "prompt", value: shot.prompt, reason, action: "skip_row" }));
  }
  const kept = captions.drawable(product, expansion);
  return { product, photos, ...kept, findings: [...kept.findings, ...findings, ...furtherPhotoNotes(product, photos)] };
}

export async function snapshotChunk(
  chunk: Chunk,
  inputs: SnapshotInputs,
  fetchPhoto: PhotoSource,
): Promise<Snapshot[]> {
  const { setup, captions, acceptedCopy, history, isUnchanged } = inputs;
  const expander = createExpander(setup.plan, { ...setup, isAccepted: (key) => acceptedCopy.has(key) });
  const minSide = Math.max(
    0,
    ...setup.plan.templates.map(({ footage }) => (footage ? limitsOf(footage).minImageSide : 0)),
  );
  const rules = { imagesBase: setup.imagesBase, photosWanted: expander.photosWanted, minSide, history };
  const photosOf = photoFinder(chunk, rules, fetchPhoto);
  // Without images to fetch, chunk would follow chunk with no turn for leases, replies or requests.
  await nextTurn();
  const photos = await Promise.all(chunk.products.map(photosOf));
  const snapshots: Snapshot[] = [];
  await inTurns(chunk.products.entries(), ([place, product]) => {
    const [found, hash] = [photos[place] as ProductPhotos, chunk.hashes?.[place]];
    if (!isUnchanged?.(product.id, hash, found))
      snapshots.push({ ...snapshotOf(product, found, { expander, captions, minSide }), hash });
  });
  await captions.measure(snapshots);
  return snapshots;
}
