import type { Sharp } from "sharp";
import { sha256 } from "../../base/hash.ts";
import { memoize } from "../../base/memoize.ts";
import type { Ratio } from "../../plan/wanted.ts";
import { contrast, css, type Rgb, WHITE } from "../color.ts";
import { aspectOf, FRAME, fitInside, type Size, wholeOf } from "../frame.ts";
import { fromPixels, layer, readHeader, toPixels } from "./decode.ts";
import { type Photo, readPhoto } from "./photo.ts";
import { continued } from "./surround.ts";

export { IMAGE_LIMITS, UnusableImage } from "./decode.ts";

/** Small enough to travel as a data URI to any provider. */
const FOR_MODEL = { longest: 1920, bytes: 2_000_000 };
/** Behind a cutout so pale that it would vanish on white. */
const STUDIO_GREY: Rgb = [176, 181, 189];

/** By checksum, so that a photo which is validated and then sent has its header read once. */
const outlines = memoize<{ size: Size; isPlainJpeg: boolean }>(10_000);

function outlineOf(bytes: Buffer) {
  return outlines(sha256(bytes), async () => {
    const { format, space, orientation = 1, hasProfile, autoOrient: size } = await readHeader(bytes);
    return { size, isPlainJpeg: format === "jpeg" && space === "srgb" && orientation === 1 && !hasProfile };
  });
}

/** The size of the image once upright. */
export async function inspectImage(bytes: Buffer): Promise<Size> {
  return (await outlineOf(bytes)).size;
}

/** An upright, opaque JPEG of bounded size. With `fitTo` it is extended to that ratio, never cropped. */
export async function photoForModel(bytes: Buffer, fitTo?: Ratio, longest = FOR_MODEL.longest): Promise<Buffer> {
  const { size, isPlainJpeg } = await outlineOf(bytes);
  const isSmall = bytes.length <= FOR_MODEL.bytes && Math.max(size.width, size.height) <= longest;
  const isInShape = !fitTo || Math.abs(size.width / size.height / aspectOf(fitTo) - 1) < 0.005;
  if (isPlainJpeg && isSmall && isInShape) return bytes;
  const photo = await readPhoto(bytes, longest);
  const image = fitTo ? await extend(photo, fitTo) : fromPixels(photo.pixels);
  image.flatten({ background: css(groundOf(photo)) });
  const jpeg = await image.jpeg({ quality: 90 }).toBuffer();
  return jpeg.length <= FOR_MODEL.bytes ? jpeg : image.jpeg({ quality: 60 }).toBuffer();
}

function groundOf({ kind, edge, tone }: Photo): Rgb {
  if (kind === "packshot") return edge;
  return kind === "cutout" && contrast(tone, WHITE) < 1.25 ? STUDIO_GREY : WHITE;
}

/** The smallest canvas of the ratio that holds the picture, up to a full frame. */
function canvasFor(picture: Size, ratio: Ratio): Size {
  const frame = FRAME[ratio];
  const [across = 1, down = 1] = ratio.split(":").map(Number);
  const unit = Math.min(frame.width / across, Math.ceil(Math.max(picture.width / across, picture.height / down)));
  return { width: unit * across, height: unit * down };
}

async function extend(photo: Photo, ratio: Ratio): Promise<Sharp> {
  const canvas = canvasFor(photo.pixels, ratio);
  const { x, y, width, height } = fitInside(photo.pixels, wholeOf(canvas));
  const margins = { left: x, top: y, right: canvas.width - width - x, bottom: canvas.height - height - y };
  const fitted = fromPixels(photo.pixels).resize(width, height, { fit: "fill" });
  if (photo.kind !== "scene" && photo.cut.length === 0)
    return fitted.extend({ ...margins, background: css(groundOf(photo)) });

  const picture = await toPixels(fitted);
  const surround = await continued(picture, { x, y, width, height }, canvas);
  return fromPixels(await toPixels(surround.composite([layer(picture, { x, y })])));
}
