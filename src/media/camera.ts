import type { Staging } from "./artwork.ts";
import { FPS, type Size } from "./frame.ts";
import { filledPicture, type Picture, type Plane, toPicture } from "./yuv.ts";

/** A scene moves between this and full size, so the product never leaves its stage. */
const FARTHEST = 0.9;
const DISSOLVE_FRAMES = 10;
/** Two samples of a 32-bit word, with room for each to be multiplied by up to 256. */
const PAIR = 0x00ff00ff;
const HALF = 0x00800080;

/**
 * The frames of a slow push in on each still, and back out on the next. Each is valid until the next is asked for.
 *
 * ffmpeg's zoompan and scale move in whole pixels, which shakes, and its sub-pixel filters cost several times the
 * encoding. This resamples only the stage, four samples to a machine word.
 */
export function* film({ ground, stage, stills }: Staging, size: Size, frames: number): Generator<Uint8Array> {
  const sources = stills.map(toPicture);
  const frame = filledPicture(size, ground);
  const shot = filledPicture(stage, ground);
  const next = filledPicture(stage, ground);
  const perScene = frames / sources.length;

  const shoot = (scene: number, index: number, into: Picture) => {
    const lead = scene > 0 ? DISSOLVE_FRAMES : 0;
    const time = (index - scene * perScene + lead) / (perScene + lead);
    // Eases out, but never to a standstill.
    const progress = time * (1.5 - 0.5 * time);
    const scale = FARTHEST + (1 - FARTHEST) * (scene % 2 ? 1 - progress : progress);
    for (const plane of [0, 1, 2] as const) zoom((sources[scene] as Picture).planes[plane], into.planes[plane], scale);
  };

  for (let index = 0; index < frames; index++) {
    const scene = Math.floor(index / perScene);
    shoot(scene, index, shot);
    const framesLeft = (scene + 1) * perScene - index;
    if (scene + 1 < sources.length && framesLeft < DISSOLVE_FRAMES) {
      shoot(scene + 1, index, next);
      dissolve(shot.data, next.data, 1 - framesLeft / DISSOLVE_FRAMES);
    }
    for (const plane of [0, 1, 2] as const) {
      const step = plane === 0 ? 1 : 2;
      paste(shot.planes[plane], frame.planes[plane], stage.x / step, stage.y / step);
    }
    yield frame.data;
  }
}

const words = ({ buffer, byteOffset, length }: Uint8Array) => new Int32Array(buffer, byteOffset, length / 4);

/** Mixes four samples at once. `share` is of `to`, in 256ths. */
function blend(from: number, to: number, share: number): number {
  const rest = 256 - share;
  const even = (Math.imul(from & PAIR, rest) + Math.imul(to & PAIR, share) + HALF) >>> 8;
  const odd = Math.imul((from >>> 8) & PAIR, rest) + Math.imul((to >>> 8) & PAIR, share) + HALF;
  return (even & PAIR) | (odd & ~PAIR);
}

/** Bilinear scaling about the centre. Beyond its edges the source continues as it ends: in the ground's colour. */
function zoom(source: Plane, target: Plane, scale: number): void {
  const { width, height } = source;
  const across = width / 4;
  const from = words(source.data);
  const to = words(target.data);
  const origin = (position: number, length: number) => (position - (length - 1) / 2) / scale + (length - 1) / 2;

  // The four samples of a word share the phase of their middle, which is off by at most a sixth of a pixel.
  const columns = Int32Array.from({ length: across }, (_, word) =>
    Math.round((origin(word * 4 + 1.5, width) - 1.5 + width) * 256),
  );
  const line = new Int32Array(across * 3).fill(Math.imul(source.data[0] as number, 0x01010101));
  const samples = new DataView(line.buffer);

  for (let y = 0; y < height; y++) {
    const position = Math.round(Math.max(0, Math.min(height - 2, origin(y, height))) * 256);
    const upper = (position >> 8) * across;
    for (let word = 0; word < across; word++) {
      const one = from[upper + word] as number;
      const other = from[upper + across + word] as number;
      line[across + word] = one === other ? one : blend(one, other, position & 255);
    }
    for (let word = 0; word < across; word++) {
      const column = columns[word] as number;
      const one = samples.getInt32(column >> 8, true);
      const other = samples.getInt32((column >> 8) + 1, true);
      to[y * across + word] = one === other ? one : blend(one, other, column & 255);
    }
  }
}

function dissolve(picture: Uint8Array, next: Uint8Array, share: number): void {
  const from = words(picture);
  const to = words(next);
  const part = Math.round(share * 256);
  for (let word = 0; word < from.length; word++) from[word] = blend(from[word] as number, to[word] as number, part);
}

function paste(part: Plane, whole: Plane, x: number, y: number): void {
  for (let row = 0; row < part.height; row++) {
    whole.data.set(part.data.subarray(row * part.width, (row + 1) * part.width), (y + row) * whole.width + x);
  }
}

export function frameCount(duration: number): number {
  return Math.max(1, Math.round(duration * FPS));
}
