export const RATIOS = ["9:16", "1:1", "4:5", "16:9"] as const;
export type Ratio = (typeof RATIOS)[number];

export const STYLES = ["bold", "card", "minimal"] as const;
export type Style = (typeof STYLES)[number];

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

/** Finished texts, ready to draw. Empty ones are left out. */
export interface Captions {
  headline?: string;
  title?: string;
  price?: string;
  /** Drawn struck through. */
  former_price?: string;
  cta?: string;
}

/** `logo`, `font` and `music` are SHA-256s of stored files. */
export interface Look {
  style: Style;
  styleHash?: string;
  color?: string;
  logo?: string;
  font?: string;
  music?: string;
}

/** A deliverable. It has `clip` or `photos`; with `clip` and no `captions` it is that clip as it came. */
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
  /** SHA-256s, a scene each. */
  photos?: string[];
  captions?: Captions;
  /** Present exactly when `captions` is. */
  look?: Look;
}
