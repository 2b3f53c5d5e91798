import { findingOn } from "../../catalog/findings.ts";
import type { Finding, Product } from "../../catalog/product.ts";
import type { Chunk, Photo } from "../../evidence/import-files.ts";
import { type GoodPhoto, isAtRest, type KnownProduct, lastGoodPhoto } from "../../lifecycle/catalogs/known-products.ts";
import { imageUrl } from "./fetch.ts";
import type { PhotoMatcher } from "./same-photo.ts";

const NOT_SENT = {
  problem: "This is a path, and no such file came with the import. Give --images a folder or a base URL.",
};

export type PhotoSource = (url: string) => Promise<Photo> | Photo;

export interface PhotoRules {
  imagesBase: string | undefined;
  photosWanted: number;
  /** The pixels that the model needs on each side of the main photo. */
  minSide: number;
  /** Without it, every photo stands as it came. */
  history?: PhotoHistory;
}

export interface PhotoHistory {
  knownOf(id: string): KnownProduct | undefined;
  /** Photos at unchanged addresses are not asked after. */
  keepsPhotos: boolean;
  match: PhotoMatcher;
  isStored(photo: GoodPhoto): Promise<boolean>;
}

/** A product's photos by what the file calls them, with a finding for each that is not the one that the file gave. */
export interface ProductPhotos {
  photos: Record<string, Photo>;
  findings: Finding[];
}

export function problemWith(photo: Photo, minSide: number): string | undefined {
  if ("problem" in photo) return photo.problem;
  if (Math.min(photo.width, photo.height) >= minSide) return undefined;
  return `The image is ${photo.width}×${photo.height}, too small for the model, which needs ${minSide} pixels on each side.`;
}

export function lastGoodFinding(product: Product, image: string, problem: string, isGrave: boolean): Finding {
  const reason = `${problem} The last good photo stays.`;
  return findingOn(product, { field: "image", value: image, reason, action: isGrave ? "image_review" : "note" });
}

export function photoFinder(chunk: Chunk, rules: PhotoRules, fetchPhoto: PhotoSource) {
  const { imagesBase, photosWanted, history } = rules;

  async function photoAt(product: Product, image: string, position: number): Promise<[Photo, Finding?]> {
    const known = history?.knownOf(product.id);
    const [last, url] = [lastGoodPhoto(known, image, position), imageUrl(image, imagesBase)];
    const isAsBefore = known?.photos.some((use) => use.image === image) === true;
    const minSide = position === 0 ? rules.minSide : 0;
    const given = Object.hasOwn(chunk.photos, image) ? chunk.photos[image] : undefined;
    const isKept = url && history?.keepsPhotos && known && isAtRest(known) && isAsBefore;
    if (!given && isKept && last && !problemWith(last, minSide)) return [last];

    let photo = given ?? (url ? await fetchPhoto(url) : NOT_SENT);
    if (history && "sha256" in photo)
      photo = await history.match({ product: product.id, image, position, photo, minSide });
    const problem = problemWith(photo, minSide);
    if (!problem || !last || problemWith(last, minSide) || !(await history?.isStored(last))) return [photo];
    // A file that was not sent again is no fault.
    return [last, lastGoodFinding(product, image, problem, position === 0 && (url !== undefined || !isAsBefore))];
  }

  return async (product: Product): Promise<ProductPhotos> => {
    const images = product.images.slice(0, photosWanted);
    const found = await Promise.all(images.map((image, position) => photoAt(product, image, position)));
    return {
      photos: Object.fromEntries(images.map((image, position) => [image, found[position]?.[0] as Photo])),
      findings: found.flatMap(([, finding]) => finding ?? []),
    };
  };
}
