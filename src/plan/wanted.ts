import type { Span } from "./times.ts";

export const RATIOS = ["9:16", "1:1", "4:5", "16:9"] as const;
export type Ratio = (typeof RATIOS)[number];

export const BUILT_IN_STYLES = ["bold", "card", "minimal", "story", "sale", "editorial"] as const;
export type BuiltInStyle = (typeof BUILT_IN_STYLES)[number];

export function isBuiltIn(style: string): style is BuiltInStyle {
  return BUILT_IN_STYLES.includes(style as BuiltInStyle);
}

/** Where a clip can be bought. */
export interface Route {
  provider: string;
  model: string;
  params: Record<string, unknown>;
}

/** What is asked of a provider, whichever route it takes. */
export interface Shot {
  prompt: string;
  ratio: Ratio;
  /** Seconds. */
  duration: number;
  /** SHA-256 of the product photo. */
  image: string;
}

/** Footage to buy. Its id covers `shot` and the first route, and nothing else. */
export interface WantedClip {
  kind: "clip";
  id: string;
  /** The first product and template that asked for it, to label it by. */
  product: string;
  template: string;
  shot: Shot;
  /** The plan's choice, then its fallbacks. */
  routes: Route[];
}

/** Finished texts and lists by name, ready to draw. Empty ones are left out. */
export type Captions = Record<string, string | string[]>;

export interface BrandColors {
  color?: string;
  accent?: string;
  background?: string;
}

/** SHA-256s of stored files. */
export interface BrandFiles {
  logo?: string;
  font?: string | string[];
  music?: string;
}

export interface Look extends BrandColors, BrandFiles {
  /** A built-in style's name, or a file's. */
  style: string;
  /** SHA-256 of the stored style, which names its files by theirs. Videos of formats 1 and 2 have none. */
  styleHash?: string;
}

/** When a video is in the feeds, where that is not always. */
export interface Airing {
  /** In order. */
  times: Span[];
  /** Where its template has times of its own: when those begin. */
  campaignFrom?: number;
  /** The templates whose place it takes. */
  replaces?: string[];
}

/** A deliverable. With `clip` and no `captions` it is that clip as it came. */
export interface WantedVideo {
  kind: "video";
  id: string;
  catalog: string;
  product: string;
  template: string;
  version: string;
  locale: string;
  ratio: Ratio;
  variant: string;
  /** Seconds. */
  duration: number;
  clip?: string;
  /** Seconds of its clip, where they differ from its own. */
  footage?: number;
  /** SHA-256s, the main one first. */
  photos?: string[];
  captions?: Captions;
  /** Present exactly when `captions` is. */
  look?: Look;
  /** It belongs to the video's slot, and is no part of its id. */
  airing?: Airing;
}
