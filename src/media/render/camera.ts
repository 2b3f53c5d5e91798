import { FPS } from "../frame.ts";
import type { Staging } from "./artwork.ts";
import { blankPicture, type Picture, type Plane, toPicture } from "./yuv.ts";

/** A scene moves between this and full size, so the product never leaves its stage. */
const FARTHEST = 0.9;
const DISSOLVE_FRAMES = 10;
/** In a scene this long two frames are at most about a pixel apart, so every other one is its neighbours' mean. */
const SLOW_SCENE_FRAMES = 130;

/**
 * The stage, frame by frame: a slow push in on each still, and back out on the next. Frames reuse their buffers.
 *
 * ffmpeg's zoompan and scale move in whole pixels, which shakes, and its sub-pixel filters cost several times the
 * encoding. This resamples only the stage, four samples to a machine word.
 */
export function* film({ stage, stills }: Staging, frames: number): Generator<Uint8Array> {
  const sources = stills.map(toPicture);
  const perScene = frames / sources.length;
  const incoming = blankPicture(stage);

  const shoot = (scene: number, index: number, into: Picture) => {
    const lead = scene > 0 ? DISSOLVE_FRAMES : 0;
    const time = (index - scene * perScene + lead) / (perScene + lead);
    // Eases out, but never to a standstill.
    const progress = time * (1.3 - 0.3 * time);
    const scale = FARTHEST + (1 - FARTHEST) * (scene % 2 ? 1 - progress : progress);
    for (const plane of [0, 1, 2] as const) zoom((sources[scene] as Picture).planes[plane], into.planes[plane], scale);
  };
  const draw = (index: number, into: Picture) => {
    const scene = Math.floor(index / perScene);
    shoot(scene, index, into);
    const framesLeft = (scene + 1) * perScene - index;
    if (scene + 1 < sources.length && framesLeft < DISSOLVE_FRAMES) {
      shoot(scene + 1, index, incoming);
      dissolve(into.data, incoming.data, 1 - framesLeft / DISSOLVE_FRAMES);
    }
  };

  let [shown, next] = [blankPicture(stage), blankPicture(stage)];
  for (let index = 0; index < frames; index++) {
    const skips = perScene >= SLOW_SCENE_FRAMES && index > 0 && index + 1 < frames;
    if (skips) index++;
    draw(index, next);
    if (skips) {
      average(shown.data, next.data);
      yield shown.data;
    }
    yield next.data;
    [shown, next] = [next, shown];
  }
}

const words = ({ buffer, byteOffset, length }: Uint8Array) => new Int32Array(buffer, byteOffset, length / 4);

/** Mixes four samples at once, two in each half with room to be multiplied. `share` is of `to`, in 256ths. */
const blend = (from: number, to: number, share: number): number => {
  const evens = from & 0xff00ff;
  const odds = (from >> 8) & 0xff00ff;
  const even = (Math.imul((to & 0xff00ff) - evens, share) + (evens << 8) + 0x800080) | 0;
  const odd = (Math.imul(((to >> 8) & 0xff00ff) - odds, share) + (odds << 8) + 0x800080) | 0;
  return ((even >> 8) & 0xff00ff) | (odd & ~0xff00ff);
};

/** Bilinear scaling about the centre. Beyond its edges the source continues as it ends: in the ground's colour. */
function zoom(source: Plane, target: Plane, scale: number): void {
  const { width, height } = source;
  const across = width / 4;
  const from = words(source.data);
  const to = words(target.data);
  const origin = (position: number, length: number) => (position - (length - 1) / 2) / scale + (length - 1) / 2;

  // One row, with a row's width of ground on either side.
  const line = new Int32Array(across * 3).fill(from[0] as number);
  const middle = line.subarray(across, 2 * across);
  const samples = new DataView(line.buffer);
  // The four samples of a word share the phase of their middle, which is off by at most a sixth of a pixel.
  const columns = middle.map((_, word) => Math.round((origin(word * 4 + 1.5, width) - 1.5 + width) * 256));

  for (let y = 0; y < height; y++) {
    const position = Math.round(Math.max(0, Math.min(height - 2, origin(y, height))) * 256);
    blendRows(from, (position >> 8) * across, position & 255, middle);
    sampleRow(samples, columns, to, y * across);
  }
}

function blendRows(source: Int32Array, upper: number, share: number, into: Int32Array): void {
  const across = into.length;
  for (let word = 0; word < across; word++) {
    into[word] = blend(source[(upper + word) | 0] as number, source[(upper + across + word) | 0] as number, share);
  }
}

/** `columns` are positions in `row`, in 256ths of a sample. */
function sampleRow(row: DataView, columns: Int32Array, into: Int32Array, start: number): void {
  for (let word = 0; word < columns.length; word++) {
    const column = columns[word] as number;
    const left = column >> 8;
    into[(start + word) | 0] = blend(row.getInt32(left, true), row.getInt32(left + 1, true), column & 255);
  }
}

function dissolve(picture: Uint8Array, next: Uint8Array, share: number): void {
  const from = words(picture);
  const to = words(next);
  const part = Math.round(share * 256);
  for (let word = 0; word < from.length; word++) from[word] = blend(from[word] as number, to[word] as number, part);
}

function average(picture: Uint8Array, next: Uint8Array): void {
  const from = words(picture);
  const to = words(next);
  for (let word = 0; word < from.length; word++) {
    const one = from[word] as number;
    const other = to[word] as number;
    from[word] = (one & other) + (((one ^ other) >> 1) & 0x7f7f7f7f);
  }
}

export function frameCount(duration: number): number {
  return Math.max(1, Math.round(duration * FPS));
}
