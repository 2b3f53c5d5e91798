import type { Field } from "../fields.ts";

/**
 * - `variant`: sold as a choice of another product.
 * - `attachment`: adds at most an image to another product.
 * - `rule`: sets or raises the price of some of another product's variants.
 * - `bundle`: a product whose sale price is a percentage of its price, and whose members do not set it.
 * - `other`: no product at all, such as a category.
 */
export type RowRole = "variant" | "attachment" | "rule" | "bundle" | "other";

/** One shop's export, as data. Headers match whatever their case, spacing, accents and punctuation. */
export interface Format {
  name: string;
  /** The file has this format when it has a header from each of these lists. */
  signature: string[][];
  /** And none of these. */
  lacks?: string[];
  /**
   * Headers, the preferred one first; `…` stands for any words.
   * Where a file has none of a field's, those of ordinary sheets are tried.
   */
  columns: Partial<Record<Field, string[]>>;
  /**
   * How rows join a product.
   * - `repeated_key`: they repeat its `key`.
   * - `parent`: they name its row in `parent`, or its row names them in `variant_list`.
   * - `shared_parent`: as `parent`, but the product needs no row of its own.
   * - `row_above`: they follow its row.
   */
  grouping: "repeated_key" | "parent" | "shared_parent" | "row_above";
  /** By the first word of `row_type`, in lower case. */
  roles?: Record<string, RowRole>;
  /** Where the first word does not tell. */
  roleOf?(rowType: string): RowRole | undefined;
  /** The product's own row stands for the choices that have no variant. */
  parentFillsGaps?: true;
  /** A variant with no price has its product's. */
  variantsInheritPrice?: true;
  /** A product's own row is an item on sale beside its variants. */
  parentIsItem?: true;
  /** Statuses that mean "not on sale" here, beside the usual ones. */
  inactive?: string[];
  /** The shop writes a decimal point in every language. */
  decimalPoint?: true;
  /** Line breaks are written `\n`, and commas in lists `\,`. */
  backslashEscapes?: true;
  /** Price headers that leave open whether tax is included. */
  taxUnstated?: string[];
  /** Finds the currency in a header that is not the price's. */
  currencyInHeader?: RegExp;
  /** A row is a whole listing, whose `sku` cell lists its variants' SKUs or is empty. */
  listsSkus?: true;
  /** The shop's plugins make ad platforms' ids of each row's `key`. */
  keyIsPublic?: true;
  /** Gives the address of an image that the export names in the shop's own way. */
  imageAddress?(image: string): string;
}
