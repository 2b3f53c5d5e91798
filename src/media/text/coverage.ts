import { readFileSync } from "node:fs";
import type { Font } from "fontkit";
import { messageOf, Refusal } from "../../base/errors.ts";
import { lazily } from "../../base/lazy.ts";
import { oncePerKey } from "../../base/memoize.ts";
import { FALLBACK_FONTS } from "./fonts.ts";

const fontkit = lazily<typeof import("fontkit")>("fontkit");

export function openFont(bytes: Buffer): Font {
  try {
    const opened = fontkit().create(bytes);
    const font = "fonts" in opened ? opened.fonts[0] : opened;
    // Tables are parsed on first use, so a damaged file shows only when one is read.
    if (!font?.characterSet.some((code) => code > 32) || !(font.numGlyphs > 1)) throw new Error("it has no letters");
    return font;
  } catch (error) {
    throw new Refusal(`The font cannot be read (${messageOf(error)}). Use a TTF, OTF, WOFF or WOFF2 file.`);
  }
}

const bundled = oncePerKey((file) => openFont(readFileSync(file)));

/** One emoji, with its skin tone and whatever is joined to it, or the frame around a keycap's digit. */
const EMOJI =
  /\p{RI}{1,2}|\ufe0f?\u20e3|[\p{ExtPict}\p{EMod}](?:\ufe0f|\p{EMod}|[\u{e0020}-\u{e007f}]|\u200d\p{ExtPict})*/gu;
const NEEDS_NO_GLYPH = /[\s\p{Cc}\p{Default_Ignorable_Code_Point}]/u;

export interface Coverage {
  /** The characters of a text that no font has, each once. */
  missing(text: string): string[];
  /** The text without the emoji that no font has. */
  withoutMissingEmoji(text: string): string;
}

/** What can be drawn with these fonts and the bundled ones. A font is opened only when a text needs it. */
export function coverageOf(fontFiles: Buffer[]): Coverage {
  let own: Font[] | undefined;
  const has = oncePerKey((character) => {
    const inFont = (font: Font) => font.hasGlyphForCodePoint(character.codePointAt(0) as number);
    if (NEEDS_NO_GLYPH.test(character) || FALLBACK_FONTS.some(({ file }) => inFont(bundled(file)))) return true;
    own ??= fontFiles.map(openFont);
    return own.some(inFont);
  });
  // Inter has all of Latin-1, and the euro.
  const missing = (text: string) =>
    /^[ -~\u00a0-\u00ff€]*$/.test(text) ? [] : [...new Set(text)].filter((c) => !has(c));
  return {
    missing,
    withoutMissingEmoji(text) {
      // A space stays, or the digits on its two sides would become one number.
      const kept = text.replace(EMOJI, (emoji) => (missing(emoji).length > 0 ? " " : emoji));
      return kept === text ? text : kept.replace(/ {2,}/g, " ").trim();
    },
  };
}
