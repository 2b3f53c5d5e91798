/** The fields that a plan's `columns:` may map to a header. */
export const COLUMN_FIELDS = [
  "id",
  "sku",
  "parent",
  "name",
  "description",
  "category",
  "brand",
  "link",
  "image",
  "more_images",
  "price",
  "sale_price",
  "sale_start",
  "sale_end",
  "compare_at_price",
  "discount_amount",
  "discount_percent",
  "currency",
  "status",
  "stock",
] as const;

/** Fields that only a format's table names. */
const FORMAT_FIELDS = [
  // The shop's own key: what rows are grouped by or refer to, and the id where that is empty.
  "key",
  "row_type",
  "variant_list",
  "member_list",
  "visibility",
  "store_view",
  "image_position",
  "option",
  // A yes in it means "not on sale", as under `Archived`.
  "retired",
  "sale_period",
  "sale_switch",
  // A discount of which the file does not say whether the price has it already.
  "open_discount",
  "discount_mode",
  "surcharge",
  "price_type",
  "net_price",
  "tax_rule",
  // Says whether `price` is only a first bid, beside which `fixed_price` may be the price.
  "auction",
  "fixed_price",
  // A no in it means "not sold in this market".
  "included",
  // Says in words whether it is in stock, where `stock` may also count.
  "availability",
  "stock_tracked",
  // With a yes in it, `stock_tracked` does not count.
  "tracked_by_default",
  "backorders",
  // A no in the one, or a yes in the other, means that it cannot be bought.
  "orderable",
  "sold_out",
] as const;

/** In the order in which they claim a header that could be either. */
export const FIELDS = [...COLUMN_FIELDS, ...FORMAT_FIELDS];
export type Field = (typeof FIELDS)[number];

export const TEXT_FIELDS = ["name", "description", "category", "link"] as const satisfies Field[];

/** What belongs to one price, and means nothing beside another. */
export const OFFER_FIELDS = [
  "price",
  "sale_price",
  "sale_start",
  "sale_end",
  "sale_period",
  "sale_switch",
  "open_discount",
  "compare_at_price",
  "discount_amount",
  "discount_percent",
] as const satisfies Field[];

export const STOCK_FIELDS = [
  "stock",
  "availability",
  "stock_tracked",
  "backorders",
  "orderable",
  "sold_out",
] as const satisfies Field[];

/** What a locale may have of its own. */
export const LOCAL_FIELDS = [...TEXT_FIELDS, ...OFFER_FIELDS, "currency", "included"] as const satisfies Field[];

/** Splits a key of the plan's `columns:`, such as `price` or `price_de-DE`. */
export function splitColumnKey(key: string): { field: Field; locale?: string } | undefined {
  const [, name, locale] = /^(.+?)(?:_([a-z]{2,3}(?:-[A-Za-z\d]+)*))?$/.exec(key) ?? [];
  const whole = COLUMN_FIELDS.find((field) => field === key);
  const local = COLUMN_FIELDS.find((field) => field === name && LOCAL_FIELDS.some((one) => one === field));
  return whole ? { field: whole } : local && { field: local, locale };
}

/** Field → the indexes of its columns, the preferred one first. */
export type Columns = Partial<Record<Field, number[]>>;
