import type { Rgb } from "../color.ts";
import { type Box, inset, intersection, scaled, snapped, wholeOf } from "../frame.ts";
import { decode, fromPixels, type Pixels, toPixels } from "./decode.ts";
import { salientBox } from "./saliency.ts";

export const SIDES = ["left", "top", "right", "bottom"] as const;
export type Side = (typeof SIDES)[number];

/** A decoded picture, and where its product is. */
export interface Photo {
  pixels: Pixels;
  /** `cutout`: on transparency. `packshot`: on one colour, `edge`, which can be continued. `scene`: anything else. */
  kind: "cutout" | "packshot" | "scene";
  edge: Rgb;
  /** The product without its shadow. Where that cannot be told, the whole picture. */
  subject: Box;
  /** All that is worth drawing: the product and its shadow, or the whole of a scene. */
  extent: Box;
  /** Where a packshot's own edge cuts through its subject, as through a model's legs. */
  cut: Side[];
  /** The subject's mean colour. */
  tone: Rgb;
}

/** The picture is judged at this size, where compression noise has averaged out. */
const THUMBNAIL = 256;
/** Levels by which a plain background may vary. */
const NOISE = 7;
/** Of the border. The rest may be a model who leaves the picture. */
const PLAIN_SHARE = 0.72;
/** A white product on white shows only by its outline: a step of this many levels. A shadow has none. */
const OUTLINE = 5;
const DISTINCT = 30;
const ALPHA = { clear: 4, solid: 200 };
/** How far a packshot's shadow may reach, as a share of its subject. */
const SHADOW = 0.2;

export async function readPhoto(bytes: Buffer, longest: number): Promise<Photo> {
  const pixels = await decode(bytes, longest);
  const size = Math.min(THUMBNAIL, Math.max(pixels.width, pixels.height));
  const small = await toPixels(fromPixels(pixels).resize(size, size, { fit: "inside" }));
  const whole = wholeOf(pixels);
  const enlarged = (box: Box) =>
    intersection(whole, snapped(scaled(inset(box, -1), Math.max(pixels.width, pixels.height) / size)));
  const { subject, extent, ...found } = examine(small);
  return {
    pixels,
    ...found,
    subject: enlarged(subject),
    extent: enlarged(extent),
    tone: toneOf(small, subject, found),
  };
}

type Test = (offset: number) => boolean;

function examine(picture: Pixels): Omit<Photo, "pixels" | "tone"> {
  const { data, width, height } = picture;
  const whole = wholeOf(picture);
  const at = (offset: number) => data[offset] as number;
  const borders = borderOffsets(picture);
  const border = Object.values(borders).flat();
  const median = (channel: number) =>
    Uint8Array.from(border, (offset) => at(offset + channel)).sort()[border.length >> 1] as number;
  const edge: Rgb = [median(0), median(1), median(2)];
  const share = (offsets: number[], test: Test) => offsets.filter(test).length / offsets.length;

  // A tightly cropped cutout touches much of its border.
  const visible =
    share(border, (offset) => at(offset + 3) <= ALPHA.clear) > 0.1 && where(picture, (o) => at(o + 3) > ALPHA.clear);
  if (visible) {
    const solid = where(picture, (offset) => at(offset + 3) >= ALPHA.solid);
    // Glass is mostly not solid, and is no shadow.
    const subject = solid && solid.count > visible.count / 3 ? solid.box : visible.box;
    return { kind: "cutout", edge, subject, extent: visible.box, cut: [] };
  }

  const fromEdge = (offset: number) => distance(data, offset, edge);
  const isOutline = (offset: number, beside: number) => {
    const [here, there] = [fromEdge(offset), fromEdge(beside)];
    return Math.abs(here - there) >= OUTLINE && Math.max(here, there) > NOISE;
  };
  const isProduct: Test = (offset) => {
    const [x, y] = [(offset / 4) % width, Math.floor(offset / 4 / width)];
    // Retouching leaves faint lines along a picture's own edges.
    const isInner = Math.min(x, y, width - 1 - x, height - 1 - y) >= 6;
    return (
      fromEdge(offset) >= DISTINCT ||
      (isInner && (isOutline(offset, offset + 8) || isOutline(offset, offset + 8 * width)))
    );
  };
  const product = share(border, (offset) => fromEdge(offset) <= NOISE) >= PLAIN_SHARE && where(picture, isProduct);
  if (!product) return { kind: "scene", edge, subject: salientBox(picture) ?? whole, extent: whole, cut: [] };
  const subject = intersection(whole, inset(product.box, -1));
  const extent = intersection(whole, inset(subject, -SHADOW * Math.max(subject.width, subject.height)));
  const cut = SIDES.filter((side) => share(borders[side], (offset) => fromEdge(offset) > 2 * NOISE) > 0.03);
  return { kind: "packshot", edge, subject, extent, cut };
}

function distance(data: Buffer, offset: number, [red, green, blue]: Rgb): number {
  const away = (channel: number, level: number) => Math.abs((data[offset + channel] as number) - level);
  return Math.max(away(0, red), away(1, green), away(2, blue));
}

function borderOffsets({ width, height }: Pixels): Record<Side, number[]> {
  const line = (length: number, start: number, step: number) =>
    Array.from({ length }, (_, n) => (start + n * step) * 4);
  return {
    left: line(height, 0, width),
    top: line(width, 0, 1),
    right: line(height, width - 1, width),
    bottom: line(width, (height - 1) * width, 1),
  };
}

/** The pixels that pass `test`: how many, and the box around them. */
function where({ width, height }: Pixels, test: Test): { box: Box; count: number } | undefined {
  let [left, top, right, bottom, count] = [width, height, 0, 0, 0];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      if (!test((y * width + x) * 4)) continue;
      left = Math.min(left, x);
      right = Math.max(right, x + 1);
      top = Math.min(top, y);
      bottom = y + 1;
      count++;
    }
  }
  return count > 0 ? { box: { x: left, y: top, width: right - left, height: bottom - top }, count } : undefined;
}

function toneOf({ data, width }: Pixels, subject: Box, { kind, edge }: Pick<Photo, "kind" | "edge">): Rgb {
  let [red, green, blue, weight] = [0, 0, 0, 0];
  const { x: left, y: top, width: across, height: down } = snapped(subject);
  for (let y = top; y < top + down; y++) {
    for (let offset = (y * width + left) * 4; offset < (y * width + left + across) * 4; offset += 4) {
      const alpha = kind === "packshot" && distance(data, offset, edge) <= NOISE ? 0 : (data[offset + 3] ?? 0);
      red += (data[offset] ?? 0) * alpha;
      green += (data[offset + 1] ?? 0) * alpha;
      blue += (data[offset + 2] ?? 0) * alpha;
      weight += alpha;
    }
  }
  return weight > 0 ? [Math.round(red / weight), Math.round(green / weight), Math.round(blue / weight)] : edge;
}
