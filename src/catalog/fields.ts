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

/** Field → the indexes of its columns, the preferred one first. */
export type Columns = Partial<Record<Field, number[]>>;
