import sharp, { type Metadata, type OverlayOptions, type Sharp } from "sharp";
import { messageOf } from "../../base/errors.ts";
import type { Size } from "../frame.ts";
import { withinBudget } from "./decoding-memory.ts";
import { describeOther, endsProperly, formatOf } from "./image-format.ts";

// libvips would keep finished decoders with all their memory, which its cache's limit does not count.
sharp.cache(false);

export const IMAGE_LIMITS = { bytes: 30 * 1024 * 1024, pixels: 64_000_000 };

export class UnusableImage extends Error {}

/** sRGB with straight alpha, four bytes a pixel. */
export interface Pixels extends Size {
  data: Buffer;
}

const RGBA = 4;

export function fromPixels({ data, width, height }: Pixels): Sharp {
  return sharp(data, { raw: { width, height, channels: RGBA } });
}

export async function toPixels(image: Sharp): Promise<Pixels> {
  const { data, info } = await image.toColourspace("srgb").ensureAlpha().raw().toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height };
}

/** Barely compressed, since it never leaves the machine. */
export function quickPng(image: Sharp): Promise<Buffer> {
  return image.png({ compressionLevel: 1 }).toBuffer();
}

/** For sharp's `composite`. */
export function layer({ data, width, height }: Pixels, { x, y }: { x: number; y: number }): OverlayOptions {
  return { input: data, raw: { width, height, channels: RGBA }, left: x, top: y };
}

/** A handler that rethrows sharp's error as an `UnusableImage`, with the first of libvips' many lines. */
export const rethrowAs =
  (problem: string) =>
  (error: unknown): never => {
    throw new UnusableImage(`${problem} (${messageOf(error).split("\n")[0]?.trim()})`);
  };

const damaged = rethrowAs("the image is truncated or damaged");

/** Checks the format and the limits, and decodes nothing. */
export async function headerOf(bytes: Buffer): Promise<Metadata> {
  if (bytes.length === 0) throw new UnusableImage("the image file is empty");
  if (bytes.length > IMAGE_LIMITS.bytes) {
    throw new UnusableImage(`the image is larger than the limit of ${IMAGE_LIMITS.bytes / 1024 / 1024} MB`);
  }
  if (!formatOf(bytes))
    throw new UnusableImage(`the file is ${describeOther(bytes)}. A photo may be JPEG, PNG, WebP, AVIF, GIF or TIFF`);
  const header = await sharp(bytes, { limitInputPixels: false, failOn: "error" }).metadata().catch(damaged);
  if (header.width * header.height > IMAGE_LIMITS.pixels) {
    throw new UnusableImage(
      `the image has too many pixels: ${header.width}x${header.height}, over the limit of ${IMAGE_LIMITS.pixels / 1e6} megapixels`,
    );
  }
  return header;
}

/** Checks format, limits and completeness, and decodes only a file whose end looks wrong. */
export async function readHeader(bytes: Buffer): Promise<Metadata> {
  const header = await headerOf(bytes);
  if (!endsProperly(bytes)) await decode(bytes, 256);
  return header;
}

async function decodeUpright(bytes: Buffer, reduce: (image: Sharp, size: Size) => Sharp): Promise<Pixels> {
  const header = await headerOf(bytes);
  const image = sharp(bytes, { autoOrient: true, failOn: "error", limitInputPixels: IMAGE_LIMITS.pixels });
  return withinBudget(header, () => toPixels(reduce(image, header.autoOrient)).catch(damaged));
}

/** The image upright, reduced so that neither side passes `longest`. Throws `UnusableImage`. */
export function decode(bytes: Buffer, longest: number): Promise<Pixels> {
  return decodeUpright(bytes, (image) => image.resize(longest, longest, { fit: "inside", withoutEnlargement: true }));
}

/** The image upright and stretched to a square, alike for every format. Throws `UnusableImage`. */
export function decodeAsSquare(bytes: Buffer, side: number): Promise<Pixels> {
  // Extracting the whole area turns off shrink-on-load, which resamples JPEG and WebP each in its own way.
  return decodeUpright(bytes, (image, size) =>
    image.extract({ left: 0, top: 0, ...size }).resize(side, side, { fit: "fill" }),
  );
}
