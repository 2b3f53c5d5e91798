import type { Ratio } from "../plan/wanted.ts";

export interface Size {
  width: number;
  height: number;
}

export interface Box extends Size {
  x: number;
  y: number;
}

export const FPS = 30;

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

export function inset(box: Box, by: number): Box {
  return { x: box.x + by, y: box.y + by, width: box.width - 2 * by, height: box.height - 2 * by };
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
