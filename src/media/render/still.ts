import sharp, { type OverlayOptions } from "sharp";
import { BLACK, contrast, css, INK, mix, type Rgb, WHITE } from "../color.ts";
import { type Box, fitInside, inset } from "../frame.ts";
import { fromPixels, layer, type Pixels, toPixels } from "../photos/decode.ts";
import type { Photo } from "../photos/photo.ts";
import { svgFile } from "./drawing.ts";

const RADIUS = 36;

/**
 * The product as large as `stage` allows, on `ground`, which reaches every edge so that the frame can continue it.
 * No part of the subject is ever cut.
 */
export async function drawStill(photo: Photo, ground: Rgb, stage: Box): Promise<Pixels> {
  const whole = { x: 0, y: 0, width: stage.width, height: stage.height };
  const room = inset(whole, 8);
  const { decor, layers } = await { cutout, plain, scene }[photo.kind](photo, ground, room);
  const base = `<rect width="${whole.width}" height="${whole.height}" fill="${css(ground)}"/>${decor}`;
  return toPixels(sharp(svgFile(whole, base)).composite(layers));
}

interface Setting {
  /** SVG under the photo. */
  decor: string;
  layers: OverlayOptions[];
}

function rounded({ x, y, width, height }: Box, fill: Rgb): string {
  return `<rect x="${x}" y="${y}" width="${width}" height="${height}" rx="${Math.min(RADIUS, width / 4, height / 4)}" fill="${css(fill)}"/>`;
}

function disc({ x, y, width, height }: Box, fill: Rgb): string {
  return `<circle cx="${x + width / 2}" cy="${y + height / 2}" r="${Math.min(width, height) / 2}" fill="${css(fill)}"/>`;
}

function lighter(ground: Rgb): Rgb {
  return mix(ground, WHITE, contrast(ground, WHITE) < 1.6 ? 0.7 : 0.2);
}

async function subjectAt({ pixels, subject }: Photo, box: Box): Promise<Pixels> {
  const part = fromPixels(pixels).extract({
    left: subject.x,
    top: subject.y,
    width: subject.width,
    height: subject.height,
  });
  return toPixels(part.resize(box.width, box.height, { fit: "fill" }));
}

/** Stands on a disc that sets it off from the ground, or on a panel if it is too wide for one. */
async function cutout(photo: Photo, ground: Rgb, room: Box): Promise<Setting> {
  const box = fitInside(photo.subject, inset(room, Math.min(room.width, room.height) * 0.08));
  const shades = [
    lighter(ground),
    mix(ground, WHITE, 0.8),
    // A bright colour turns muddy when it is only darkened.
    mix(ground, INK, 0.92),
  ];
  // A product in the ground's own tone has only the disc to stand out by.
  const enough = contrast(ground, photo.tone) < 1.3 ? 3 : 1.5;
  const fill = shades.find((shade) => contrast(shade, photo.tone) >= enough) ?? WHITE;
  const isWide = box.width > Math.max(room.height, box.height * 1.6);
  const decor = isWide ? rounded(room, fill) : disc(room, fill);
  return { decor, layers: [layer(await subjectAt(photo, box), box)] };
}

/** Its own background is continued: over the whole frame where that is the ground, or else over a panel. */
async function plain(photo: Photo, ground: Rgb, room: Box): Promise<Setting> {
  const seamless = css(photo.edge) === css(ground);
  const margin = Math.min(room.width, room.height) * (seamless ? 0.03 : 0.08);
  const box = fitInside(photo.subject, inset(room, margin));
  const subject = await subjectAt(photo, box);
  keyOut(subject, photo.edge);
  return { decor: rounded(room, photo.edge), layers: [layer(subject, box)] };
}

/** A faint shadow or vignette would end in a visible line where the subject's box does, so it fades out there. */
function keyOut({ data, width, height }: Pixels, [red, green, blue]: Rgb): void {
  const feather = 32;
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const depth = Math.min(x, y, width - 1 - x, height - 1 - y);
      if (depth >= feather) continue;
      const at = (y * width + x) * 4;
      const away = (channel: number, level: number) => Math.abs((data[at + channel] as number) - level);
      const difference = Math.max(away(0, red), away(1, green), away(2, blue));
      const kept = Math.max(depth / feather, Math.min(1, (difference - 6) / 6));
      data[at + 3] = (data[at + 3] as number) * kept;
    }
  }
}

/** Any part may be the product, so all of it is shown, as a print with a border. A narrow one lies on a disc. */
async function scene(photo: Photo, ground: Rgb, room: Box): Promise<Setting> {
  const border = 10;
  const box = fitInside(photo.subject, inset(room, border));
  const mount = contrast(ground, WHITE) < 1.04 ? mix(ground, BLACK, 0.15) : WHITE;
  const print = await subjectAt(photo, box);
  roundCorners(print, Math.min(RADIUS - border, box.width / 4, box.height / 4));
  const isNarrow = Math.min(box.width, box.height) < Math.min(room.width, room.height) * 0.72;
  const behind = isNarrow ? disc(room, lighter(ground)) : "";
  return { decor: behind + rounded(inset(box, -border), mount), layers: [layer(print, box)] };
}

function roundCorners({ data, width, height }: Pixels, radius: number): void {
  for (let y = 0; y < radius; y++) {
    for (let x = 0; x < radius; x++) {
      const covered = Math.max(0, Math.min(1, radius + 0.5 - Math.hypot(radius - x - 0.5, radius - y - 0.5)));
      for (const line of [y, height - 1 - y]) {
        for (const at of [(line * width + x) * 4 + 3, ((line + 1) * width - 1 - x) * 4 + 3]) {
          data[at] = (data[at] as number) * covered;
        }
      }
    }
  }
}
