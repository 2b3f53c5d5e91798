import { readFileSync } from "node:fs";
import { type FontDetails, type MeasuredNode, type Node, Renderer } from "@takumi-rs/core";
import type { Declarations } from "@takumi-rs/helpers";
import { messageOf, Refusal } from "../../base/errors.ts";
import { memoize } from "../../base/memoize.ts";
import type { Size } from "../frame.ts";
import { type BundledFont, DISPLAY_FONTS, FALLBACK_FONTS } from "../text/fonts.ts";

/** Holds the decoded photos of two scenes. */
const IMAGE_CACHE_BYTES = 32 * 1024 * 1024;

export interface View extends Size {
  css: string[];
  /** One that `isSized` has its size in its style, so a layout needs no file for it. */
  images?: { src: string; data: Buffer; isSized?: true; cache?: "none" }[];
  timeMs?: number;
  lang?: string;
}

/** Takumi, with one brand's and one style's fonts. It opens no file and no address. */
export interface Engine {
  families: string[];
  /** The custom properties that name fonts. Each starts with the brand's. */
  fontVariables: Record<string, string>;
  measure(node: Node, view: View): Promise<MeasuredNode>;
  /** RGBA, not premultiplied. */
  draw(node: Node, view: View): Promise<Buffer>;
  matches(mediaQuery: string, frame: Size): Promise<boolean>;
  parses(selector: string): Promise<boolean>;
  /** Takumi's error for a declaration. It gives none for a property that it does not know. */
  refusalOf(property: string, value: string): Promise<string | undefined>;
  /** The height of a line with this letter, as a multiple of the font's size. */
  lineHeightOf(letter: string): Promise<number>;
}

export function parseUnicodeRange(ranges: string): [number, number][] {
  return ranges.split(",").map((range) => {
    const [first = "", last = first] = range.trim().slice(2).split("-");
    return [Number.parseInt(first.replaceAll("?", "0"), 16), Number.parseInt(last.replaceAll("?", "f"), 16)];
  });
}

export async function createEngine(brandFonts: Buffer[], styleFonts: FontDetails[]): Promise<Engine> {
  const renderer = new Renderer({ cacheMaxBytes: IMAGE_CACHE_BYTES });
  async function register(fonts: FontDetails[]): Promise<string[]> {
    const names = new Set<string>();
    for (const font of fonts) {
      const families = await renderer.registerFont(font).catch(() => []);
      if (families.length === 0) throw new Refusal("A font cannot be read. Use a TTF, OTF, WOFF or WOFF2 file.");
      for (const { name } of families) names.add(name);
    }
    return [...names];
  }
  const brand = await register(brandFonts.map((data) => ({ data })));
  const own = [...brand, ...(await register(styleFonts))];
  // A user's font that has a bundled one's name takes its place, and must not be mixed with it.
  const details = (font: BundledFont): FontDetails => ({
    name: own.includes(font.family) ? `Bundled ${font.family}` : font.family,
    data: readFileSync(font.file),
    generic: font.generic,
    unicodeRange: font.unicodeRange ? parseUnicodeRange(font.unicodeRange) : undefined,
  });
  const fallback = await register(FALLBACK_FONTS.map(details));
  const display = await register(DISPLAY_FONTS.map(details));
  const fontFamilies = [...brand, ...fallback, ...own.slice(brand.length)];
  const stack = (family: string) => [...brand, family].map((name) => JSON.stringify(name)).join(", ");

  const measure: Engine["measure"] = (node, view) => renderer.measure(node, { ...view, fontFamilies });
  const [queries, refusals, heights] = [memoize<boolean>(200), memoize<string | undefined>(5000), memoize<number>(500)];
  return {
    families: [...own, ...fallback, ...display],
    fontVariables: {
      "--font-text": stack("Inter"),
      "--font-display": stack("Montserrat"),
      "--font-serif": stack("Playfair Display"),
    },
    measure,
    draw(node, view) {
      // Each frame is megabytes outside the heap, and V8 would let many of them pile up.
      if (view.width * view.height > 500_000) globalThis.gc?.({ type: "minor" });
      return renderer.render(node, { ...view, fontFamilies, format: "raw" });
    },
    matches: (query, frame) =>
      queries(`${frame.width} ${frame.height} ${query}`, async () => {
        const css = [`div { display: block; height: 0 } @media ${query} { div { height: 1px } }`];
        return (await measure({ type: "container", tagName: "div" }, { ...frame, css })).height === 1;
      }),
    async parses(selector) {
      // One selector that cannot be read drops its whole rule.
      const css = [`div { display: block; height: 0 } ${selector}, #probe { height: 1px }`];
      return (
        (await measure({ type: "container", tagName: "div", id: "probe" }, { width: 9, height: 9, css })).height === 1
      );
    },
    refusalOf: (property, value) =>
      refusals(`${property}:${value}`, () => {
        const style = { [property]: value, ...(property !== "display" && { display: "none" }) } as Declarations;
        return measure({ type: "container", style }, { width: 1, height: 1, css: [] }).then(() => undefined, messageOf);
      }),
    lineHeightOf: (letter) =>
      heights(letter, async () => {
        const style = { display: "block", fontSize: 100, fontFamily: stack("Inter") };
        const { runs } = await measure({ type: "text", text: letter, style }, { width: 1000, height: 1000, css: [] });
        return (runs[0]?.height ?? 120) / 100;
      }),
  };
}
