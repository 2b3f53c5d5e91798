import type { Product } from "../../catalog/product.ts";
import {
  type EarlierPhotos,
  type GoodPhoto,
  type Knowledge,
  MOST_PHOTOS,
} from "../../lifecycle/catalogs/known-products.ts";

/** `chunks` gives the products being imported. It is read only when a photo matches none of its own product's. */
export function earlierPhotosIn(
  { products, pastPhotos }: Knowledge,
  chunks: () => AsyncIterable<Product[]>,
): EarlierPhotos {
  const plain = ({ sha256, width, height }: GoodPhoto) => ({ sha256, width, height });
  const ofProduct = (id: string, position: number) => {
    const uses = [...(products.get(id)?.photos ?? []), ...(pastPhotos.get(id) ?? [])];
    return uses.sort((a, b) => Number(b.position === position) - Number(a.position === position)).map(plain);
  };

  async function listAddresses() {
    const addresses = new Map<string, GoodPhoto[]>();
    const add = (image: string, photo: GoodPhoto) => {
      const photos = addresses.get(image) ?? [];
      if (photos.length < MOST_PHOTOS && !photos.some(({ sha256 }) => sha256 === photo.sha256))
        addresses.set(image, [...photos, photo]);
    };
    for await (const chunk of chunks())
      for (const { id, images } of chunk)
        for (const [position, image] of images.entries())
          for (const photo of ofProduct(id, position)) add(image, photo);
    for (const { photos } of products.values()) for (const use of photos) add(use.image, use);
    for (const photos of pastPhotos.values()) for (const use of photos) add(use.image, use);
    return addresses;
  }

  let addresses: ReturnType<typeof listAddresses> | undefined;
  return {
    ofProduct,
    async atAddress(image) {
      if (products.size + pastPhotos.size === 0) return [];
      addresses ??= listAddresses().catch((error) => {
        addresses = undefined;
        throw error;
      });
      return (await addresses).get(image)?.map(plain) ?? [];
    },
  };
}
