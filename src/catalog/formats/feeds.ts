import type { Format } from "./format.ts";

export const FEED: Format = {
  name: "Google Merchant or Meta feed",
  signature: [["id", "sku_id"], ["title"], ["image_link", "image[0].url"]],
  grouping: "shared_parent",
  parentIsItem: true,
  // `pause` is "ads" or "all". Being out of stock is no draft, so that is left to `where:`.
  inactive: ["ads", "all", "staging"],
  columns: {
    id: ["id", "sku_id"],
    parent: ["item_group_id"],
    name: ["title"],
    category: ["product_type", "google_product_category", "fb_product_category"],
    image: ["image_link"],
    price: ["price"],
    status: ["status", "pause", "availability"],
    availability: ["availability"],
  },
};

const META: Format = {
  ...FEED,
  name: "Meta feed",
  signature: [...FEED.signature, ["fb_product_category", "quantity_to_sell_on_facebook"]],
};

const AMAZON: Format = {
  name: "Amazon",
  signature: [["item_name"], ["seller_sku", "feed_product_type", "standard_price"]],
  grouping: "parent",
  inactive: ["delete", "incomplete"],
  columns: {
    id: ["item_sku", "seller_sku"],
    parent: ["parent_sku"],
    name: ["item_name"],
    category: ["feed_product_type"],
    more_images: ["other_image_url"],
    price: ["standard_price", "price"],
    sale_start: ["sale_from_date"],
    status: ["status", "update_delete"],
    stock: ["quantity"],
  },
};

/** Its `price` is today's, where Google's is the regular one. */
export const YML: Format = {
  name: "Yandex YML",
  signature: [["currencyId"], ["picture"], ["categoryId"]],
  grouping: "shared_parent",
  parentIsItem: true,
  columns: {
    id: ["id"],
    parent: ["group_id"],
    name: ["name"],
    brand: ["vendor"],
    link: ["url"],
    image: ["picture"],
    price: ["price"],
    compare_at_price: ["oldprice"],
    currency: ["currencyId"],
    stock: ["count", "quantity", "stock_quantity"],
    orderable: ["available"],
  },
};

export const FEEDS = [META, FEED, AMAZON, YML];
