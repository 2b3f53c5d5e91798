import type { Ratio } from "../plan/wanted.ts";
import { alignOf, drawDetails, drawHeadline, type Lettering } from "./captions.ts";
import { CENTER, column, type Drawing, END, isDrawn, type Mark, marksAt, START } from "./drawing.ts";
import { type Box, FRAME, inset, safeZone } from "./frame.ts";

export interface Layout {
  marks: Mark[];
  /** Free of text, for the product. */
  stage: Box;
  /** The details take the headline's place, instead of joining it. */
  takesTurns?: boolean;
}

interface Brief {
  lettering: Lettering;
  logo: Drawing;
  ratio: Ratio;
  /** Where captions come to rest. */
  area: Box;
}

/** How far captions travel as they come in, towards the nearer edge of the frame. */
export const SLIDE = 28;
/** Room for accents, overhangs and compression ringing beyond a line's box. */
export const BLEED = 10;
const GAP = 26;

/** Arranges the captions in the safe zone, leaving the product as much of the frame as they can. */
export function layOut(lettering: Lettering, logo: Drawing, ratio: Ratio, overFootage: boolean): Layout {
  const brief = { lettering, logo, ratio, area: inset(safeZone(ratio, lettering.rightToLeft), BLEED) };
  if (ratio === "9:16") return overFootage ? inTurns(brief) : above(brief);
  return ratio === "16:9" && !overFootage ? beside(brief) : aboveAndBelow(brief, overFootage);
}

function place({ lettering }: Brief, part: Drawing, area: Box, y: number): Mark[] {
  return marksAt(part, Math.round(area.x + (area.width - part.width) * alignOf(lettering)), Math.round(y));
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
  const headline = drawHeadline(lettering, { width: area.width, height: 216 }, 0.92);
  const details = drawDetails(lettering, { width: area.width, height: 116 }, 1);
  const all = column([logo, headline, details], GAP, alignOf(lettering));
  const top = area.y + all.height + 2 * GAP;
  const height = Math.min(1000, 1760 - top);
  return { marks: place(brief, all, area, area.y), stage: { x: 60, y: top, width: 960, height } };
}

/** 9:16 footage has its product in the middle, so the text shares the strip above it. */
function inTurns(brief: Brief): Layout {
  const { lettering, logo } = brief;
  const area = tallArea(brief);
  const y = area.y + (isDrawn(logo) ? logo.height + GAP * 0.6 : 0);
  const headline = drawHeadline(lettering, { width: area.width, height: 230 }, 0.9);
  const details = drawDetails(lettering, { width: area.width, height: 104 }, 0.9);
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
  const logoOnTop = alignOf(lettering) === CENTER;
  const beside = logoOnTop || !isDrawn(logo) ? 0 : logo.width + GAP;
  const room = { width: Math.min(width, area.width - beside), height: roomy ? 216 : 164 };
  const headline = drawHeadline(lettering, room, scale * 0.92);
  const head = logoOnTop ? column([logo, headline], GAP * 0.6, CENTER) : headline;
  const corner = area.x + (area.width - logo.width) * (lettering.rightToLeft ? START : END);
  const details = drawDetails(lettering, { width: ratio === "16:9" ? 820 : width, height: 116 * scale }, scale);
  const foot = area.y + area.height - details.height;
  const top = area.y + Math.max(head.height, logo.height) + GAP;
  return {
    marks: [
      ...(logoOnTop ? [] : marksAt(logo, Math.round(corner), area.y)),
      ...place(brief, head, area, area.y),
      ...place(brief, details, area, foot),
    ],
    stage: { x: area.x, y: top, width: area.width, height: foot - GAP - top },
  };
}

/** 16:9: a column of text, and the product next to it. */
function beside(brief: Brief): Layout {
  const { lettering, logo, area } = brief;
  const width = 800;
  const text = { ...area, x: lettering.rightToLeft ? area.x + area.width - width : area.x, width };
  const headline = drawHeadline(lettering, { width, height: 340 }, 1.05);
  const details = drawDetails(lettering, { width, height: 170 }, 1.08);
  const all = column([logo, headline, details], GAP * 1.3, alignOf(lettering));
  const taken = isDrawn(all) ? width + 2 * GAP : 0;
  return {
    marks: place(brief, all, text, area.y + (area.height - all.height) / 2),
    stage: { x: lettering.rightToLeft ? 70 : area.x + taken, y: 90, width: area.width + 50 - taken, height: 900 },
  };
}
