import type { Font } from "fontkit";
import type { Captions } from "../../../plan/wanted.ts";
import type { Size } from "../../frame.ts";
import {
  type Align,
  CENTER,
  type Cue,
  column,
  type Drawing,
  END,
  marksAt,
  onPlate,
  type Plate,
  row,
  START,
} from "../drawing.ts";
import type { TextLook, Theme } from "../styles.ts";
import { covers, fontStack } from "./fonts.ts";
import { line, type Pen, paragraph } from "./text.ts";

/** The texts of a video, and how to write them. */
export interface Lettering {
  captions: Captions;
  locale: string;
  rightToLeft: boolean;
  theme: Theme;
  brandFont?: Font;
}

const GAP = 22;
/** A row of price and button may shrink to this before the button moves to a row of its own. */
const ROW_SCALES = [1, 0.92, 0.84];

export function alignOf({ theme, rightToLeft }: Lettering): Align {
  return theme.centered ? CENTER : rightToLeft ? END : START;
}

function inReadingOrder({ rightToLeft }: Lettering, parts: Drawing[]): Drawing[] {
  return rightToLeft ? parts.toReversed() : parts;
}

/** A card spans its room, however little is on it. */
function isCard({ theme }: Lettering): boolean {
  return theme.panel !== undefined && !theme.centered;
}

function within(room: Size, plate: Plate | undefined): Size {
  const [across, down] = plate?.padding ?? [0, 0];
  return { width: room.width - 2 * across, height: room.height - 2 * down };
}

function penFor({ brandFont }: Lettering, cue: Cue, look: TextLook, scale: number): Pen {
  return { ...look, cue, size: look.size * scale, fonts: fontStack(look.weight, brandFont) };
}

/** Wrapped text on its plate. */
function block(lettering: Lettering, cue: "headline" | "title" | "cta", room: Size, scale: number): Drawing {
  const look = lettering.theme[cue];
  const pen = penFor(lettering, cue, look, scale);
  const text = lettering.captions[cue] ?? "";
  // The micro sign would become a Greek capital that reads as M, a thousand times the dose.
  const capitals = text.replace(/[^µ]+/g, (part) => part.toLocaleUpperCase(lettering.locale));
  const useCapitals =
    look.capitals && [...capitals].every((each) => text.includes(each) || pen.fonts.some((font) => covers(font, each)));
  const lines = paragraph(useCapitals ? capitals : text, pen, within(room, look.plate));
  return onPlate(column(lines, 0, cue === "cta" ? CENTER : alignOf(lettering)), look.plate);
}

export function drawHeadline(lettering: Lettering, room: Size, scale: number): Drawing {
  return block(lettering, "headline", room, scale);
}

function drawPrices(lettering: Lettering, width: number, scale: number): Drawing {
  const { captions, theme } = lettering;
  const amount = (text: string | undefined, look: TextLook, room: number, struck: boolean) => {
    const pen = { ...penFor(lettering, "price", look, scale), struck };
    return onPlate(line(text, pen, within({ width: room, height: 0 }, look.plate).width), look.plate);
  };
  const price = amount(captions.price, theme.price, captions.former_price ? width * 0.6 : width, false);
  const former = amount(captions.former_price, theme.formerPrice, width - price.width - GAP, true);
  return row(inReadingOrder(lettering, [price, former]), GAP);
}

/** Prices and call to action, side by side where they fit. */
function drawOffer(lettering: Lettering, width: number, scale: number): Drawing {
  const parts = (shrink: number) => [
    drawPrices(lettering, width, scale * shrink),
    block(lettering, "cta", { width, height: 124 * scale }, scale * shrink),
  ];
  for (const shrink of ROW_SCALES) {
    const both = inReadingOrder(lettering, parts(shrink));
    const spare = width - row(both, 0).width;
    if (spare >= GAP * 1.4) return row(both, isCard(lettering) ? spare : GAP * 1.4);
  }
  return column(parts(0.92), GAP * 0.8, alignOf(lettering));
}

/** Title, prices and call to action. `room.height` is the title's alone. */
export function drawDetails(lettering: Lettering, room: Size, scale: number): Drawing {
  const { panel } = lettering.theme;
  const { width } = within(room, panel);
  const title = block(lettering, "title", { width, height: room.height }, scale);
  const details = column([title, drawOffer(lettering, width, scale)], GAP * 0.8 * scale, alignOf(lettering));
  if (!isCard(lettering)) return onPlate(details, panel);
  return onPlate(
    { ...details, width, marks: marksAt(details, (width - details.width) * alignOf(lettering), 0) },
    panel,
  );
}
