import type { Node } from "@takumi-rs/core";
import { memoize } from "../../base/memoize.ts";
import { contains, wholeOf } from "../frame.ts";
import { drawSheet, type Sheet } from "../layout/sheet.ts";
import { motionless } from "../layout/stylesheet.ts";
import { boxOf, type Part, type Survey, scaleOf, surveyOf } from "../layout/survey.ts";
import { childrenOf, nodesIn } from "../styles/document.ts";
import { reachOf } from "./damage.ts";
import { type Canvas, Motion, type Surface } from "./motion.ts";
import { Plane } from "./plane.ts";
import { keepBitmap, LARGEST_BITMAP } from "./rows.ts";
import { Sprite } from "./sprite.ts";

/* Splits a sheet at its largest moving image: what is painted before it, the image, and what is painted after it. */

/** With any of these, the order of the elements is not that of their painting, or an image takes its ancestors' effects. */
const ENTANGLING = /^(z-index|order|visibility|mix-blend-mode|filter|clip-path|(-webkit-)?mask.*)$/;
const SAMPLES = 5;
/** Of the frame. Takumi is quick enough with a smaller image. */
const SMALLEST_SHARE = 0.1;
/** An image that is zoomed further than this is drawn larger to start with, so that it stays sharp. */
const SOFT_ZOOM = 1.15;

const HOLDER = "data-holds-sprite";

const ancestorsOf = ({ parent }: Part): Part[] => (parent ? [parent, ...ancestorsOf(parent)] : []);

/** Leaves out `html` and `body`, which paint only in the sheet that has nothing else. */
const painting = (parts: Part[]) => (parts.length > 2 ? parts.slice(2) : parts);

function reachIn({ stylesheet }: Sheet, { isComplete }: Survey): number {
  return isComplete || stylesheet.animated.size === 0 ? reachOf(stylesheet) : Number.POSITIVE_INFINITY;
}

/** A plane that is drawn whole each time, which for a few frames costs less than following its parts. */
export function wholePlaneOf(sheet: Sheet, canvas: Canvas): Plane {
  return new Plane(sheet, new Motion(async () => [], canvas, Number.POSITIVE_INFINITY), canvas);
}

export async function planeOf(sheet: Sheet, canvas: Canvas): Promise<Plane> {
  const survey = await surveyOf(sheet);
  const motion = new Motion(async (frame) => painting(await survey.at(frame)), canvas, reachIn(sheet, survey));
  return new Plane(sheet, motion, canvas);
}

/** The place of an image that moves, is not clipped or faded by an ancestor, and has only positioned elements after it. */
function spritePlace(moments: Part[][], { view }: Sheet): number | undefined {
  const [parts = []] = moments;
  const area = ({ measured }: Part) => measured.width * measured.height;
  const images = parts.filter(
    (part) => part.traits.element?.type === "image" && area(part) > SMALLEST_SHARE * view.width * view.height,
  );
  const image = images.sort((a, b) => area(b) - area(a))[0];
  if (!image || moments.some(({ length }) => length !== parts.length)) return undefined;
  const place = parts.indexOf(image);
  const states = moments.map((moment) => moment[place] as Part);
  const frame = wholeOf(view);
  const isFree = (state: Part) =>
    ancestorsOf(state).every((up) => up.opacity > 0.999 && (!up.traits.clips || contains(boxOf(up), frame)));
  const holders = ancestorsOf(image);
  const followers = parts.slice(place + 1).filter(({ parent }) => parent && holders.includes(parent));
  const moves = new Set(states.map(({ measured }) => measured.transform.join())).size > 1;
  return moves && states.every(isFree) && followers.every(({ traits }) => traits.isPositioned) ? place : undefined;
}

type Portion = "before" | "image" | "after";

/** The sheet with only that portion of it visible. The image alone is shown at rest. */
function portionOf(sheet: Sheet, image: Node, portion: Portion): Sheet {
  let passed: Portion = "before";
  const visibility = (of: Portion) => (of === portion ? "visible" : "hidden");
  const visit = (node: Node): Node => {
    const marked = (own: Portion, attribute?: string): Node => ({
      ...node,
      attributes: { ...node.attributes, ...(attribute && { [attribute]: "" }) },
      style: { ...node.style, visibility: visibility(own) },
    });
    if (node !== image && !nodesIn(node).includes(image)) return marked(passed);
    const pose = portion === "image" ? motionless : (copy: Node) => copy;
    if (node !== image)
      return { ...pose(marked("before", HOLDER)), type: "container", children: childrenOf(node).map(visit) };
    passed = "after";
    return pose(marked("image"));
  };
  const css = `[${HOLDER}]::after { visibility: ${visibility("after")} }`;
  // The image is drawn once, so Takumi need not keep it decoded.
  const images = sheet.view.images?.map((file) =>
    image.type === "image" && file.src === image.src && file.isSized ? { ...file, cache: "none" as const } : file,
  );
  const view = { ...sheet.view, images: portion === "image" ? images : images?.filter(({ cache }) => !cache) };
  return { ...sheet, view, root: visit(sheet.root), stylesheet: sheet.stylesheet.followedBy(css) };
}

async function drawSprite(sheet: Sheet, place: number, zoom: number, reach: number) {
  const { width, height, transform } = ((await (await surveyOf(sheet)).at(0))[place] as Part).measured;
  const margin = Math.ceil(reach * zoom) + 2;
  const size = { width: Math.ceil(width * zoom) + 2 * margin, height: Math.ceil(height * zoom) + 2 * margin };
  if (size.width * size.height > LARGEST_BITMAP) return undefined;
  const corner = { x: transform[4] * zoom - margin, y: transform[5] * zoom - margin };
  const bitmap = keepBitmap(await drawSheet(sheet, 0, { ...corner, ...size }, zoom), size);
  return bitmap && { bitmap, footprint: { width, height, margin, enlargement: zoom } };
}

/** From the bottom up. `frames` is how long the sheet is shown. */
export async function surfacesOf(sheet: Sheet, canvas: Canvas, frames: number): Promise<Surface[]> {
  const survey = await surveyOf(sheet);
  const reach = reachIn(sheet, survey);
  const recent = memoize<Part[]>(4);
  const partsAt = (frame: number) => recent(String(frame), () => survey.at(frame));
  const motionOf = (pick: (parts: Part[]) => Part[]) => new Motion((frame) => partsAt(frame).then(pick), canvas, reach);
  const unsplit = () => [new Plane(sheet, motionOf(painting), canvas)];
  if (!Number.isFinite(reach) || sheet.stylesheet.declarations.some(({ prop }) => ENTANGLING.test(prop)))
    return unsplit();

  const moments: Part[][] = [];
  for (let sample = 0; sample < SAMPLES; sample++)
    moments.push(await survey.at(Math.round(((frames - 1) * sample) / (SAMPLES - 1))));
  const place = spritePlace(moments, sheet);
  if (place === undefined) return unsplit();
  const image = moments[0]?.[place]?.traits.element as Node;
  const largest = Math.max(...moments.map((parts) => scaleOf(parts[place] as Part)));
  const zoom = canvas.scale * (largest > SOFT_ZOOM || largest < 1 ? largest : 1);
  const drawn = await drawSprite(portionOf(sheet, image, "image"), place, zoom, reach);
  if (!drawn) return unsplit();
  return [
    new Plane(
      portionOf(sheet, image, "before"),
      motionOf((parts) => parts.slice(2, place)),
      canvas,
    ),
    new Sprite(
      drawn.bitmap,
      drawn.footprint,
      motionOf((parts) => parts.slice(place, place + 1)),
      canvas,
    ),
    new Plane(
      portionOf(sheet, image, "after"),
      motionOf((parts) => parts.slice(place + 1)),
      canvas,
    ),
  ];
}
