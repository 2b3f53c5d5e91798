import pLimit from "p-limit";
import { messageOf, Refusal } from "../../base/errors.ts";
import type { Product } from "../../catalog/product.ts";
import type { Chunk, Photo } from "../../evidence/import-files.ts";
import { examinePhoto, imageUrl, type PhotoStore } from "../../imports/photos/fetch.ts";
import { type Plan, videosPerProduct } from "../../plan/plan.ts";
import type { Reading, Submission } from "./submission.ts";

/** A few hundred products for each child of the import flow, and fewer where each has many videos. */
const CHUNK = { products: 250, videos: 6000 };
const FILES_AT_ONCE = 8;

/** The images that are files to send along, not URLs to fetch. */
export function localImages(products: Product[], photosWanted: number, imagesBase: string | undefined): string[] {
  const images = products.flatMap((product) => product.images.slice(0, photosWanted));
  return [...new Set(images.filter((image) => !imageUrl(image, imagesBase)))];
}

/** Splits the products for validation. Their local images are read, checked and kept now, while they are in reach. */
export async function chunksOf(
  { plan, products, photosWanted }: Reading,
  submission: Pick<Submission, "readImage">,
  imagesBase: string | undefined,
  store: PhotoStore,
): Promise<Chunk[]> {
  const photoAt = async (path: string): Promise<[string, Photo]> => {
    const bytes = await submission.readImage(path).catch((error) => {
      if (error instanceof Refusal) return messageOf(error);
      throw error;
    });
    return [path, typeof bytes === "string" ? { problem: bytes } : await examinePhoto(store, bytes)];
  };
  const photos = new Map(await pLimit(FILES_AT_ONCE).map(localImages(products, photosWanted, imagesBase), photoAt));
  return inChunks(plan, products).map((part) => ({
    products: part,
    photos: Object.fromEntries(
      localImages(part, photosWanted, imagesBase).map((path) => [path, photos.get(path) as Photo]),
    ),
  }));
}

export function inChunks<Item>(plan: Plan, items: Item[]): Item[][] {
  const size = Math.min(CHUNK.products, Math.ceil(CHUNK.videos / videosPerProduct(plan)));
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
