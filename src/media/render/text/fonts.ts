import { readFileSync } from "node:fs";
import type { Font } from "fontkit";
import { messageOf, Refusal } from "../../../base/errors.ts";
import { lazily } from "../../../base/lazy.ts";

const FILES = {
  display: "Montserrat_800ExtraBold.ttf",
  strong: "Inter_700Bold.ttf",
  text: "Inter_500Medium.ttf",
};

export type Weight = keyof typeof FILES;

const fontkit = lazily<typeof import("fontkit")>("fontkit");
const loaded = new Map<Weight, Font>();

function bundled(weight: Weight): Font {
  const font = loaded.get(weight) ?? openFont(readFileSync(new URL(`./fonts/${FILES[weight]}`, import.meta.url)));
  loaded.set(weight, font);
  return font;
}

export function openFont(bytes: Buffer): Font {
  try {
    const opened = fontkit().create(bytes);
    const font = "fonts" in opened ? opened.fonts[0] : opened;
    // Tables are parsed on first use, so a damaged file shows only when something is drawn.
    const sample = String.fromCodePoint(...(font?.characterSet ?? []).filter((code) => code > 32).slice(0, 200));
    if (!font?.layout(sample).glyphs.some((glyph) => glyph.path.commands.length > 0)) {
      throw new Error("it has no outlines");
    }
    return font;
  } catch (error) {
    throw new Refusal(`The brand font cannot be read (${messageOf(error)}). Use a TTF, OTF, WOFF or WOFF2 file.`);
  }
}

/** The fonts to try for each character, in order. Inter comes last because it covers the most. */
export function fontStack(weight: Weight, brand?: Font): Font[] {
  return [...(brand ? [brand] : []), bundled(weight), ...(weight === "display" ? [bundled("strong")] : [])];
}

/** Text as it is drawn: composed, without invisible characters, and with one kind each of space and no-break space. */
export function drawable(text: string): string {
  return text
    .normalize("NFC")
    .replace(/[\u00a0\u2007\u202f]/g, "\u00a0")
    .replace(/(?!\u200c)\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/(?:[^\S\u00a0]|\p{Cc})+/gu, " ")
    .trim();
}

export function covers(font: Font, text: string): boolean {
  return [...text].every((character) => font.hasGlyphForCodePoint(character.codePointAt(0) as number));
}

/** Gives a function that lists the characters of a text that no font in use has, each once. */
export function glyphChecker(brandFont?: Buffer): (text: string) => string[] {
  const fonts = fontStack("text", brandFont && openFont(brandFont));
  const known = new Map<string, boolean>([["\u200c", true]]);
  const isCovered = (character: string) => {
    const covered = known.get(character) ?? fonts.some((font) => covers(font, character));
    known.set(character, covered);
    return covered;
  };
  return (text) => (/^[ -~]*$/.test(text) ? [] : [...new Set(drawable(text))].filter((each) => !isCovered(each)));
}
