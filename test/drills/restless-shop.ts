import { sha256 } from "../../src/base/hash.ts";
import { photoOf } from "../support/inputs.ts";
import { startShop } from "../support/shop.ts";
import type { Site } from "../support/site.ts";
import { randomOf } from "./random.ts";

export const PRODUCTS = 40;
const BAD_NIGHTS = 0.35;
/** Few, so that a price comes back, and its clip is wanted again after it has left Redis. */
const PRICES = ["129.00", "149.00", "179.00", "199.00"];

/** What the shop charged on one night, and whether that night's file said so. */
export interface Night {
  prices: Record<string, string>;
  isBelievable: boolean;
  sha256: string;
}

/** A shop whose prices and products change each night, and whose file is now and then broken. */
export async function startRestlessShop(site: Site, seed: number) {
  const [shop, random] = [await startShop(site), randomOf(seed, "shop")];
  const pick = (values) => values[Math.floor(random() * values.length)];
  const placeholder = await photoOf("silver");
  let made = 0;
  const newRow = () => ({ sku: `P${++made}`, status: "active", price: pick(PRICES) });
  shop.rows = Array.from({ length: PRODUCTS }, newRow);

  /** The price is the last cell, so that a cut can fall inside it. */
  const fileOf = (rows) =>
    ["sku,name,description,category,image_url,status,price"]
      .concat(
        rows.map(
          ({ sku, status, price, photo = sku }) =>
            `${sku},Hat ${sku},Warm,Hats,${shop.origin}/photos/${photo}.jpg,${status},${price}`,
        ),
      )
      .join("\n")
      .concat("\n");
  const breakages = {
    cut: () => fileOf(shop.rows.slice(0, 1 + Math.floor(random() * shop.rows.length))).slice(0, -5),
    short: () => fileOf(shop.rows.slice(0, 2)),
    drafts: () => fileOf(shop.rows.map((row) => ({ ...row, status: "draft" }))),
    repeated: () => fileOf([...shop.rows, shop.rows[0]]),
    cents: () =>
      fileOf(shop.rows.map((row, place) => (place % 10 ? row : { ...row, price: row.price.replace(".", "") }))),
    placeholders: () => fileOf(shop.rows.map((row) => ({ ...row, photo: `missing-${row.sku}` }))),
    page: () => "<!DOCTYPE html><title>Maintenance</title>",
    error: () => 503,
  };
  shop.photo = (name) => (name.startsWith("missing-") ? placeholder : undefined);

  const nights: Night[] = [];
  function publish(answer, isBelievable: boolean) {
    shop.answer = answer;
    const prices = Object.fromEntries(shop.rows.map(({ sku, price }) => [sku, price]));
    nights.push({ prices, isBelievable, sha256: sha256(String(answer)) });
  }
  publish(fileOf(shop.rows), true);

  return {
    nights,
    follow: shop.follow,
    fetches: () => shop.requests.files.length,
    night({ mayBreak = true } = {}) {
      const isBad = mayBreak && random() < BAD_NIGHTS;
      for (let changes = 0; changes < 4; changes++) pick(shop.rows).price = pick(PRICES);
      // A product's first price has no earlier one to be held against, so none comes on a bad night.
      if (!isBad && nights.at(-1).isBelievable && random() < 0.3)
        shop.rows = [...shop.rows.toSpliced(shop.rows.indexOf(pick(shop.rows)), 1), newRow()];
      publish(isBad ? pick(Object.values(breakages))() : fileOf(shop.rows), !isBad);
    },
  };
}
