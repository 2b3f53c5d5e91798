import Big from "big.js";
import type { Census } from "./census.ts";
import type { CatalogBytes } from "./files/open.ts";

export const FINDING_ACTIONS = [
  "stop_import",
  "skip_row",
  "copy_review",
  "skip_locale",
  "skip_template",
  "image_review",
  "price_review",
  "caption_review",
  "note",
] as const;

export interface Finding {
  /** As a spreadsheet shows it; null when the finding is about the whole file. */
  row: number | null;
  /** The product's id, where the finding is about one. */
  product?: string;
  /** The locale that it is about, where it is about one. */
  locale?: string;
  field: string;
  /** The cell, cut to a length that is safe to show and log. */
  value: string;
  reason: string;
  action: (typeof FINDING_ACTIONS)[number];
}

export interface Prices {
  /** What a shopper pays now (the lowest, among variants), as decimal text. Null when missing or unreadable. */
  price: string | null;
  /** The former price, only when it is above `price`. */
  compare_at_price: string | null;
  price_varies: boolean;
  /** ISO 4217. */
  currency: string | null;
}

/** The fields that a catalog may give once per locale. */
export interface LocalFields extends Prices {
  name: string;
  description: string;
  /** The description's list items, where it has any. */
  bullets?: string[];
  category: string;
  link: string;
  /** Cells of the other columns, by header. */
  columns: Record<string, string>;
}

/** A product's prices from the time at which one of its dated sales begins or ends. */
export interface LaterPrices extends Prices {
  /** Epoch milliseconds. */
  from: number;
  /** For the locales that then have prices of their own. */
  locales: Record<string, Prices>;
}

export interface Product extends LocalFields {
  id: string;
  row: number;
  brand: string;
  /** URLs or relative paths as the file gives them, the main one first. */
  images: string[];
  active: boolean;
  /** What ad platforms know this product by: its variants' SKUs, or its own where it has no variants. */
  skus: string[];
  /** The file has no SKU for it, so `skus` holds its id. */
  lacks_sku?: true;
  /** The numbers that the shop gives it and its variants, from which the shop's plugins make ids. */
  shop_ids?: string[];
  /** How many variants it lists, where that is more than one. */
  variants?: number;
  /** None of its variants can be bought. */
  sold_out?: true;
  /** The locales in whose markets it is not sold. */
  excluded?: string[];
  /** In the order of time. */
  later?: LaterPrices[];
  /** Epoch milliseconds from which its price is not known, since a sale then begins or ends. */
  price_until?: number;
  /** By locale of the plan, after the first: the fields that the file gives for it. */
  locales: Record<string, Partial<LocalFields>>;
}

/** Where a locale's shoppers buy. */
export interface Market {
  /** As the file's headers have it. */
  name?: string;
  currency?: string;
}

export interface ReadOptions {
  encoding?: string;
  /** Field → header, where the header is not recognised. */
  columns?: Record<string, string>;
  /** Where the file names none. */
  currency?: string;
  /** The first is the catalog's own. */
  locales?: string[];
  markets?: Record<string, Market>;
  /** Of sale dates that name none. */
  timezone?: string;
  /** A file of translations. */
  translations?: CatalogBytes;
  /** The other columns that a product is to have. The default is all. */
  columnsRead?: string[];
  /** False makes a missing or unreadable price a note instead of a skipped row. Default true. */
  needsPrice?: boolean;
  /** Decides whether a dated sale is running. */
  now: Date;
}

/** How a file ends. One that was cut off in transit has a new last row, and no line end after it. */
export interface LastRow {
  /** Of its cells. */
  hash: string;
  isEnded: boolean;
  /** The id of the product that it is part of. */
  product?: string;
}

export interface Catalog {
  /** How the file was read, to show to its owner. Null when it could not be read at all. */
  layout: {
    format: string;
    container?: string;
    encoding: string;
    delimiter: string;
    columns: Record<string, string>;
  } | null;
  headers?: string[];
  census: Census;
  /** Those about the file as a whole. */
  findings: Finding[];
  lastRow?: LastRow;
}

/** Some of a file's products, with or without findings, inactive ones too, and the findings about their rows. */
export interface ProductBatch {
  products: Product[];
  findings: Finding[];
}

/** Whole, rounded down, and 0 without a former price. */
export function discountPercentOf({
  price,
  compare_at_price: former,
}: Pick<Prices, "price" | "compare_at_price">): number {
  return price && former ? new Big(former).minus(price).times(100).div(former).round(0, Big.roundDown).toNumber() : 0;
}
