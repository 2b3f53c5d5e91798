import type { Node } from "@takumi-rs/core";
import type { BrandColors } from "../../plan/wanted.ts";
import { accentOn, contrast, css, INK, mix, type Rgb, WHITE } from "../color.ts";
import { type Box, contains, intersection, isEmpty, scaled, snapped, wholeOf } from "../frame.ts";
import type { Photo } from "../photos/photo.ts";
import { isCloseUp, type Placed, placePhoto, shownFile, shownPart } from "../photos/placement.ts";
import { hasAttribute, nodesIn } from "../styles/document.ts";
import { isSelfContained, urlsIn } from "../styles/markup.ts";
import { BadStyle } from "../styles/style.ts";
import { brandColorOf } from "../styles/variables.ts";
import type { PreparedDesign } from "./design.ts";
import type { Sheet } from "./sheet.ts";
import { inlineDeclarations } from "./stylesheet.ts";
import { boxOf, type Part, surveyOf } from "./survey.ts";

/* The images of one video: what a style is told of them, and the files that Takumi is given. */

export const LOGO_SRC = "brand-logo";
export const photoSrc = (index: number) => `product-photo-${index + 1}`;

/** A tint of the brand's colour, deep enough for all of a product's cutouts to stand out on it. */
function cutoutGround(photos: Photo[], brand: Rgb): Rgb {
  const base = contrast(brand, WHITE) < 1.5 ? mix(brand, INK, 0.6) : brand;
  const isPale = photos.some(({ kind, tone }) => kind === "cutout" && contrast(tone, WHITE) < 2);
  return mix(base, WHITE, isPale ? 0.7 : 0.88);
}

/** A style's `photos`. */
export function describePhotos(photos: Photo[], colors: BrandColors) {
  const brand = brandColorOf(colors);
  const ground = cutoutGround(photos, brand);
  return photos.map((photo, index) => {
    const background = photo.kind === "cutout" ? ground : photo.edge;
    const colored = { background: css(background), ink: css(accentOn(background, brand)) };
    return { src: photoSrc(index), kind: photo.kind, focus: focusOf(photo), ...colored };
  });
}

function focusOf(photo: Photo): string {
  const [{ subject }, shown] = [photo, shownPart(photo)];
  // As `object-position` means it: the share of the spare length that lies before the product.
  const share = (at: "x" | "y", length: "width" | "height") => {
    const spare = shown[length] - subject[length];
    return `${spare > 0 ? Math.round((100 * (subject[at] - shown[at])) / spare) : 50}%`;
  };
  return `${share("x", "width")} ${share("y", "height")}`;
}

export function productRoomIn(parts: Part[]): Box | undefined {
  const room = parts.find(({ traits: { element } }) => element && hasAttribute(element, "data-product"));
  return room && !isEmpty(boxOf(room)) ? boxOf(room) : undefined;
}

export class Pictures {
  readonly #design: PreparedDesign;
  readonly #photos: Map<string, Photo>;
  readonly #files = new Map<string, Promise<Buffer>>();
  readonly #placed = new Map<string, Promise<Placed | undefined>>();
  /** Of the frame's size: a preview needs fewer pixels. */
  readonly #scale: number;

  constructor(design: PreparedDesign, photos: Photo[], scale: number) {
    this.#design = design;
    this.#photos = new Map(photos.map((photo, index) => [photoSrc(index), photo]));
    this.#scale = scale;
  }

  /** Gives the sheet the files that it names. They are loaded before it is laid out, since an image has a size. */
  async load(sheet: Sheet): Promise<void> {
    const nodes = nodesIn(sheet.root);
    const values = [...sheet.stylesheet.declarations, ...nodes.flatMap(inlineDeclarations)].map(({ value }) => value);
    const sources = nodes.flatMap((node) => (node.type === "image" && node.tagName !== "svg" ? String(node.src) : []));
    const names = [...new Set([...sources, ...values.flatMap(urlsIn)])].filter(
      (name) => name && !isSelfContained(name),
    );
    const images = [];
    for (const src of names) images.push(...(await this.#fileOf(src)).map((data) => ({ src, data })));
    sheet.view = { ...sheet.view, images };
  }

  async #fileOf(name: string): Promise<Buffer[]> {
    const { images, logo, source } = this.#design;
    const photo = this.#photos.get(name);
    if (photo && !this.#files.has(name)) this.#files.set(name, shownFile(photo));
    const file = (await this.#files.get(name)) ?? images.get(name) ?? (name === LOGO_SRC ? logo?.file : undefined);
    if (file || source.files.has(name)) return file ? [file] : [];
    throw new BadStyle(`"${name.slice(0, 60)}" is no photo, logo or file of the style; write a file's name out whole`);
  }

  /** Puts an `<img>` into each element with `data-photo`, drawn so that the product stands in the `data-product` box. */
  async place(sheet: Sheet, room?: Box): Promise<void> {
    if (!nodesIn(sheet.root).some((node) => node.attributes?.["data-photo"])) return;
    const parts = await (await surveyOf(sheet)).atRest();
    const frame = wholeOf(sheet.view);
    const productRoom = room ?? productRoomIn(parts);
    for (const part of parts) {
      const { element } = part.traits;
      const name = element?.attributes?.["data-photo"];
      if (element?.type !== "container" || !name) continue;
      const photo = this.#photos.get(name);
      if (!photo) throw new BadStyle(`data-photo takes the src of one of the photos, not "${name.slice(0, 60)}"`);
      const own = boxOf(part);
      const area = intersection(own, frame);
      const shared = productRoom && intersection(productRoom, area);
      const placed = await this.#placeOnce(name, photo, area, shared && !isEmpty(shared) ? shared : area);
      if (photo.kind !== "cutout") element.style = { backgroundColor: css(photo.edge), ...element.style };
      // Clipping costs half as much as the photo, so it is left out where the frame does it.
      if (!contains(own, frame)) element.preset = { ...element.preset, overflow: "hidden" };
      if (!placed) continue;
      const src = `${name}-placed-${sheet.view.images?.length}`;
      sheet.view = { ...sheet.view, images: [...(sheet.view.images ?? []), { src, data: placed.file, isSized: true }] };
      element.children = [imageNode(src, placed, own, 1 / this.#scale), ...(element.children ?? [])];
    }
  }

  /** A long video shows one photo in the same place again and again. */
  #placeOnce(name: string, photo: Photo, ...boxes: [area: Box, room: Box]): Promise<Placed | undefined> {
    const [area, room] = boxes.map((box) => snapped(scaled(box, this.#scale))) as [Box, Box];
    // The main photo shows the whole product, so a further one may be cropped where it is a detail.
    const mayCrop = name !== photoSrc(0) && isCloseUp(photo);
    const key = JSON.stringify([name, area, room]);
    if (!this.#placed.has(key))
      this.#placed.set(
        key,
        isEmpty(area) ? Promise.resolve(undefined) : placePhoto(photo, area, mayCrop ? undefined : room),
      );
    return this.#placed.get(key) as Promise<Placed | undefined>;
  }
}

function imageNode(src: string, { box: small, centre }: Placed, element: Box, enlargement: number): Node {
  const { x, y, width, height } = scaled(small, enlargement);
  const transformOrigin = `${centre.x * enlargement - x}px ${centre.y * enlargement - y}px`;
  const place = { position: "absolute", left: x - element.x, top: y - element.y, margin: 0, zIndex: -1 } as const;
  const size = { width, height, maxWidth: "none", maxHeight: "none", objectFit: "fill" } as const;
  return { type: "image", tagName: "img", src, preset: { transformOrigin }, style: { ...place, ...size } };
}
