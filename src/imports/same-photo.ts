import pLimit from "p-limit";
import { memoize } from "../base/memoize.ts";
import { blobKey, hasBlob } from "../evidence/blobs.ts";
import type { Photo } from "../evidence/import-files.ts";
import type { EarlierPhotos, GoodPhoto } from "../evidence/photo-index.ts";
import { recallCopy, rememberCopy } from "../ledger/known-photos.ts";
import { UnusableImage } from "../media/photos/image.ts";
import { hasSameShape, type Likeness, likenessOf, looksSame } from "../media/photos/likeness.ts";
import type { Context } from "../runtime/context.ts";

/** For the whole process, since one photo of 64 megapixels can take some hundred MB to decode. */
const decoding = pLimit(2);
/** Enough for a chunk's new and stored main photos, at 16 kB each. */
const LIKENESSES_KEPT = 500;
/** A stored photo with a side under `side` pixels gives way to a copy that is `larger` times its size. */
const THUMBNAIL = { side: 200, larger: 1.5 };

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

export interface MatchOptions {
  /** Whether a match is noted in Redis, which saves decoding the same bytes at the next import. */
  remembers: boolean;
  /** For a dry run, whose found photos are not in storage. */
  readUnstored?(found: FoundPhoto): Promise<Buffer>;
}

export function createPhotoMatcher(
  { ledger, storage }: Context,
  earlier: EarlierPhotos,
  { remembers, readUnstored }: MatchOptions,
): PhotoMatcher {
  const likenesses = memoize<Likeness | undefined>(LIKENESSES_KEPT);

  /** Undefined when the bytes are missing. They are read inside the limit, so waiting photos hold no memory. */
  function likeness({ sha256 }: GoodPhoto, readElsewhere?: () => Promise<Buffer> | undefined) {
    return likenesses(sha256, () =>
      decoding(async () => {
        const bytes = (await storage.read(blobKey(sha256))) ?? (await readElsewhere?.());
        return bytes && likenessOf(bytes);
      }),
    );
  }

  async function showsSame(found: FoundPhoto, stored: GoodPhoto): Promise<boolean> {
    const { product, photo } = found;
    if (stored.sha256 === photo.sha256) return true;
    if (isTooSmall(stored, found) || !(await hasBlob(storage, stored.sha256))) return false;
    if ((await recallCopy(ledger, product, stored.sha256)) === photo.sha256) return true;
    const fresh = await likeness(photo, () => readUnstored?.(found));
    if (!fresh || !hasSameShape(stored, photo)) return false;
    const known = await likeness(stored).catch((error) => {
      if (!(error instanceof UnusableImage)) throw error;
    });
    if (!known || !looksSame(known, fresh)) return false;
    if (remembers) await rememberCopy(ledger, product, stored.sha256, photo.sha256);
    return true;
  }

  async function firstSame(found: FoundPhoto, candidates: GoodPhoto[]): Promise<GoodPhoto | undefined> {
    for (const stored of candidates) if (await showsSame(found, stored)) return stored;
    return undefined;
  }

  return async (found) => {
    if (earlier.isEmpty) return found.photo;
    try {
      return (
        (await firstSame(found, earlier.ofProduct(found.product, found.position))) ??
        (await firstSame(found, await earlier.atAddress(found.image))) ??
        found.photo
      );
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
