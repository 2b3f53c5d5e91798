import sharp, { type OverlayOptions } from "sharp";
import { css, INK, mix, WHITE } from "../color.ts";
import { aspectOf, type Box, FRAME } from "../frame.ts";
import { fromPixels, layer, type Pixels, toPixels } from "../photos/decode.ts";
import { drawArtwork } from "./artwork.ts";
import { column, marksAt, START, svgFile, svgOf } from "./drawing.ts";
import type { Scene } from "./scene.ts";
import { fontStack } from "./text/fonts.ts";
import { paragraph } from "./text/text.ts";

const CELL_HEIGHT = 560;
const LABEL_HEIGHT = 68;
const GAP = 28;
const WIDEST = 2200;
const BACKGROUND = mix(INK, WHITE, 0.06);

/** A JPEG with one labelled frame of each scene: its first photo, with every caption in place. */
export async function contactSheet(cells: { label: string; scene: Scene }[]): Promise<Buffer> {
  const layers: OverlayOptions[] = [];
  let [x, y, width] = [GAP, GAP, 2 * GAP];
  for (const { label, scene } of cells) {
    const cellWidth = Math.round(CELL_HEIGHT * aspectOf(scene.ratio));
    if (x + cellWidth + GAP > WIDEST) [x, y] = [GAP, y + CELL_HEIGHT + LABEL_HEIGHT + GAP / 2];
    const cell = await toPixels(fromPixels(await drawFrame(scene)).resize(cellWidth, CELL_HEIGHT, { fit: "fill" }));
    layers.push(layer(cell, { x, y }), {
      input: drawLabel(label, { x: 0, y: 0, width: cellWidth, height: LABEL_HEIGHT }),
      left: x,
      top: y + CELL_HEIGHT,
    });
    x += cellWidth + GAP;
    width = Math.max(width, x);
  }
  const height = y + CELL_HEIGHT + LABEL_HEIGHT + GAP / 2;
  return sharp({ create: { width, height, channels: 3, background: css(BACKGROUND) } })
    .composite(layers)
    .jpeg({ quality: 86, chromaSubsampling: "4:4:4" })
    .toBuffer();
}

/** The scene at full size, as it stands when the camera is closest. */
export async function drawFrame(scene: Scene): Promise<Pixels> {
  if (!("photos" in scene.source)) throw new Error("a frame of a clip cannot be drawn without ffmpeg");
  const { ground, stage, stills, marks } = await drawArtwork(scene, scene.source.photos.slice(0, 1));
  const frame = { x: 0, y: 0, ...FRAME[scene.ratio] };
  const blank = sharp({ create: { ...FRAME[scene.ratio], channels: 3, background: css(ground) } });
  return toPixels(
    blank.composite([...stills.map((still) => layer(still, stage)), { input: svgFile(frame, svgOf(marks)) }]),
  );
}

function drawLabel(text: string, box: Box): Buffer {
  const pen = { cue: "title", fonts: fontStack("text"), color: mix(WHITE, INK, 0.2), size: 22, leading: 1.25 } as const;
  const lines = column(paragraph(text, pen, { width: box.width, height: box.height - 10 }), 0, START);
  return svgFile(box, svgOf(marksAt(lines, 0, 10)));
}
