import sharp, { type Metadata, type OverlayOptions, type Sharp } from "sharp";
import { messageOf } from "../../base/errors.ts";
import type { Size } from "../frame.ts";
import { describeOther, endsProperly, formatOf } from "./image-format.ts";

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

/** For sharp's `composite`. */
export function layer({ data, width, height }: Pixels, { x, y }: { x: number; y: number }): OverlayOptions {
  return { input: data, raw: { width, height, channels: RGBA }, left: x, top: y };
}

function damaged(error: unknown): never {
  throw new UnusableImage(`the image is truncated or damaged (${messageOf(error).split("\n")[0]?.trim()})`);
}

/** Checks format, limits and completeness, and decodes only a file whose end looks wrong. */
export async function readHeader(bytes: Buffer): Promise<Metadata> {
  if (bytes.length === 0) throw new UnusableImage("the image file is empty");
  if (bytes.length > IMAGE_LIMITS.bytes) {
    throw new UnusableImage(`the image is larger than the limit of ${IMAGE_LIMITS.bytes / 1024 / 1024} MB`);
  }
  const format = formatOf(bytes);
  if (!format)
    throw new UnusableImage(`the file is ${describeOther(bytes)}. A photo may be JPEG, PNG, WebP, AVIF, GIF or TIFF`);
  const header = await sharp(bytes, { limitInputPixels: false, failOn: "error" }).metadata().catch(damaged);
  if (header.width * header.height > IMAGE_LIMITS.pixels) {
    throw new UnusableImage(
      `the image has too many pixels: ${header.width}x${header.height}, over the limit of ${IMAGE_LIMITS.pixels / 1e6} megapixels`,
    );
  }
  if (!endsProperly(bytes, format)) await decode(bytes, 256);
  return header;
}

function upright(bytes: Buffer): Sharp {
  return sharp(bytes, { autoOrient: true, failOn: "error", limitInputPixels: IMAGE_LIMITS.pixels });
}

/** The image upright, reduced so that neither side passes `longest`. Call `readHeader` first. */
export function decode(bytes: Buffer, longest: number): Promise<Pixels> {
  return toPixels(upright(bytes).resize(longest, longest, { fit: "inside", withoutEnlargement: true })).catch(damaged);
}

/** The image upright and stretched to `to`, alike for every format. `size` is its upright size, from `readHeader`. */
export function decodeWhole(bytes: Buffer, size: Size, to: Size): Promise<Pixels> {
  // Extracting the whole area turns off shrink-on-load, which resamples JPEG and WebP each in its own way.
  const whole = upright(bytes).extract({ left: 0, top: 0, ...size });
  return toPixels(whole.resize({ ...to, fit: "fill" })).catch(damaged);
}
