import type { Product } from "./product.ts";

const SAMPLE = { products: 200, characters: 300 };

/** What a file holds, in sum. All but `products` and `soldOut` are of the active ones. */
export interface Census {
  products: number;
  active: number;
  priced: number;
  /** Of the priced ones. */
  withoutCurrency: number;
  currencies: string[];
  soldOut: number;
  inStock: number;
  /** The first few, with the start of their descriptions. */
  sample: Pick<Product, "id" | "name" | "description" | "price" | "compare_at_price" | "currency" | "images">[];
}

export function noCensus(): Census {
  return { products: 0, active: 0, priced: 0, withoutCurrency: 0, currencies: [], soldOut: 0, inStock: 0, sample: [] };
}

export function addToCensus(census: Census, product: Product): Census {
  const { id, name, description, price, compare_at_price, currency, images, active, sold_out: isSoldOut } = product;
  census.products++;
  if (isSoldOut) census.soldOut++;
  if (!active) return census;
  if (census.active++ < SAMPLE.products) {
    const start = description.slice(0, SAMPLE.characters);
    census.sample.push({ id, name, description: start, price, compare_at_price, currency, images: images.slice(0, 1) });
  }
  if (!isSoldOut) census.inStock++;
  if (price === null) return census;
  census.priced++;
  if (currency === null) census.withoutCurrency++;
  else if (!census.currencies.includes(currency)) census.currencies.push(currency);
  return census;
}
