import { css, type Rgb } from "../color.ts";
import type { Box, Size } from "../frame.ts";

/** What appears together, in the order it is stacked. */
export const CUES = ["ornament", "logo", "headline", "title", "price", "cta"] as const;
export type Cue = (typeof CUES)[number];

/** SVG shapes with their origin at `x`, `y`. They hold only numbers, never a user's text. */
export interface Mark extends Box {
  cue: Cue;
  svg: string;
}

/** Marks with a size, to be arranged further. */
export interface Drawing extends Size {
  marks: Mark[];
}

export const NOTHING: Drawing = { width: 0, height: 0, marks: [] };

export const START = 0;
export const CENTER = 0.5;
export const END = 1;
export type Align = typeof START | typeof CENTER | typeof END;

export interface Plate {
  fill: Rgb;
  opacity?: number;
  outline?: Rgb;
  radius: number;
  padding: [across: number, down: number];
}

export function drawing(cue: Cue, { width, height }: Size, svg: string): Drawing {
  return { width, height, marks: [{ cue, svg, x: 0, y: 0, width, height }] };
}

export function isDrawn({ marks }: Drawing): boolean {
  return marks.length > 0;
}

export function marksAt({ marks }: Drawing, x: number, y: number): Mark[] {
  return marks.map((mark) => ({ ...mark, x: mark.x + x, y: mark.y + y }));
}

export function column(parts: Drawing[], gap: number, align: Align): Drawing {
  const width = Math.max(0, ...parts.map((part) => part.width));
  const marks: Mark[] = [];
  let y = 0;
  for (const part of parts.filter(isDrawn)) {
    marks.push(...marksAt(part, (width - part.width) * align, y));
    y += part.height + gap;
  }
  return marks.length > 0 ? { width, height: y - gap, marks } : NOTHING;
}

export function row(parts: Drawing[], gap: number): Drawing {
  const height = Math.max(0, ...parts.map((part) => part.height));
  const marks: Mark[] = [];
  let x = 0;
  for (const part of parts.filter(isDrawn)) {
    marks.push(...marksAt(part, x, (height - part.height) / 2));
    x += part.width + gap;
  }
  return marks.length > 0 ? { width: x - gap, height, marks } : NOTHING;
}

/** Puts a rounded plate behind `content`. It appears with the first thing on it. */
export function onPlate(content: Drawing, plate: Plate | undefined): Drawing {
  const cue = CUES.find((each) => content.marks.some((mark) => mark.cue === each));
  if (!plate || !cue) return content;
  const [across, down] = plate.padding;
  const width = content.width + 2 * across;
  const height = content.height + 2 * down;
  const stroke = plate.outline ? `stroke="${css(plate.outline)}" stroke-width="3"` : "";
  const paint = `fill="${css(plate.fill)}" fill-opacity="${plate.opacity ?? 1}" ${stroke}`;
  const radius = Math.min(plate.radius, height / 2 - 1.5);
  const shape = `<rect x="1.5" y="1.5" width="${width - 3}" height="${height - 3}" rx="${radius}" ${paint}/>`;
  return { width, height, marks: [...drawing(cue, { width, height }, shape).marks, ...marksAt(content, across, down)] };
}

/** An SVG file that shows `view`, at `scale` pixels to the unit. */
export function svgFile(view: Box, body: string, scale = 1): Buffer {
  const size = `width="${Math.round(view.width * scale)}" height="${Math.round(view.height * scale)}"`;
  const viewBox = `viewBox="${view.x} ${view.y} ${view.width} ${view.height}"`;
  return Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg" ${size} ${viewBox}>${body}</svg>`);
}

export function svgOf(marks: Mark[]): string {
  return marks.map(({ x, y, svg }) => `<g transform="translate(${x} ${y})">${svg}</g>`).join("");
}
