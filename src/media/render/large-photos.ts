import { sha256 } from "../../base/hash.ts";
import { memoize } from "../../base/memoize.ts";
import { decode, fromPixels, headerOf, quickPng } from "../photos/decode.ts";
import { decodingCost } from "../photos/decoding-memory.ts";

/*
 * A photo that is costly to decode is reduced before it goes to a renderer process. So all renderers share their
 * parent's budget for decoding, and a photo never counts against the memory that a style may use.
 */

const LONGEST_SIDE = 1920;
const MOST_BYTES_IN_RENDERER = 128 * 2 ** 20;

/** Two products' photos, since a product's videos come one after another. */
const reducedPhotos = memoize<Buffer>(6);

/** The pixels that a photo is reduced to, for a video at that share of the frame's size. */
export function longestPhotoSide(scale = 1): number {
  return Math.round(LONGEST_SIDE * Math.min(1, 1.5 * scale));
}

/** The renderer gets exactly the pixels that it would have decoded itself. */
export async function withSmallPhotos<Video extends { photos: Buffer[]; scale?: number }>(
  video: Video,
): Promise<Video> {
  const longest = longestPhotoSide(video.scale);
  const reduced = async (bytes: Buffer) =>
    decodingCost(await headerOf(bytes)) <= MOST_BYTES_IN_RENDERER
      ? bytes
      : reducedPhotos(`${sha256(bytes)} ${longest}`, async () => quickPng(fromPixels(await decode(bytes, longest))));
  return { ...video, photos: await Promise.all(video.photos.map(reduced)) };
}
