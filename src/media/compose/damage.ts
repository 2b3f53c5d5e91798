import { type Box, boundsOf, inset, intersection, union, wholeOf } from "../frame.ts";
import type { Stylesheet } from "../layout/stylesheet.ts";
import { cornersOf, type Part, runsOf } from "../layout/survey.ts";

/* Which part of a sheet differs between two frames. Drawing costs by the pixel, and most of a frame stands still. */

/** An animation of these shows in a survey. Any other, such as of a colour, may change any pixel. */
const SURVEYED =
  /^(transform(-origin)?|translate|rotate|scale|opacity|animation-timing-function|left|top|right|bottom|width|height)$/;
const SPILLS = /^(box-shadow|text-shadow|filter|outline.*|-webkit-text-stroke.*)$/;
/** Each draws outside its box by an amount that its CSS does not give, or may draw within a box that a survey calls hidden. */
const UNBOUNDED =
  /^(backdrop-filter|-webkit-backdrop-filter|-webkit-box-reflect|border-image.*|list-style.*|visibility)$/;
/** A blur reaches three times its radius at most. */
const BLUR_REACH = 3;
const ANTIALIASING = 2;

/** How far from its box an element may draw. Infinite where changes cannot be followed, and all is drawn anew. */
export function reachOf({ declarations, animated, animatesPercentages }: Stylesheet): number {
  // Takumi may take those percentages of the viewport, so that must be the whole frame.
  if (animatesPercentages || [...animated].some((property) => !SURVEYED.test(property)))
    return Number.POSITIVE_INFINITY;
  const reaches = declarations.map(({ prop, value }) => {
    if (value === "none") return 0;
    if (UNBOUNDED.test(prop)) return Number.POSITIVE_INFINITY;
    if (!SPILLS.test(prop)) return 0;
    const lengths = [...value.matchAll(/(?<![#\w.])([\d.]+)([a-z]+)/g)].filter(([, , unit]) => unit !== "deg");
    const hidesLengths = /url\(|calc\(/.test(value) || (value.includes("var(") && lengths.length === 0);
    if (hidesLengths || lengths.some(([, , unit]) => unit !== "px")) return Number.POSITIVE_INFINITY;
    return BLUR_REACH * lengths.reduce((sum, [, amount]) => sum + Number(amount), 0);
  });
  return Math.max(0, ...reaches);
}

function inkOf(part: Part, reach: number): Box {
  // A letter's tail or accent may leave its run.
  const boxes = [wholeOf(part.measured), ...runsOf(part).map((run) => inset(run, -run.height / 3))];
  const ink = boundsOf(boxes.flatMap((box) => cornersOf(part, inset(box, -reach))));
  return intersection(inset(ink, -ANTIALIASING), inset(part.clip, -reach - ANTIALIASING));
}

function runsState({ measured }: Part): string {
  return measured.runs.map(({ x, y }) => [x, y]).join();
}

function stateOf(part: Part): string {
  const { transform, width, height } = part.measured;
  return `${transform} ${width} ${height} ${part.opacity} ${part.inlineOpacity} ${runsState(part)}`;
}

/** The box around all that these parts draw. */
export function inkAround(parts: Part[], reach: number): Box {
  return union(parts.filter(({ opacity }) => opacity > 0).map((part) => inkOf(part, reach)));
}

export function damageBetween(before: Part[], after: Part[], reach: number): Box {
  const changed = after.flatMap((part, index) => {
    const earlier = before[index];
    return !earlier ? [part] : stateOf(earlier) === stateOf(part) ? [] : [earlier, part];
  });
  return inkAround([...changed, ...before.slice(after.length)], reach);
}

/** Pixels. Between two frames this close, a blend of them cannot be told from the frame itself. */
export const SLOW = { pixels: 2.5, opacity: 0.6 };

/** How far a part's visible pixels have moved at most. */
function distanceBetween(before: Part, after: Part): number {
  const [from, to] = [cornersOf(before), cornersOf(after)];
  const shifts = boundsOf(to.map(({ x, y }, at) => ({ x: x - (from[at]?.x ?? 0), y: y - (from[at]?.y ?? 0) })));
  // A box may reach far out of sight, and there its corners move more than anything that is seen.
  const [seen, whole] = [inkOf(after, 0), boundsOf(to)];
  const share = Math.min(1, Math.hypot(seen.width, seen.height) / (Math.hypot(whole.width, whole.height) || 1));
  const common = Math.hypot(shifts.x + shifts.width / 2, shifts.y + shifts.height / 2);
  return common + (share * Math.hypot(shifts.width, shifts.height)) / 2;
}

/** The box around all that changes too much between two frames for those between to be blends of them. */
export function quickInk(before: Part[], after: Part[], reach: number): Box {
  if (before.length !== after.length) return inkAround([...before, ...after], reach);
  const boxes = after.flatMap((part, index) => {
    const earlier = before[index] as Part;
    if (earlier.opacity === 0 && part.opacity === 0) return [];
    const [moved, faded] = [distanceBetween(earlier, part), Math.abs(part.opacity - earlier.opacity)];
    const isSameText =
      faded > 0 || (runsState(earlier) === runsState(part) && earlier.inlineOpacity === part.inlineOpacity);
    if (moved <= SLOW.pixels && faded <= SLOW.opacity && isSameText) return [];
    // On its way it may swing out, or overshoot.
    return [earlier, part].map((end) => inkOf(end, reach + moved / 2));
  });
  return union(boxes);
}
