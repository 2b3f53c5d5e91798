import pLimit from "p-limit";
import { memoize } from "../../base/memoize.ts";
import { blobKey, hasBlob } from "../../evidence/blobs.ts";
import type { Photo } from "../../evidence/import-files.ts";
import { recallCopy, rememberCopy } from "../../ledger/known-photos.ts";
import type { EarlierPhotos, GoodPhoto } from "../../lifecycle/catalogs/known-products.ts";
import { UnusableImage } from "../../media/photos/image.ts";
import { hasSameShape, type Likeness, likenessOf, looksSame } from "../../media/photos/likeness.ts";
import type { Context } from "../../runtime/context.ts";
import type { Storage } from "../../storage/storage.ts";

/** For the whole process, since one photo of 64 megapixels can take some hundred MB to decode. */
const decoding = pLimit(2);
/** Enough for a chunk's new and stored main photos, at 16 kB each. */
const LIKENESSES_KEPT = 500;
/** A stored photo with a side under `side` pixels gives way to a copy that is `larger` times its size. */
export const THUMBNAIL = { side: 200, larger: 1.5 };

/** A photo as an import found it. */
export interface FoundPhoto {
  product: string;
  image: string;
  position: number;
  photo: GoodPhoto;
  /** The pixels that the model needs on each side. */
  minSide: number;
}

/** Gives the stored photo that shows the same picture, so that no id changes. Otherwise the found one stands. */
export type PhotoMatcher = (found: FoundPhoto) => Promise<Photo>;

/** Undefined when the bytes are missing. They are read inside the limit, so waiting photos hold no memory. */
export function likenessReader(storage: Storage): (photo: GoodPhoto) => Promise<Likeness | undefined> {
  const likenesses = memoize<Likeness | undefined>(LIKENESSES_KEPT);
  return ({ sha256 }) =>
    likenesses(sha256, () =>
      decoding(async () => {
        const bytes = await storage.read(blobKey(sha256));
        return bytes && likenessOf(bytes);
      }),
    );
}

export function unlessUnusable(error: unknown): undefined {
  if (!(error instanceof UnusableImage)) throw error;
}

/** With `remembers`, a match is noted in Redis, which saves decoding the same bytes at the next import. */
export function createPhotoMatcher(
  { ledger, storage }: Context,
  earlier: EarlierPhotos,
  remembers: boolean,
): PhotoMatcher {
  const likeness = likenessReader(storage);

  async function showsSame(found: FoundPhoto, stored: GoodPhoto): Promise<boolean> {
    const { product, photo } = found;
    if (stored.sha256 === photo.sha256) return true;
    if (isTooSmall(stored, found) || !(await hasBlob(storage, stored.sha256))) return false;
    if ((await recallCopy(ledger, product, stored.sha256)) === photo.sha256) return true;
    const fresh = await likeness(photo);
    if (!fresh || !hasSameShape(stored, photo)) return false;
    const known = await likeness(stored).catch(unlessUnusable);
    if (!known || !looksSame(known, fresh)) return false;
    if (remembers) await rememberCopy(ledger, product, stored.sha256, photo.sha256);
    return true;
  }

  async function firstSame(found: FoundPhoto, candidates: GoodPhoto[]): Promise<GoodPhoto | undefined> {
    for (const stored of candidates) if (await showsSame(found, stored)) return stored;
    return undefined;
  }

  return async (found) => {
    try {
      const stored =
        (await firstSame(found, earlier.ofProduct(found.product, found.position))) ??
        (await firstSame(found, await earlier.atAddress(found.image)));
      return { ...found.photo, ...stored };
    } catch (error) {
      // New bytes that cannot be decoded get a finding: a clip made from them would be money lost.
      if (error instanceof UnusableImage) return { problem: error.message };
      throw error;
    }
  };
}

function isTooSmall(stored: GoodPhoto, { photo, minSide }: FoundPhoto): boolean {
  const side = Math.min(stored.width, stored.height);
  return side < minSide || (side < THUMBNAIL.side && photo.width >= stored.width * THUMBNAIL.larger);
}
