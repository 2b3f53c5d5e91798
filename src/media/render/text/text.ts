import type { Font } from "fontkit";
import { css, type Rgb } from "../../color.ts";
import type { Size } from "../../frame.ts";
import { type Cue, type Drawing, drawing, NOTHING } from "../drawing.ts";
import { drawable } from "./fonts.ts";
import { outline, shape } from "./outline.ts";
import { breakWord, type Measure, wordsOf, wrap, wrapEvenly } from "./wrap.ts";

export interface Pen {
  cue: Cue;
  fonts: Font[];
  color: Rgb;
  /** Pixels to the em, where the text has room. */
  size: number;
  /** Line height, in ems. */
  leading: number;
  struck?: boolean;
}

/** Below this a phone shows no letters, so what does not fit gives way to an ellipsis. */
const SMALLEST = 22;
/** A long word first shrinks the text to this share of its size and to these pixels, and only then is broken. */
const BREAK_BELOW = { share: 0.62, pixels: 44 };
/** More than fits any caption at the smallest size. It bounds the work. */
const MOST_CHARACTERS = 1200;
const CAP_HEIGHT = 0.72;

/** One line that is never broken or cut: it shrinks to `width`. */
export function line(text: string | undefined, pen: Pen, width: number): Drawing {
  const run = shape(drawable(text ?? "").slice(0, MOST_CHARACTERS), pen.fonts);
  if (run.width === 0) return NOTHING;
  const size = Math.min(pen.size, width / run.width);
  const box = { width: run.width * size, height: size * pen.leading };
  const strike = pen.struck
    ? `<rect y="${box.height / 2 - size * 0.02}" width="${box.width}" height="${size * 0.06}"/>`
    : "";
  const glyphs = outline(run, size, (box.height + size * CAP_HEIGHT) / 2);
  return drawing(pen.cue, box, `<g fill="${css(pen.color)}">${glyphs}${strike}</g>`);
}

/** The text's lines at the largest size that fits `room`. */
export function paragraph(text: string | undefined, pen: Pen, room: Size): Drawing[] {
  const words = wordsOf(drawable(text ?? "").slice(0, MOST_CHARACTERS));
  const { size, lines } = fit(words, pen, room, measurer(pen.fonts));
  return lines.map((each) => line(each.join(""), { ...pen, size }, room.width));
}

function fit(words: string[], pen: Pen, room: Size, measure: Measure): { size: number; lines: string[][] } {
  for (let size = pen.size; ; size = Math.max(SMALLEST, size * 0.96)) {
    const width = room.width / size;
    const mostLines = Math.max(1, Math.floor(room.height / (size * pen.leading)));
    const mayBreak = size <= Math.max(SMALLEST, Math.min(BREAK_BELOW.pixels, pen.size * BREAK_BELOW.share));
    if (!mayBreak && words.some((word) => measure(word.trimEnd()) > width)) continue;
    const pieces = words.flatMap((word) => breakWord(word, width, measure));
    const lines = wrapEvenly(pieces, width, measure);
    if (lines.length <= mostLines) return { size, lines };
    if (size <= SMALLEST) {
      const kept = wrap(pieces, width, measure).slice(0, mostLines);
      kept.at(-1)?.push("…");
      return { size, lines: kept };
    }
  }
}

function measurer(fonts: Font[]): Measure {
  const widths = new Map<string, number>();
  return (text) => {
    // Nothing may follow the hyphen of a broken word.
    if (text.endsWith("\n")) return Number.POSITIVE_INFINITY;
    const width = widths.get(text) ?? shape(text, fonts).width;
    widths.set(text, width);
    return width;
  };
}
