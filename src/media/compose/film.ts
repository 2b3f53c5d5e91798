import { type Box, NOWHERE, union, wholeOf } from "../frame.ts";
import type { Sheet } from "../layout/sheet.ts";
import type { Storyboard } from "../layout/storyboard.ts";
import type { Pixels } from "../photos/decode.ts";
import { SLOW } from "./damage.ts";
import type { Canvas } from "./motion.ts";
import { LOWER, UPPER } from "./rows.ts";
import { type Level, Stacks, surfacesIn } from "./stack.ts";
import { YuvFrame } from "./yuv.ts";

/* Turns a storyboard into frames. One process draws one film at a time, since they share the rows' memory. */

export interface Film {
  board: Storyboard;
  canvas: Canvas;
  /** What shows in place of footage. Without it, frames are clear there. */
  standIn?: Sheet;
}

const MOST_SKIPPED = 2;

const isMoved = ({ pose }: Level) => pose.x !== 0 || pose.y !== 0;

/** Brings every surface to its frame, and gives the box in which the picture differs from that of `before`. */
async function advance(before: Level[], stack: Level[], canvas: Canvas): Promise<Box> {
  const damages: Box[] = [];
  for (const level of stack) {
    if (level.frame === undefined && before.some(({ group }) => group === level.group)) continue;
    for (const surface of surfacesIn(level)) damages.push(await surface.advance(level.frame ?? 0));
  }
  const isAsBefore = (level: Level, at: number) =>
    level.group === before[at]?.group &&
    level.pose.opacity === before[at].pose.opacity &&
    !isMoved(level) &&
    !isMoved(before[at]);
  return stack.length > 0 && stack.length === before.length && stack.every(isAsBefore)
    ? union(damages)
    : wholeOf(canvas);
}

/** No frame is blended across a scene's start or end. */
function skippableAfter({ scenes, frames }: Storyboard, last: number): number[] {
  const boundaries = [0, frames, ...scenes.flatMap(({ start, end }) => [start, end])];
  const nextBoundary = Math.min(...boundaries.filter((boundary) => boundary > last));
  return Array.from({ length: Math.max(0, Math.min(MOST_SKIPPED, nextBoundary - last - 2)) }, (_, at) => last + 1 + at);
}

/** Whether a whole scene slides, or appears at once, in the skipped frames. */
function isAbrupt(before: Level[], skipped: Level[][], after: Level[]): boolean {
  const jumps = ({ pose }: Level, at: number) =>
    Math.abs(pose.opacity - (before[at]?.pose.opacity ?? 0)) > SLOW.opacity;
  return skipped.length > 0 && ([before, ...skipped, after].some((stack) => stack.some(isMoved)) || after.some(jumps));
}

/**
 * Every frame in order, in one buffer. Only every third is drawn whole. Those between are blends of them, except where
 * something moves quickly.
 */
export async function* framesOf({ board, canvas, standIn }: Film, hasAlpha: boolean): AsyncGenerator<Uint8Array> {
  const stacks = new Stacks(board, canvas, { standIn, takesShortCuts: true });
  const [shown, next] = [new YuvFrame(canvas, hasAlpha, 0), new YuvFrame(canvas, hasAlpha, 1)];
  const convert = (stack: Level[], { x, y: top, width, height }: Box, into: YuvFrame) => {
    for (let y = top; y < top + height; y += 2) {
      stacks.compose(stack, x, y, width, UPPER);
      stacks.compose(stack, x, y + 1, width, LOWER);
      into.takeRows(x, y, width);
    }
  };

  let before: Level[] = [];
  for (let last = -1; last + 1 < board.frames; ) {
    const skipped: Level[][] = [];
    for (const index of skippableAfter(board, last)) skipped.push(await stacks.at(index));
    last += skipped.length + 1;
    const after = await stacks.at(last);
    const damage = await advance(before, after, canvas);
    convert(after, damage, next);

    const moving = skipped.length > 0 ? after.filter(({ frame }) => frame !== undefined).flatMap(surfacesIn) : [];
    const own = new Map(moving.map((surface) => [surface, surface.motion.quickBox()]));
    const drawsAll = isAbrupt(before, skipped, after);
    const quick = drawsAll ? wholeOf(canvas) : union([...own.values()]);
    const changed = union([damage, quick]);
    for (const [at, stack] of skipped.entries()) {
      shown.blendWith(next, 1 / (skipped.length - at + 1), changed, quick);
      for (const level of stack) {
        for (const surface of level.frame === undefined ? [] : surfacesIn(level))
          await surface.revisit(level.frame ?? 0, drawsAll ? (own.get(surface) ?? NOWHERE) : quick);
      }
      convert(stack, quick, shown);
      yield shown.data;
    }
    shown.copyFrom(next, changed);
    yield shown.data;
    before = after;
  }
}

/** Those frames, each drawn exactly. */
export async function* stillsOf({ board, canvas, standIn }: Film, frames: number[]): AsyncGenerator<Pixels> {
  const stacks = new Stacks(board, canvas, { standIn, takesShortCuts: false });
  const { width, height } = canvas;
  for (const index of frames) {
    const stack = await stacks.at(index);
    await advance([], stack, canvas);
    const words = new Int32Array(width * height);
    for (let y = 0; y < height; y++) {
      stacks.compose(stack, 0, y, width, UPPER);
      words.set(UPPER.subarray(0, width), y * width);
    }
    yield { data: Buffer.from(words.buffer), width, height };
  }
}
