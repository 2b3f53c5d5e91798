import type { FontDetails } from "@takumi-rs/core";
import type { Template } from "liquidjs";
import { sha256 } from "../../base/hash.ts";
import { memoize } from "../../base/memoize.ts";
import type { BrandColors } from "../../plan/wanted.ts";
import { decode, fromPixels, quickPng, UnusableImage } from "../photos/decode.ts";
import { isSvg } from "../photos/image-format.ts";
import { type Logo, readLogo } from "../photos/logo.ts";
import { lineOf, unquoted, urlsIn } from "../styles/markup.ts";
import { readSource, type StyleSource } from "../styles/source.ts";
import { BadStyle, type Design, fontsOf, type Style } from "../styles/style.ts";
import { parseTemplate } from "../styles/template.ts";
import { type Coverage, coverageOf } from "../text/coverage.ts";
import { isFont } from "../text/fonts.ts";
import { createEngine, type Engine, parseUnicodeRange } from "./engine.ts";

/** A design with the work done that all its videos share. */
export interface PreparedDesign {
  engine: Engine;
  source: StyleSource;
  template: Template[];
  colors: BrandColors;
  coverage: Coverage;
  logo?: Logo;
  /** The style's own, by name. */
  images: Map<string, Buffer>;
}

/** No frame is larger, and Takumi would keep every pixel. */
const LONGEST_IMAGE = 2160;

const engines = memoize<Engine>(2);
const designs = memoize<PreparedDesign>(8);

function fontFaces({ css }: StyleSource, files: Style["files"]): FontDetails[] {
  const faces: FontDetails[] = [];
  for (const { root, firstLine } of css) {
    root.walkAtRules("font-face", (rule) => {
      const descriptors = new Map(
        rule.nodes?.flatMap((node) => (node.type === "decl" ? [[node.prop, node.value]] : [])),
      );
      const data = urlsIn(descriptors.get("src") ?? "")
        .map((name) => files[name])
        .find((file) => file && isFont(file));
      const [name, range] = [unquoted(descriptors.get("font-family") ?? ""), descriptors.get("unicode-range")];
      if (!data || !name) {
        const message = "@font-face needs a font-family, and a TTF, OTF, WOFF or WOFF2 file in src: url(…)";
        throw new BadStyle(message, lineOf(rule, firstLine));
      }
      const weight = Number(descriptors.get("font-weight")?.replace("bold", "700")) || undefined;
      faces.push({
        name,
        data,
        weight,
        style: descriptors.get("font-style"),
        unicodeRange: range ? parseUnicodeRange(range) : undefined,
      });
    });
  }
  return faces;
}

async function drawableImage(name: string, bytes: Buffer, line?: number): Promise<Buffer> {
  try {
    if (isSvg(bytes)) return bytes;
    return await quickPng(fromPixels(await decode(bytes, LONGEST_IMAGE)));
  } catch (error) {
    throw error instanceof UnusableImage ? new BadStyle(`${name} cannot be used: ${error.message}`, line) : error;
  }
}

export function engineFor(brandFonts: Buffer[]): Promise<Engine> {
  return engines(brandFonts.map(sha256).join(), () => createEngine(brandFonts, []));
}

export function prepareDesign({ style, colors, logo, fonts }: Design): Promise<PreparedDesign> {
  const files = Object.entries(style.files);
  const key = JSON.stringify([
    style.html,
    files.map(([, file]) => sha256(file)),
    colors,
    logo && sha256(logo),
    fonts.map(sha256),
  ]);
  return designs(key, async () => {
    const source = readSource(style.html);
    const faces = fontFaces(source, style.files);
    const images = new Map<string, Buffer>();
    for (const [name, bytes] of files.filter(([, file]) => !isFont(file)))
      images.set(name, await drawableImage(name, bytes, source.files.get(name)));
    return {
      engine: await (faces.length > 0 ? engines(key, () => createEngine(fonts, faces)) : engineFor(fonts)),
      source,
      template: parseTemplate(style.html),
      colors,
      coverage: coverageOf(fontsOf({ style, fonts })),
      logo: logo && (await readLogo(logo)),
      images,
    };
  });
}
