import type { Ratio } from "../plan/wanted.ts";

export interface Size {
  width: number;
  height: number;
}

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Size, Point {}

export const FPS = 30;

/** For messages. */
export const inSeconds = (seconds: number) => `${Number(seconds.toFixed(2))} s`;

export const FRAME: Record<Ratio, Size> = {
  "9:16": { width: 1080, height: 1920 },
  "1:1": { width: 1080, height: 1080 },
  "4:5": { width: 1080, height: 1350 },
  "16:9": { width: 1920, height: 1080 },
};

/** 9:16 clears the buttons and captions of both Reels and TikTok; 16:9 clears a player's controls. */
const MARGINS: Record<Ratio, { top: number; bottom: number; start: number; end: number }> = {
  "9:16": { top: 290, bottom: 672, start: 65, end: 200 },
  "1:1": { top: 60, bottom: 60, start: 60, end: 60 },
  "4:5": { top: 70, bottom: 70, start: 60, end: 60 },
  "16:9": { top: 80, bottom: 110, start: 110, end: 110 },
};

/** Where text may go. The apps move their buttons to the left for right-to-left languages. */
export function safeZone(ratio: Ratio, rightToLeft = false): Box {
  const { top, bottom, start, end } = MARGINS[ratio];
  const { width, height } = FRAME[ratio];
  return { x: rightToLeft ? end : start, y: top, width: width - start - end, height: height - top - bottom };
}

export function aspectOf(ratio: Ratio): number {
  return FRAME[ratio].width / FRAME[ratio].height;
}

export function wholeOf({ width, height }: Size): Box {
  return { x: 0, y: 0, width, height };
}

export function inset(box: Box, by: number): Box {
  return { x: box.x + by, y: box.y + by, width: box.width - 2 * by, height: box.height - 2 * by };
}

export const NOWHERE: Box = { x: 0, y: 0, width: 0, height: 0 };

export function isEmpty({ width, height }: Box): boolean {
  return !(width > 0 && height > 0);
}

export function boundsOf(points: Point[]): Box {
  if (points.length === 0) return NOWHERE;
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

export function union(boxes: Box[]): Box {
  const drawn = boxes.filter((box) => !isEmpty(box));
  return boundsOf(drawn.flatMap((box) => [box, { x: box.x + box.width, y: box.y + box.height }]));
}

export function intersection(one: Box, other: Box): Box {
  const [x, y] = [Math.max(one.x, other.x), Math.max(one.y, other.y)];
  const width = Math.min(one.x + one.width, other.x + other.width) - x;
  const height = Math.min(one.y + one.height, other.y + other.height) - y;
  return width > 0 && height > 0 ? { x, y, width, height } : NOWHERE;
}

export function contains(outer: Box, inner: Box, slack = 0): boolean {
  const { x, y, width, height } = inset(outer, -slack);
  return inner.x >= x && inner.y >= y && inner.x + inner.width <= x + width && inner.y + inner.height <= y + height;
}

export function scaled({ x, y, width, height }: Box, by: number): Box {
  return { x: x * by, y: y * by, width: width * by, height: height * by };
}

/** The smallest box around this one whose edges are multiples of `step`. */
export function snapped({ x, y, width, height }: Box, step = 1): Box {
  const [left, top] = [Math.floor(x / step) * step, Math.floor(y / step) * step];
  const [right, bottom] = [Math.ceil((x + width) / step) * step, Math.ceil((y + height) / step) * step];
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** The largest box of `shape`'s proportions in the middle of `room`, in whole pixels. */
export function fitInside(shape: Size, room: Box): Box {
  const scale = Math.min(room.width / shape.width, room.height / shape.height);
  const width = Math.max(1, Math.round(shape.width * scale));
  const height = Math.max(1, Math.round(shape.height * scale));
  return {
    x: Math.round(room.x + (room.width - width) / 2),
    y: Math.round(room.y + (room.height - height) / 2),
    width,
    height,
  };
}
