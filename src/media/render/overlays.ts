import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import sharp from "sharp";
import { fileUrl } from "../ffmpeg.ts";
import { type Box, FPS } from "../frame.ts";
import { toPixels } from "../photos/decode.ts";
import { CUES, type Cue, type Mark, svgFile, svgOf } from "./drawing.ts";
import { rawInput } from "./encoding.ts";
import { BLEED, type Layout, SLIDE } from "./layout.ts";

/** The marks of one cue as a file of RGBA pixels, and when they show, in frames. */
export interface Overlay extends Box {
  file: string;
  enters: number;
  leaves?: number;
  /** Frames that coming and going take; none for what is there from the start. */
  fade: number;
  /** Pixels from its place at which it starts. */
  slide: number;
}

/** Frames from the start at which each cue comes in. Videos shorter than `FULL_PACE` frames hurry. */
const ENTRANCES: Record<Cue, number> = { ornament: 0, logo: 0, headline: 0, title: 14, price: 24, cta: 38 };
const FADE = 12;
const FULL_PACE = 4 * FPS;
/** How much of the video the headline keeps when the details take its place. */
const HEADLINE_SHARE = 0.36;

function boundsOf(marks: Mark[]): Box {
  const even = (value: number) => 2 * Math.round(value / 2);
  const x = even(Math.min(...marks.map((mark) => mark.x)) - BLEED + 1);
  const y = even(Math.min(...marks.map((mark) => mark.y)) - BLEED + 1);
  const right = even(Math.max(...marks.map((mark) => mark.x + mark.width)) + BLEED - 2);
  const bottom = even(Math.max(...marks.map((mark) => mark.y + mark.height)) + BLEED - 2);
  return { x, y, width: right - x, height: bottom - y };
}

export async function writeOverlays(
  { marks, takesTurns, detailsDrop }: Omit<Layout, "stage">,
  frames: number,
  folder: string,
): Promise<Overlay[]> {
  const pace = Math.min(1, frames / FULL_PACE);
  const turn = takesTurns ? Math.round(frames * HEADLINE_SHARE) : undefined;
  const overlays: Overlay[] = [];
  for (const cue of CUES) {
    const own = marks.filter((mark) => mark.cue === cue);
    if (own.length === 0) continue;
    const box = boundsOf(own);
    const file = join(folder, cue);
    await writeFile(file, (await toPixels(sharp(svgFile(box, svgOf(own))))).data);
    const fade = cue === "ornament" || cue === "logo" ? 0 : Math.ceil(FADE * pace);
    const isDetail = ENTRANCES[cue] > 0;
    const waits = turn !== undefined && isDetail;
    overlays.push({
      ...box,
      file,
      fade,
      enters: Math.ceil(waits ? turn + (ENTRANCES[cue] - ENTRANCES.title) * pace * 0.6 : ENTRANCES[cue] * pace),
      leaves: cue === "headline" ? turn : undefined,
      slide: detailsDrop && isDetail ? -SLIDE : SLIDE,
    });
  }
  return overlays;
}

export function overlayInputs(overlays: Overlay[]): string[] {
  return overlays.flatMap((overlay) => rawInput(overlay, "rgba", fileUrl(overlay.file)));
}

/** Filters that lead from `[picture0]` to `[pictureN]`. The overlays are inputs 1 to N. */
export function overlayFilters(overlays: Overlay[]): string[] {
  return overlays.flatMap(({ x, y, enters, leaves, fade, slide }, index) => {
    const layer = [
      "scale=out_color_matrix=bt709:out_range=tv,format=yuva420p",
      `loop=loop=${leaves ?? fade}:size=1,setpts=N`,
      // The first frame is a feed's thumbnail, so the headline is already on it.
      ...(enters > 0 ? [`fade=in:0:${fade}:alpha=1`] : []),
      ...(leaves ? [`fade=out:${Math.max(0, leaves - Math.ceil(fade / 2))}:${Math.ceil(fade / 2)}:alpha=1`] : []),
      // Left to hold the last frame itself, the overlay filter would copy the whole picture whenever a layer moves.
      ...(leaves ? [] : ["tpad=stop_mode=clone:stop=-1"]),
      `setpts=N+${enters}`,
    ];
    const top = fade > 0 ? `'${y}+round(${slide}*pow(max(0,1-(t*${FPS}-${enters})/${fade}),3))'` : y;
    return [
      `[${index + 1}:v]${layer.join(",")}[layer${index}]`,
      `[picture${index}][layer${index}]overlay=x=${x}:y=${top}:eof_action=pass[picture${index + 1}]`,
    ];
  });
}
