import type { Ratio } from "../../plan/wanted.ts";
import { INK, mix, WHITE } from "../color.ts";
import { FRAME, type Size } from "../frame.ts";
import { readPhoto } from "../photos/photo.ts";
import { onGrid, type Staging } from "./artwork.ts";
import { type Mark, marksAt, onPlate } from "./drawing.ts";
import { drawStill } from "./still.ts";
import { fontStack } from "./text/fonts.ts";
import { line } from "./text/text.ts";

/** As shares of the frame: where the product stands and where the label is centred, both clear of any captions. */
const PLACES: Record<Ratio, { top: number; bottom: number; label: [x: number, y: number] }> = {
  "9:16": { top: 0.35, bottom: 0.83, label: [0.5, 0.87] },
  "1:1": { top: 0.22, bottom: 0.74, label: [0.87, 0.5] },
  "4:5": { top: 0.2, bottom: 0.77, label: [0.87, 0.7] },
  "16:9": { top: 0.2, bottom: 0.76, label: [0.88, 0.5] },
};

export async function drawRehearsal(
  bytes: Buffer,
  ratio: Ratio,
): Promise<{ size: Size; staging: Staging; marks: Mark[] }> {
  // Half size, rounded up to what the encoder and the camera take.
  const size = { width: 4 * Math.ceil(FRAME[ratio].width / 8), height: 2 * Math.ceil(FRAME[ratio].height / 4) };
  const { top, bottom, label } = PLACES[ratio];
  const photo = await readPhoto(bytes, 900);
  const ground = photo.kind === "plain" ? photo.edge : mix(photo.tone, WHITE, 0.7);
  const stage = onGrid({
    x: size.width * 0.06,
    y: size.height * top,
    width: size.width * 0.88,
    height: size.height * (bottom - top),
  });
  const pen = { cue: "logo", fonts: fontStack("strong"), color: WHITE, size: 16, leading: 1.2 } as const;
  const tag = onPlate(line("REHEARSAL", pen, size.width), { fill: INK, outline: WHITE, radius: 8, padding: [12, 8] });
  return {
    size,
    staging: { ground, stage, stills: [await drawStill(photo, ground, stage)] },
    marks: marksAt(tag, size.width * label[0] - tag.width / 2, size.height * label[1] - tag.height / 2),
  };
}
