import pLimit from "p-limit";
import { messageOf, Refusal } from "../../base/errors.ts";
import type { Product } from "../../catalog/product.ts";
import type { Chunk, Photo } from "../../evidence/import-files.ts";
import { examinePhoto, imageUrl, type PhotoStore } from "../../imports/photos/fetch.ts";
import { type Plan, videosPerProduct } from "../../plan/plan.ts";
import type { Reading, Submission } from "./submission.ts";

/** A few hundred products for each child of the import flow, and fewer where each has many videos or long texts. */
const CHUNK = { products: 250, videos: 6000, characters: 2_000_000 };
const FILES_AT_ONCE = 8;

type Pictured = Pick<Reading, "products" | "photosWanted">;

/** The images that are files to send along, not URLs to fetch. */
export function localImages(products: Product[], photosWanted: number, imagesBase: string | undefined): string[] {
  const images = products.flatMap((product) => product.images.slice(0, photosWanted));
  return [...new Set(images.filter((image) => !imageUrl(image, imagesBase)))];
}

/** The same of a whole file. */
export async function localImagesOf({ products, photosWanted }: Pictured, imagesBase?: string): Promise<Set<string>> {
  const paths = new Set<string>();
  for await (const some of imagesBase ? [] : products)
    for (const path of localImages(some, photosWanted, imagesBase)) paths.add(path);
  return paths;
}

/** Local images are read, checked and kept while they are in reach. By path. */
export async function readLocalPhotos(
  pictured: Pictured,
  submission: Pick<Submission, "readImage">,
  imagesBase: string | undefined,
  store: PhotoStore,
): Promise<Map<string, Photo>> {
  const photoAt = async (path: string): Promise<Photo> => {
    const bytes = await submission.readImage(path).catch((error) => {
      if (error instanceof Refusal) return messageOf(error);
      throw error;
    });
    return typeof bytes === "string" ? { problem: bytes } : examinePhoto(store, bytes);
  };
  const photos = new Map<string, Photo>();
  for await (const some of imagesBase ? [] : pictured.products) {
    const paths = localImages(some, pictured.photosWanted, imagesBase).filter((path) => !photos.has(path));
    for (const [at, photo] of (await pLimit(FILES_AT_ONCE).map(paths, photoAt)).entries())
      photos.set(paths[at] as string, photo);
  }
  return photos;
}

export function chunkSize(plan: Plan): number {
  return Math.min(CHUNK.products, Math.ceil(CHUNK.videos / videosPerProduct(plan)));
}

/** Splits the products for validation. `photoAt` gives their local photos. */
export async function* chunksOf(
  { plan, products, photosWanted }: Pictured & Pick<Reading, "plan">,
  imagesBase: string | undefined,
  photoAt: (path: string) => Photo | undefined,
): AsyncGenerator<Chunk> {
  const size = chunkSize(plan);
  const chunkOf = (part: Product[]) => ({
    products: part,
    photos: Object.fromEntries(
      localImages(part, photosWanted, imagesBase).map((path) => [path, photoAt(path) as Photo]),
    ),
  });
  let [part, characters] = [[] as Product[], 0];
  for await (const some of products) {
    for (const product of some) {
      characters += product.description.length;
      if (part.push(product) < size && characters < CHUNK.characters) continue;
      yield chunkOf(part);
      [part, characters] = [[], 0];
    }
  }
  if (part.length > 0) yield chunkOf(part);
}
