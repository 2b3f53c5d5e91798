import { readFile } from "node:fs/promises";
import { parseColor, type Rgb } from "../color.ts";
import { type Box, FRAME } from "../frame.ts";
import type { Pixels } from "../photos/decode.ts";
import { readPhoto } from "../photos/photo.ts";
import { NOTHING } from "./drawing.ts";
import { type Layout, layOut } from "./layout.ts";
import { drawLogo } from "./logo.ts";
import { drawOrnament } from "./ornament.ts";
import type { Scene } from "./scene.ts";
import { drawStill } from "./still.ts";
import { DEFAULT_BRAND_COLOR, STYLE_SHEETS } from "./styles.ts";
import { openFont } from "./text/fonts.ts";

/** A still for each photo, all the size of `stage`, in a frame of one colour. */
export interface Staging {
  ground: Rgb;
  stage: Box;
  stills: Pixels[];
}

const RIGHT_TO_LEFT_LOCALE = /^(ar|ckb|dv|fa|he|ps|sd|ug|ur|yi)\b/i;
/** Leaves a subject that takes half of its photo at about the size it is shown. */
const PHOTO_PIXELS = 1800;

function brandColor({ color }: Scene): Rgb {
  return color ? parseColor(color) : DEFAULT_BRAND_COLOR;
}

/** Lays the captions out over `ground`, or over footage without one. */
export async function drawCaptions(scene: Scene, ground?: Rgb): Promise<Layout> {
  const lettering = {
    captions: scene.captions,
    locale: scene.locale,
    rightToLeft: RIGHT_TO_LEFT_LOCALE.test(scene.locale),
    theme: STYLE_SHEETS[scene.style].theme(brandColor(scene), ground),
    brandFont: scene.fontFile ? openFont(await readFile(scene.fontFile)) : undefined,
  };
  const logo = scene.logo ? await drawLogo(scene.logo, ground) : NOTHING;
  return layOut(lettering, logo, scene.ratio, !ground);
}

/** Everything that is drawn for a video made from photos. */
export async function drawArtwork(scene: Scene, files: Buffer[]): Promise<Staging & Layout> {
  const photos = await Promise.all(files.map((bytes) => readPhoto(bytes, PHOTO_PIXELS)));
  if (!photos[0]) throw new Error("a video without a clip needs a photo");
  const ground = STYLE_SHEETS[scene.style].ground(brandColor(scene), photos[0]);
  const layout = await drawCaptions(scene, ground);
  const stage = onGrid(layout.stage);
  const stills = await Promise.all(photos.map((photo) => drawStill(photo, ground, stage)));
  const ornament = drawOrnament(STYLE_SHEETS[scene.style].rings, ground, FRAME[scene.ratio], stage);
  return { ...layout, ground, stage, stills, marks: [...ornament, ...layout.marks] };
}

/** The camera moves four samples at a time, and a colour sample spans two pixels. */
export function onGrid({ x, y, width, height }: Box): Box {
  const down = (value: number, step: number) => Math.floor(value / step) * step;
  return { x: down(x + (width % 8) / 2, 2), y: down(y + 1, 2), width: down(width, 8), height: down(height, 2) };
}
