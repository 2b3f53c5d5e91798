import type { Format } from "./format.ts";

const FEED: Format = {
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
  },
};

export const FEEDS = [META, FEED, AMAZON];
