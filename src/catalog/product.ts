export const FINDING_ACTIONS = [
  "stop_import",
  "skip_row",
  "copy_review",
  "skip_locale",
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

/** The fields that a catalog may give once per locale. */
export interface LocalFields {
  name: string;
  description: string;
  category: string;
  link: string;
  /** What a shopper pays now (the lowest, among variants), as decimal text. Null when missing or unreadable. */
  price: string | null;
  /** The former price, only when it is above `price`. */
  compare_at_price: string | null;
  price_varies: boolean;
  /** ISO 4217. */
  currency: string | null;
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
  /** Epoch milliseconds at which one of its dated sales begins or ends. */
  price_until?: number;
  /** Cells of the other columns, by header. */
  columns: Record<string, string>;
  /** By locale of the plan, after the first: the fields that the file gives for it. */
  locales: Record<string, Partial<LocalFields>>;
}

export interface ReadOptions {
  encoding?: string;
  /** Field → header, where the header is not recognised. */
  columns?: Record<string, string>;
  /** Where the file names none. */
  currency?: string;
  /** The first is the catalog's own. */
  locales?: string[];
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
  layout: { format: string; encoding: string; delimiter: string; columns: Record<string, string> } | null;
  /** Every product read, with or without findings, inactive ones too. */
  products: Product[];
  findings: Finding[];
  lastRow?: LastRow;
}
