import type { Size } from "../frame.ts";
import { decodeAsSquare } from "./decode.ts";

const SIDE = 64;
/** Of 255. On real photos, saving again or resizing moved a sample by up to 13, and a hue turned by 40° by 21 or more. */
const SAME_WITHIN = 15;
/** Allows for the rounding of a resized copy's sides. */
const ASPECT_WITHIN = 0.01;

/** A picture reduced to 64×64 samples of colour and opacity, which is enough to recognise it in other bytes. */
export type Likeness = Uint8Array;

/** Throws `UnusableImage`. */
export async function likenessOf(bytes: Buffer): Promise<Likeness> {
  const { data } = await decodeAsSquare(bytes, SIDE);
  // Colour is weighted by opacity, since encoders change what lies under transparent pixels. Opacity stays a sample of
  // its own, or a cut-out would equal the same product on a plain ground.
  return data.map((value, index) =>
    index % 4 === 3 ? value : Math.round((value * (data[index | 3] as number)) / 255),
  );
}

/** The largest difference of a sample. A mean would hide a small patch. */
function distance(one: Likeness, other: Likeness): number {
  return one.reduce((most, value, index) => Math.max(most, Math.abs(value - (other[index] as number))), 0);
}

export function looksSame(one: Likeness, other: Likeness): boolean {
  return distance(one, other) <= SAME_WITHIN;
}

/** A likeness is square whatever the picture's shape, so the shape is compared apart. */
export function hasSameShape(one: Size, other: Size): boolean {
  return Math.abs((one.width * other.height) / (one.height * other.width) - 1) <= ASPECT_WITHIN;
}
