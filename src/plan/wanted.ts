import type { ProductView } from "./locale.ts";
import type { Span } from "./times.ts";

export const RATIOS = ["9:16", "1:1", "4:5", "16:9"] as const;
export type Ratio = (typeof RATIOS)[number];

export const BUILT_IN_STYLES = ["bold", "card", "minimal", "story", "sale", "editorial"] as const;
export type BuiltInStyle = (typeof BUILT_IN_STYLES)[number];

export function isBuiltIn(style: string): style is BuiltInStyle {
  return BUILT_IN_STYLES.includes(style as BuiltInStyle);
}

/** Where something can be bought. */
export interface Route {
  provider: string;
  model: string;
  params: Record<string, unknown>;
  unknownSubmit?: "hold" | "resubmit";
}

/** The ids of the jobs that one is made from, by name: `clip`, `voice`, `copy.title`, `product.name`, `check.clip`. */
export type Inputs = Record<string, string>;

/** Such an input only has to pass. Nothing of it goes into what is made. */
export function isGate(name: string): boolean {
  return name.startsWith("check.");
}

/** What models wrote, by the name of the input. */
export type Written = Record<string, string | string[]>;

/** What it takes to finish texts that read a model's. */
export interface Late {
  /** Liquid, by the text's name, and that of the variant's values which they use. */
  texts: Record<string, string | string[]>;
  variant: Record<string, string>;
  product: Partial<ProductView>;
  locale: string;
  ratio?: Ratio;
  showsFormerPrice?: true;
  /** The lists of copy that it reads, and that are not written for this product. */
  emptyLists?: string[];
}

interface Prompted {
  /** With `late`, a draft that has blanks for a model's texts. */
  prompt: string;
  late?: Late;
}

export interface Shot extends Prompted {
  ratio: Ratio;
  /** Seconds. */
  duration: number;
  /** SHA-256 of the product's own photo. An input named `photo` takes its place. */
  image: string;
}

export interface TextOrder {
  prompt: string;
  locale: string;
  /** Makes it a translation of `prompt`, from this locale. */
  from?: string;
  /** Characters, of each item. */
  max?: number;
  /** Makes it a list. */
  items?: number;
}

/** What is asked of a provider for each kind of paid job, whichever route it takes. */
export interface Orders {
  clip: Shot;
  text: TextOrder;
  image: Prompted & { image: string };
  speech: Prompted & { locale: string };
  check: { image: string };
}

export type PaidKind = keyof Orders;

/** Something to buy. Its id covers its spec, its inputs and the first route, and nothing else. */
export type WantedPurchase<K extends PaidKind = PaidKind> = {
  [Each in K]: {
    kind: Each;
    id: string;
    /** The first product and template that asked for it, to label it by. */
    product: string;
    template: string;
    spec: Orders[Each];
    inputs?: Inputs;
    /** The plan's choice, then its fallbacks. */
    routes: Route[];
  };
}[K];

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

/** A deliverable. With no `captions` it is its clip as it came. */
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
  inputs?: Inputs;
  /** Seconds of its clip, where they differ from its own. */
  footage?: number;
  /** SHA-256s, the main one first. */
  photos?: string[];
  captions?: Captions;
  /** Finishes the captions that read a model's texts, which have blanks until then. */
  late?: Late;
  /** Present exactly when `captions` is. */
  look?: Look;
  /** It belongs to the video's slot, and is no part of its id. */
  airing?: Airing;
}
