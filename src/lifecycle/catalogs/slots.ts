import { nameKey } from "../../base/hash.ts";
import type { Figures, FiguresByEdition } from "../../plan/figures.ts";
import type { WantedVideo } from "../../plan/wanted.ts";
import type { Use } from "../job.ts";
import type { Hold, Place } from "./known-products.ts";

export type SlotParts = Pick<WantedVideo, "template" | "locale" | "ratio" | "variant">;

export interface Slot {
  /** `TEMPLATE/LOCALE/RATIO/VARIANT`. None of those can hold a slash. */
  name: string;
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
  /** By locale, where it has a link of its own. */
  links?: Record<string, string>;
  /** When one of its dated sales begins or ends. */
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

export function slotName({ template, locale, ratio, variant }: SlotParts): string {
  return `${template}/${locale}/${ratio}/${variant}`;
}

export function partsOf(name: string): SlotParts {
  const [template, locale, ratio, variant] = name.split("/");
  return { template, locale, ratio, variant } as SlotParts;
}

export function useUnder(hold: Hold | undefined): Use | undefined {
  return hold && USES[hold];
}
