import type { Rgb } from "../color.ts";
import type { Box } from "../frame.ts";
import { decode, type Pixels, readHeader } from "./decode.ts";

/** A decoded picture, and what surrounds its subject. */
export interface Photo {
  pixels: Pixels;
  /** `cutout`: transparency. `plain`: one colour, `edge`, which can be continued. `scene`: anything else. */
  kind: "cutout" | "plain" | "scene";
  edge: Rgb;
  /** Holds all that is not background; for a scene, the whole picture. */
  subject: Box;
  /** The subject's mean colour. */
  tone: Rgb;
}

/** Levels by which a plain background may vary, as JPEG noise does. */
const NOISE = 6;
/** Anything that differs by more counts as subject: better to keep noise than to cut a white product off white. */
const FAINT = 2;
const CLEAR = 8;
/** Less than all of the border, so that a stray speck does not matter. */
const PLAIN_SHARE = 0.98;

export async function readPhoto(bytes: Buffer, longest: number): Promise<Photo> {
  await readHeader(bytes);
  const pixels = await decode(bytes, longest);
  const { data, width, height } = pixels;
  const at = (offset: number) => data[offset] as number;
  const border = borderOffsets(pixels);
  const median = (channel: number) =>
    Uint8Array.from(border, (offset) => at(offset + channel)).sort()[border.length >> 1] as number;
  const edge: Rgb = [median(0), median(1), median(2)];
  const [red, green, blue] = edge;

  const isClear = (offset: number) => at(offset + 3) < CLEAR;
  const nearEdge = (levels: number) => (offset: number) =>
    Math.abs(at(offset) - red) <= levels &&
    Math.abs(at(offset + 1) - green) <= levels &&
    Math.abs(at(offset + 2) - blue) <= levels;
  const share = (test: (offset: number) => boolean) => border.filter(test).length / border.length;

  // A tightly cropped cutout touches much of its border.
  const kind = share(isClear) > 0.1 ? "cutout" : share(nearEdge(NOISE)) >= PLAIN_SHARE ? "plain" : "scene";
  const found = findSubject(pixels, { cutout: isClear, plain: nearEdge(FAINT), scene: () => false }[kind]);
  if (found) return { pixels, kind, edge, ...found };
  return { pixels, kind: "scene", edge, subject: { x: 0, y: 0, width, height }, tone: edge };
}

function borderOffsets({ width, height }: Pixels): number[] {
  const offsets: number[] = [];
  for (let x = 0; x < width; x++) offsets.push(x * 4, ((height - 1) * width + x) * 4);
  for (let y = 0; y < height; y++) offsets.push(y * width * 4, ((y + 1) * width - 1) * 4);
  return offsets;
}

function findSubject({ data, width, height }: Pixels, isBackground: (offset: number) => boolean) {
  const step = Math.ceil(Math.max(width, height) / 600);
  let [left, top, right, bottom] = [width, height, 0, 0];
  let [red, green, blue, weight] = [0, 0, 0, 0];
  for (let y = 0; y < height; y += step) {
    // Each row starts one pixel on, so that a thin upright line cannot slip between the samples.
    for (let x = (y / step) % step; x < width; x += step) {
      const offset = (y * width + x) * 4;
      if (isBackground(offset)) continue;
      if (x < left) left = x;
      if (x > right) right = x;
      if (y < top) top = y;
      bottom = y;
      const alpha = data[offset + 3] as number;
      red += (data[offset] as number) * alpha;
      green += (data[offset + 1] as number) * alpha;
      blue += (data[offset + 2] as number) * alpha;
      weight += alpha;
    }
  }
  if (weight === 0) return undefined;
  const x = Math.max(0, left - step);
  const y = Math.max(0, top - step);
  const subject = {
    x,
    y,
    width: Math.min(width, right + step + 1) - x,
    height: Math.min(height, bottom + step + 1) - y,
  };
  const tone: Rgb = [Math.round(red / weight), Math.round(green / weight), Math.round(blue / weight)];
  return { subject, tone };
}
