import sharp from "sharp";
import { contrast, INK, type Rgb, WHITE } from "../color.ts";
import { fromPixels, quickPng, rethrowAs } from "./decode.ts";
import { isSvg } from "./image-format.ts";
import { readPhoto } from "./photo.ts";

const LONGEST = 1000;

export interface Logo {
  /** Without its margins. */
  file: Buffer;
  /** A colour that it stands out on. */
  background: Rgb;
}

/** Read from memory, an SVG has no folder or address to load anything from. */
function rasterised(svg: Buffer): Promise<Buffer> {
  const image = sharp(svg, { limitInputPixels: false }).resize(LONGEST, LONGEST, { fit: "inside" });
  return quickPng(image).catch(rethrowAs("the SVG is damaged"));
}

export async function readLogo(bytes: Buffer): Promise<Logo> {
  const { pixels, kind, edge, extent, subject, cut, tone } = await readPhoto(
    isSvg(bytes) ? await rasterised(bytes) : bytes,
    LONGEST,
  );
  const { x, y, width, height } = kind === "packshot" && cut.length === 0 ? subject : extent;
  const file = await quickPng(fromPixels(pixels).extract({ left: x, top: y, width, height }));
  return { file, background: kind !== "cutout" ? edge : contrast(tone, WHITE) >= 2 ? WHITE : INK };
}
