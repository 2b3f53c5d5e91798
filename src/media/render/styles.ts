import type { Style } from "../../plan/wanted.ts";
import { accentOn, contrast, INK, inkOn, legibleOn, mix, type Rgb, WHITE } from "../color.ts";
import type { Photo } from "../photos/photo.ts";
import type { Plate } from "./drawing.ts";
import type { Weight } from "./text/fonts.ts";

export interface TextLook {
  weight: Weight;
  size: number;
  leading: number;
  color: Rgb;
  capitals?: boolean;
  plate?: Plate;
}

/** A style, worked out for one brand colour and one background. */
export interface Theme {
  centered: boolean;
  headline: TextLook;
  title: TextLook;
  price: TextLook;
  formerPrice: TextLook;
  cta: TextLook;
  /** Behind title, prices and call to action together. */
  panel?: Plate;
}

interface StyleSheet {
  /** How many rings fill the empty corner of a video made from photos. */
  rings: number;
  /** The colour that fills the frame around the photos, given the first. */
  ground(brand: Rgb, photo: Photo): Rgb;
  /** `ground` is absent over footage, whose colours are unknown: there, all text needs a plate. */
  theme(brand: Rgb, ground?: Rgb): Theme;
}

const PAPER: Rgb = [245, 243, 239];
const SLATE: Rgb = [38, 41, 48];
const SUN: Rgb = [255, 214, 10];
const PILL = 999;

const quieter = (ground: Rgb) => legibleOn(ground, mix(inkOn(ground), ground, 0.28));
const vanishes = (photo: Photo, ground: Rgb) => photo.kind !== "plain" && contrast(photo.tone, ground) < 1.2;

const bold: StyleSheet = {
  rings: 3,
  ground: (brand) => brand,
  theme(brand, ground) {
    const ink = inkOn(brand);
    const tag = ink === WHITE ? SUN : INK;
    // The outline shows where a white block ends on white footage.
    const block = (fill: Rgb): Plate | undefined =>
      ground
        ? undefined
        : { fill, outline: fill === WHITE ? mix(WHITE, INK, 0.15) : fill, radius: 12, padding: [24, 12] };
    return {
      centered: false,
      headline: { weight: "display", size: 104, leading: 1.15, color: ink, capitals: true, plate: block(brand) },
      title: { weight: "strong", size: 48, leading: 1.2, color: ground ? ink : INK, plate: block(WHITE) },
      price: {
        weight: "display",
        size: 66,
        leading: 1.1,
        color: inkOn(tag),
        plate: { fill: tag, radius: 12, padding: [24, 12] },
      },
      formerPrice: { weight: "strong", size: 38, leading: 1.2, color: ground ? ink : INK, plate: block(WHITE) },
      cta: {
        weight: "display",
        size: 32,
        leading: 1.2,
        color: INK,
        capitals: true,
        plate: { fill: WHITE, outline: ink === WHITE && ground ? undefined : INK, radius: 12, padding: [28, 22] },
      },
    };
  },
};

const card: StyleSheet = {
  rings: 1,
  ground(brand, photo) {
    const tint = mix(brand, WHITE, 0.84);
    return vanishes(photo, tint) ? mix(brand, SLATE, 0.75) : tint;
  },
  theme(brand, ground) {
    const label: Plate = { fill: brand, radius: 24, padding: [30, 12] };
    return {
      centered: false,
      headline: ground
        ? {
            weight: "strong",
            size: 92,
            leading: 1.1,
            color: accentOn(ground, mix(brand, inkOn(ground), inkOn(ground) === WHITE ? 0.9 : 0.2)),
          }
        : { weight: "strong", size: 76, leading: 1.1, color: inkOn(brand), plate: label },
      title: { weight: "strong", size: 44, leading: 1.2, color: INK },
      price: { weight: "strong", size: 64, leading: 1.1, color: accentOn(WHITE, brand) },
      formerPrice: { weight: "text", size: 36, leading: 1.2, color: quieter(WHITE) },
      cta: {
        weight: "strong",
        size: 34,
        leading: 1.2,
        color: inkOn(brand),
        plate: { fill: brand, radius: PILL, padding: [34, 20] },
      },
      panel: { fill: WHITE, outline: mix(brand, WHITE, 0.78), radius: 36, padding: [36, 28] },
    };
  },
};

const minimal: StyleSheet = {
  rings: 0,
  ground(_brand, photo) {
    if (photo.kind === "plain") return photo.edge;
    const paper = photo.kind === "scene" ? mix(photo.tone, WHITE, 0.86) : PAPER;
    return vanishes(photo, paper) ? SLATE : paper;
  },
  theme(brand, ground) {
    // Over white footage the smoke comes out as this grey, the worst case for white text.
    const behind = ground ?? mix(WHITE, INK, 0.8);
    const smoke: Plate | undefined = ground ? undefined : { fill: INK, opacity: 0.8, radius: 8, padding: [32, 20] };
    const ink = inkOn(behind);
    const accent = ground ? accentOn(ground, brand) : ink;
    return {
      centered: true,
      headline: { weight: "text", size: ground ? 96 : 68, leading: 1.14, color: ink, plate: smoke },
      title: { weight: "text", size: 42, leading: 1.25, color: ground ? quieter(ground) : ink },
      price: { weight: "strong", size: 54, leading: 1.2, color: accent },
      formerPrice: { weight: "text", size: 36, leading: 1.2, color: quieter(behind) },
      cta: {
        weight: "strong",
        size: 30,
        leading: 1.2,
        color: accent,
        capitals: true,
        plate: { fill: accent, opacity: 0, outline: accent, radius: PILL, padding: [26, 18] },
      },
      panel: smoke,
    };
  },
};

export const STYLE_SHEETS: Record<Style, StyleSheet> = { bold, card, minimal };

export const DEFAULT_BRAND_COLOR: Rgb = [43, 62, 214];
