import type { Font, Glyph } from "fontkit";
import { covers } from "./fonts.ts";

/** Glyphs placed on a baseline, in ems. */
export interface Run {
  width: number;
  glyphs: { glyph: Glyph; x: number; y: number; scale: number }[];
}

const RIGHT_TO_LEFT = "\\p{Script=Arabic}\\p{Script=Hebrew}";
const RIGHT_TO_LEFT_LETTER = new RegExp(`(?=\\p{L})[${RIGHT_TO_LEFT}]`, "u");
/** Numbers and left-to-right words, with what stands between them, keep their own order in a right-to-left line. */
const STRONG_LEFT = `(?:[\\p{N}%]|(?![${RIGHT_TO_LEFT}])\\p{L})`;
const LEFT_TO_RIGHT_STRETCH = new RegExp(`(${STRONG_LEFT}(?:[^${RIGHT_TO_LEFT}]*${STRONG_LEFT})?)`, "u");

/** Splits a line where the direction changes, and gives the parts from left to right. */
function directedParts(text: string): { text: string; direction: "ltr" | "rtl" }[] {
  if (!RIGHT_TO_LEFT_LETTER.test(text)) return [{ text, direction: "ltr" }];
  return text
    .split(LEFT_TO_RIGHT_STRETCH)
    .map((part, index) => ({ text: part, direction: index % 2 ? ("ltr" as const) : ("rtl" as const) }))
    .reverse();
}

/** Characters that no font has are left out: `glyphChecker` has reported them, and a box would look broken. */
function byFont(text: string, fonts: Font[]): { font: Font; text: string }[] {
  const parts: { font: Font; text: string }[] = [];
  for (const character of text) {
    const last = parts.at(-1);
    const font = character === "\u200c" ? last?.font : fonts.find((each) => covers(each, character));
    if (last && last.font === font) last.text += character;
    else if (font) parts.push({ font, text: character });
  }
  return parts;
}

export function shape(line: string, fonts: Font[]): Run {
  const run: Run = { width: 0, glyphs: [] };
  for (const { text, direction } of directedParts(line)) {
    const parts = byFont(text, fonts);
    for (const part of direction === "rtl" ? parts.reverse() : parts) {
      const scale = 1 / part.font.unitsPerEm;
      const { glyphs, positions } = part.font.layout(part.text, undefined, undefined, undefined, direction);
      for (const [index, { xOffset, yOffset, xAdvance }] of positions.entries()) {
        run.glyphs.push({ glyph: glyphs[index] as Glyph, x: run.width + xOffset * scale, y: yOffset * scale, scale });
        run.width += xAdvance * scale;
      }
    }
  }
  return run;
}

/** SVG paths of the run at `size` pixels to the em. Outlines need no font where they are drawn. */
export function outline(run: Run, size: number, baseline: number): string {
  return run.glyphs
    .map(({ glyph, x, y, scale }) => {
      const matrix = [scale * size, 0, 0, -scale * size, x * size, baseline - y * size];
      return `<path transform="matrix(${matrix.join(" ")})" d="${glyph.path.toSVG()}"/>`;
    })
    .join("");
}
