import { nameKey } from "../../base/hash.ts";
import type { Figures, FiguresByEdition } from "../../plan/figures.ts";
import { NEVER } from "../../plan/times.ts";
import type { Airing, WantedVideo } from "../../plan/wanted.ts";
import type { Use } from "../job.ts";
import type { Hold, Place } from "./known-products.ts";

export type SlotParts = Pick<WantedVideo, "template" | "locale" | "ratio" | "variant">;

export interface Slot {
  /** `TEMPLATE/LOCALE/RATIO/VARIANT`, and `/END` for one that ends. None of those can hold a slash. */
  name: string;
  /** A product with a dated sale has a slot for each of its prices, and their times do not overlap. */
  airing?: Airing;
  /** The video that is wanted. */
  video: string;
  /** Left out where it is `wanted`. */
  use?: Use;
  /** An older video that is shown until the wanted one is finished, and the snapshot that it is from. */
  standIn?: { video: string; at: Place };
}

/** A product's slots, with all that a feed needs of the product. */
export interface ProductSlots {
  kind: "slots";
  id: string;
  catalog: string;
  product: string;
  name: string;
  skus: string[];
  link: string;
  lacksSku?: true;
  shopIds?: string[];
  /** By locale, where it has a link of its own. */
  links?: Record<string, string>;
  /** From when its price is not known. */
  priceUntil?: number;
  figures?: FiguresByEdition;
  said?: Figures;
  hold?: Hold;
  import?: string;
  slots: Slot[];
}

const USES: Record<Hold, Use> = { sample: "sample", cancelled: "stopped", removal: "stopped", price: "kept" };

export function productSlotsId(catalog: string, product: string): string {
  return `p-${nameKey(JSON.stringify([catalog, product]))}`;
}

type Timed = Pick<Slot, "airing">;

export function endOf({ airing }: Timed): number {
  return airing?.times.at(-1)?.[1] ?? NEVER;
}

export function isOver(timed: Timed, now: number): boolean {
  return endOf(timed) <= now;
}

export function isOnAir({ airing }: Timed, now: number): boolean {
  return airing?.times.some(([from, until]) => from <= now && now < until) ?? true;
}

/** Exports have the slots of today, and those of campaigns to come. A price of another time would be a wrong one. */
export function isListed(slot: Timed, now: number): boolean {
  return isOnAir(slot, now) || now < (slot.airing?.campaignFrom ?? 0);
}

/** What a product's slots for one place in the feeds have in common, at whatever times. */
export function placeName({ template, locale, ratio, variant }: SlotParts): string {
  return `${template}/${locale}/${ratio}/${variant}`;
}

/** By its end and not its start, so that it keeps its name when its time has come. */
export function slotName(video: SlotParts & Timed): string {
  return placeName(video) + (endOf(video) < NEVER ? `/${endOf(video)}` : "");
}

export function partsOf(name: string): SlotParts {
  const [template, locale, ratio, variant] = name.split("/");
  return { template, locale, ratio, variant } as SlotParts;
}

export function useUnder(hold: Hold | undefined): Use | undefined {
  return hold && USES[hold];
}
