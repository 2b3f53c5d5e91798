import { type Box, fitInside, inset, intersection, isEmpty, type Point, scaled, snapped } from "../frame.ts";
import { fromPixels, layer, type Pixels, quickPng, toPixels } from "./decode.ts";
import { type Photo, SIDES, type Side } from "./photo.ts";
import { continued } from "./surround.ts";

/** A photo redrawn for one place, and where it goes. */
export interface Placed {
  file: Buffer;
  box: Box;
  /** What a zoom should keep still: the product's middle, or the edge that a model stands on. */
  centre: Point;
}

/** A scene is enlarged beyond filling its area by at most this, and only while it stays sharp. */
const CLOSEST = { beyondCover: 1.3, scale: 1.8 };
/** Shares of the product's size: how far an edge fades where it cuts the subject, and how far to reach for the area's. */
const CUT = { fade: 0.14, reach: 0.2 };
const LONGEST_FADE = 200;

const middle = ({ x, y, width, height }: Box): Point => ({ x: x + width / 2, y: y + height / 2 });
const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(most, value));

function gaps(inner: Box, outer: Box): Record<Side, number> {
  return {
    left: inner.x - outer.x,
    top: inner.y - outer.y,
    right: outer.x + outer.width - inner.x - inner.width,
    bottom: outer.y + outer.height - inner.y - inner.height,
  };
}

/** How the picture is scaled and moved. */
interface Framing extends Point {
  scale: number;
}

const framed = (box: Box, { x, y, scale }: Framing): Box => {
  const larger = scaled(box, scale);
  return { ...larger, x: larger.x + x, y: larger.y + y };
};

/** As large as the room allows. A model who leaves the picture at the bottom leaves the area there, if it is near. */
function productFraming({ subject, cut }: Photo, area: Box, room: Box): Framing {
  const below = gaps(room, area).bottom;
  const stands = cut.includes("bottom") && below < room.height * CUT.reach;
  // Otherwise the model fades out, and the fading may lie beyond the room.
  const beyond = stands ? below + 1 : cut.includes("bottom") ? room.height * CUT.fade : 0;
  const place = fitInside(subject, { ...room, height: room.height + beyond });
  const scale = place.height / subject.height;
  const top = stands ? area.y + area.height + 1 - place.height : place.y;
  return { scale, x: place.x - subject.x * scale, y: top - subject.y * scale };
}

/** Keeps the subject in the room, and within that covers as much of the area as it can. */
function sceneFraming({ subject, extent }: Photo, area: Box, room: Box): Framing {
  const cover = Math.max(area.width / extent.width, area.height / extent.height);
  const fit = Math.min(room.width / subject.width, room.height / subject.height);
  const scale = Math.min(fit, clamp(CLOSEST.scale, cover, cover * CLOSEST.beyondCover));
  const along = (at: "x" | "y", length: "width" | "height") => {
    const first = room[at] - subject[at] * scale;
    const last = first + room[length] - subject[length] * scale;
    const ends = [area[at], area[at] + area[length] - extent[length] * scale];
    return clamp(clamp((first + last) / 2, Math.min(...ends), Math.max(...ends)), first, last);
  };
  return { scale, x: along("x", "width"), y: along("y", "height") };
}

function coverFraming({ extent }: Photo, area: Box): Framing {
  const scale = Math.max(area.width / extent.width, area.height / extent.height);
  return { scale, x: middle(area).x - middle(extent).x * scale, y: middle(area).y - middle(extent).y * scale };
}

/** Fades each side over the given number of pixels. */
function fade({ data, width, height }: Pixels, lengths: Record<Side, number>): void {
  const ramp = (depth: number, length: number) => {
    const share = Math.min(1, (depth + 0.5) / length);
    return length > 0 ? share * share * (3 - 2 * share) : 1;
  };
  const across = Float32Array.from(
    { length: width },
    (_, x) => ramp(x, lengths.left) * ramp(width - 1 - x, lengths.right),
  );
  for (let y = 0; y < height; y++) {
    const down = ramp(y, lengths.top) * ramp(height - 1 - y, lengths.bottom);
    for (let x = 0, at = y * width * 4 + 3; x < width; x++, at += 4)
      data[at] = (data[at] as number) * down * (across[x] as number) + 0.5;
  }
}

const png = (pixels: Pixels) => quickPng(fromPixels(pixels));
const jpeg = (image: ReturnType<typeof fromPixels>) =>
  image.jpeg({ quality: 95, chromaSubsampling: "4:4:4", optimiseCoding: false }).toBuffer();

function partOf({ pixels }: Photo, { x, y, width, height }: Box) {
  return fromPixels(pixels).extract({ left: x, top: y, width, height });
}

/**
 * Draws the photo for `area` so that the whole product stands in `room`. A scene fills the area, and is continued
 * where it falls short. Of the other kinds only the product and its shadow are drawn. With no room, it is cropped to fill.
 */
export async function placePhoto(photo: Photo, area: Box, room: Box | undefined): Promise<Placed | undefined> {
  const framing = room
    ? (photo.kind === "scene" ? sceneFraming : productFraming)(photo, area, room)
    : coverFraming(photo, area);
  const { scale } = framing;
  const inPicture = scaled({ ...area, x: area.x - framing.x, y: area.y - framing.y }, 1 / scale);
  const source = intersection(photo.extent, snapped(inPicture));
  const box = intersection(area, snapped(framed(source, framing)));
  if (isEmpty(source) || isEmpty(box)) return undefined;
  const product = framed(photo.subject, framing);
  const isStanding = photo.cut.includes("bottom") && gaps(box, area).bottom <= 0;
  const centre = { ...middle(room ? product : area), ...(isStanding && { y: area.y + area.height }) };
  const picture = await toPixels(partOf(photo, source).resize(box.width, box.height, { fit: "fill" }));
  if (photo.kind === "cutout") return { file: await png(picture), box, centre };

  const [outside, margins] = [gaps(box, area), gaps(product, box)];
  const isShort = SIDES.some((side) => outside[side] > 0);
  if (photo.kind === "scene" && !isShort) return { file: await jpeg(fromPixels(picture)), box, centre };
  const surround =
    photo.kind === "scene" && (await continued(picture, { ...box, x: outside.left, y: outside.top }, area));
  const fadeOf = (side: Side) => {
    if (outside[side] <= 0) return 0;
    const isCut = photo.cut.includes(side);
    return isCut ? CUT.fade * Math.max(product.width, product.height) : clamp(margins[side], 0, LONGEST_FADE);
  };
  fade(picture, { left: fadeOf("left"), top: fadeOf("top"), right: fadeOf("right"), bottom: fadeOf("bottom") });
  if (!surround) return { file: await png(picture), box, centre };
  const filled = surround.composite([layer(picture, { x: outside.left, y: outside.top })]);
  return { file: await jpeg(filled), box: area, centre };
}

/** A scene whose subject runs off its edge shows a detail. It has nothing to continue, and is best shown close. */
export function isCloseUp({ kind, subject, extent }: Photo): boolean {
  return kind === "scene" && Object.values(gaps(subject, extent)).some((gap) => gap < 0.02 * extent.width);
}

/** What a plain `<img>` shows of the photo: a scene whole, and a product with little around it. */
export function shownPart({ kind, subject, extent }: Photo): Box {
  if (kind !== "packshot") return extent;
  return intersection(extent, snapped(inset(subject, -0.05 * Math.max(subject.width, subject.height))));
}

export function shownFile(photo: Photo): Promise<Buffer> {
  const part = partOf(photo, shownPart(photo));
  return photo.kind === "cutout" ? quickPng(part) : jpeg(part.flatten({ background: "#fff" }));
}

/** The photo without the pixels that are never drawn, which are most of a cutout's. */
export async function trimmed(photo: Photo): Promise<Photo> {
  if (photo.kind === "scene") return photo;
  const { subject, extent } = photo;
  const moved = (box: Box) => ({ ...box, x: box.x - extent.x, y: box.y - extent.y });
  return { ...photo, pixels: await toPixels(partOf(photo, extent)), subject: moved(subject), extent: moved(extent) };
}
