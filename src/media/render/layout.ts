import type { Ratio } from "../../plan/wanted.ts";
import { type Box, FRAME, inset, type Size, safeZone } from "../frame.ts";
import { CENTER, column, type Drawing, END, isDrawn, type Mark, marksAt, START } from "./drawing.ts";
import { alignOf, drawDetails, drawHeadline, type Lettering } from "./text/captions.ts";

export interface Layout {
  marks: Mark[];
  /** Free of text, for the product. */
  stage: Box;
  /** The details take the headline's place, instead of joining it. */
  takesTurns?: boolean;
  /** The details stand at the foot of the safe zone, so they come in from above. */
  detailsDrop?: boolean;
}

interface Brief {
  lettering: Lettering;
  logo: Drawing;
  ratio: Ratio;
  /** Where captions come to rest. */
  area: Box;
  /** Scales the type and the room it may take. */
  squeeze: number;
}

/** How far captions travel as they come in. */
export const SLIDE = 28;
/** Room for accents, overhangs and compression ringing beyond a line's box. */
export const BLEED = 10;
const GAP = 26;
/** Long captions are set smaller, step by step, until they leave the product this share of the frame's height. */
const SMALLEST_STAGE: Record<Ratio, number> = { "9:16": 0.41, "1:1": 0.46, "4:5": 0.46, "16:9": 0.42 };
const SQUEEZES = [0.9, 0.8, 0.7, 0.6, 0.5];

/** Arranges the captions in the safe zone, leaving the product as much of the frame as they can. */
export function layOut(lettering: Lettering, logo: Drawing, ratio: Ratio, overFootage: boolean): Layout {
  const area = inset(safeZone(ratio, lettering.rightToLeft), BLEED);
  const arrange = (squeeze: number) => {
    const brief = { lettering, logo, ratio, area, squeeze };
    if (ratio === "9:16") return overFootage ? inTurns(brief) : above(brief);
    return ratio === "16:9" && !overFootage ? beside(brief) : aboveAndBelow(brief, overFootage);
  };
  const fits = ({ stage, marks, detailsDrop }: Layout) =>
    stage.height >= FRAME[ratio].height * SMALLEST_STAGE[ratio] &&
    (detailsDrop || marks.every((mark) => mark.y + mark.height + SLIDE <= area.y + area.height));
  return SQUEEZES.reduce((layout, squeeze) => (fits(layout) ? layout : arrange(squeeze)), arrange(1));
}

function headlineIn({ lettering, squeeze }: Brief, { width, height }: Size, scale: number): Drawing {
  return drawHeadline(lettering, { width, height: height * squeeze }, scale * squeeze);
}

function detailsIn({ lettering, squeeze }: Brief, { width, height }: Size, scale: number): Drawing {
  // The small type gives way half as fast as the headline.
  const share = (1 + squeeze) / 2;
  return drawDetails(lettering, { width, height: height * share }, scale * share);
}

function place({ lettering }: Brief, part: Drawing, area: Box, y: number, align = alignOf(lettering)): Mark[] {
  return marksAt(part, Math.round(area.x + (area.width - part.width) * align), Math.round(y));
}

/** The safe zone of 9:16 is off centre. Centred text takes the part of it that is not. */
function tallArea({ lettering, area, ratio }: Brief): Box {
  if (!lettering.theme.centered) return area;
  const x = Math.max(area.x, FRAME[ratio].width - area.x - area.width);
  return { ...area, x, width: FRAME[ratio].width - 2 * x };
}

/** 9:16: the safe zone ends too high for text under the product, so all of it goes on top. */
function above(brief: Brief): Layout {
  const { lettering, logo } = brief;
  const area = tallArea(brief);
  const headline = headlineIn(brief, { width: area.width, height: 240 }, 1);
  const details = detailsIn(brief, { width: area.width, height: 128 }, 1.06);
  const all = column([logo, headline, details], GAP, alignOf(lettering));
  // With little text, the product rises no higher than the middle of the frame.
  const top = Math.max(480, area.y + all.height + 2 * GAP);
  const height = Math.min(960, 1780 - top);
  return { marks: place(brief, all, area, area.y), stage: { x: 60, y: top, width: 960, height } };
}

/** 9:16 footage has its product in the middle, so the text shares the strip above it. */
function inTurns(brief: Brief): Layout {
  const { logo } = brief;
  const area = tallArea(brief);
  const y = area.y + (isDrawn(logo) ? logo.height + GAP * 0.6 : 0);
  const headline = headlineIn(brief, { width: area.width, height: 250 }, 1);
  const details = detailsIn(brief, { width: area.width, height: 128 }, 1);
  const top = y + Math.max(headline.height, details.height) + GAP;
  return {
    marks: [...place(brief, logo, area, area.y), ...place(brief, headline, area, y), ...place(brief, details, area, y)],
    stage: { x: 60, y: top, width: 960, height: 1760 - top },
    takesTurns: isDrawn(headline) && isDrawn(details),
  };
}

function aboveAndBelow(brief: Brief, overFootage: boolean): Layout {
  const { lettering, logo, area, ratio } = brief;
  const roomy = ratio === "4:5" && !overFootage;
  const scale = roomy ? 0.95 : 0.82;
  const width = Math.min(area.width, 1100);
  const logoOnTop = lettering.theme.centered && ratio !== "16:9";
  // Wide footage has room beside its product, so there even centred text keeps to the side.
  const align = ratio === "16:9" ? (lettering.rightToLeft ? END : START) : alignOf(lettering);
  const logoWidth = logoOnTop || !isDrawn(logo) ? 0 : logo.width + 1.6 * GAP;
  const room = { width: Math.min(width, area.width - logoWidth), height: roomy ? 216 : 164 };
  const headline = headlineIn(brief, room, scale * 0.92);
  const head = logoOnTop ? column([logo, headline], GAP * 0.6, CENTER) : headline;
  const corner = area.x + (area.width - logo.width) * (lettering.rightToLeft ? START : END);
  const details = detailsIn(brief, { width: ratio === "16:9" ? 760 : width, height: 116 * scale }, scale);
  const foot = area.y + area.height - details.height;
  const top = area.y + Math.max(head.height, logo.height) + GAP;
  return {
    marks: [
      ...(logoOnTop ? [] : marksAt(logo, Math.round(corner), area.y)),
      ...place(brief, head, area, area.y, align),
      ...place(brief, details, area, foot, align),
    ],
    stage: { x: area.x, y: top, width: area.width, height: foot - GAP - top },
    detailsDrop: true,
  };
}

/** 16:9: a column of text, and the product next to it. */
function beside(brief: Brief): Layout {
  const { lettering, logo, area } = brief;
  const width = 800;
  const text = { ...area, x: lettering.rightToLeft ? area.x + area.width - width : area.x, width };
  const headline = headlineIn(brief, { width, height: 340 }, 1.05);
  const details = detailsIn(brief, { width, height: 170 }, 1.08);
  const all = column([logo, headline, details], GAP * 1.3, alignOf(lettering));
  const taken = isDrawn(all) ? width + 2 * GAP : 0;
  return {
    marks: place(brief, all, text, area.y + (area.height - all.height) / 2),
    stage: { x: lettering.rightToLeft ? 70 : area.x + taken, y: 90, width: area.width + 50 - taken, height: 900 },
  };
}
