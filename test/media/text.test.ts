import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Refusal } from "../../src/base/errors.ts";
import { contrast, inkOn, legibleOn } from "../../src/media/color.ts";
import { drawCaptions } from "../../src/media/render/artwork.ts";
import { svgOf } from "../../src/media/render/drawing.ts";
import { fontStack, glyphChecker } from "../../src/media/render/text/fonts.ts";
import { shape } from "../../src/media/render/text/outline.ts";
import { breakWord, wordsOf, wrapEvenly } from "../../src/media/render/text/wrap.ts";
import { sceneWith } from "./support.ts";

const length = (text) => text.length;
const drawn = async (changes) => svgOf((await drawCaptions(sceneWith(changes), [255, 255, 255])).marks);
const MONTSERRAT = new URL("../../src/media/render/text/fonts/Montserrat_800ExtraBold.ttf", import.meta.url);

describe("glyphChecker", () => {
  test("covers Latin, Turkish, Cyrillic, Greek and what price formats use", () => {
    expect(glyphChecker()("Größe İığş Жёлтый Ελλάδα ₺ ₽ € ₴ 1\u202f299\u00a0€\n\u200f\u00ad")).toEqual([]);
  });

  test("lists each missing character once", () => {
    expect(glyphChecker(readFileSync(MONTSERRAT))("茶 tea 茶 🔥\ufe0f α")).toEqual(["茶", "🔥"]);
  });

  test("refuses a font that cannot be read", () => {
    expect(() => glyphChecker(Buffer.from("<html>"))).toThrow(Refusal);
    expect(() => glyphChecker(readFileSync(MONTSERRAT).subarray(0, 3000))).toThrow(Refusal);
  });
});

describe("wrapping", () => {
  test("keeps a price in one piece", () => {
    expect(wordsOf("nur 1 299,00 € statt $ 5")).toEqual(["nur ", "1\u00a0299,00\u00a0€ ", "statt ", "$\u00a05"]);
  });

  test("evens out lines", () => {
    const lines = wrapEvenly(wordsOf("one two six ten red"), 16, length);
    expect(lines.map((line) => line.join("").trim())).toEqual(["one two six", "ten red"]);
  });

  test("breaks a long word between syllables, and not inside a number", () => {
    expect(breakWord("Waschmaschinenunterlage", 16, length)).toEqual(["Waschmaschi-\n", "nenunterlage"]);
    expect(breakWord("XXXXXXXX1.299,00€XXXX", 12, length).join("|")).toContain("1.299,00€");
  });
});

describe("lettering", () => {
  test("capitals follow the locale", async () => {
    const headline = (locale, text) => drawn({ locale, captions: { headline: text } });
    expect(await headline("tr-TR", "indirim")).toBe(await headline("en-US", "İNDİRİM"));
    expect(await headline("en-US", "indirim")).toBe(await headline("en-US", "INDIRIM"));
  });

  test("a character that the first font lacks comes from the next, and none becomes a box", () => {
    const ids = shape("aα茶", fontStack("display")).glyphs.map(({ glyph }) => glyph.id);
    expect(ids).toHaveLength(2);
    expect(ids).not.toContain(0);
  });

  test("the brand font replaces the bundled one", async () => {
    const scene = { style: "minimal", captions: { title: "Mug" } };
    expect(await drawn({ ...scene, fontFile: MONTSERRAT.pathname })).not.toBe(await drawn(scene));
  });

  test("markup in a caption is drawn letter by letter", async () => {
    const title = `</g><script>&x;'%{pts}:[0]`;
    const markup = await drawn({ captions: { title } });
    expect(markup.match(/<path /g)).toHaveLength(title.length);
    expect(markup).not.toMatch(/script|pts/);
  });

  test("a price keeps every character, however long", async () => {
    const price = "1.234.567.890.123.456.789.012.345.678.901.234.567.890,00€";
    expect((await drawn({ captions: { price } })).match(/<path /g)).toHaveLength(price.length);
  });

  test("text reaches WCAG contrast on every colour", () => {
    const levels = [0, 51, 102, 119, 153, 204, 255];
    for (const ground of levels.flatMap((r) => levels.flatMap((g) => levels.map((b) => [r, g, b])))) {
      expect(contrast(ground, inkOn(ground))).toBeGreaterThanOrEqual(4.5);
      expect(contrast(ground, legibleOn(ground, ground))).toBeGreaterThanOrEqual(4.5);
    }
  });
});
