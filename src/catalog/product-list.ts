import { slicesOf } from "../base/lists.ts";
import type { Packs } from "../base/packs.ts";
import type { Product, ProductBatch } from "./product.ts";

/** How many are held at once to put them in another order. */
const REORDERED_AT_ONCE = 5000;

/** Products, some at a time. */
export type Products = AsyncIterable<Product[]> | Iterable<Product[]>;

/** A file's products, which stay packed. Each is known by its place in the list. */
export class ProductList {
  readonly #batches: Packs<ProductBatch>;
  readonly #ends: number[];

  /** `ends` has the place after each batch's last product. */
  constructor(batches: Packs<ProductBatch>, ends: number[]) {
    this.#batches = batches;
    this.#ends = ends;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Product[]> {
    for await (const { products } of this.#batches) yield products;
  }

  only(holds: (place: number) => boolean): AsyncIterable<Product[]> {
    const [batches, ends] = [this.#batches, this.#ends];
    return {
      async *[Symbol.asyncIterator]() {
        for (const [index, end] of ends.entries()) {
          const start = ends[index - 1] ?? 0;
          const chosen = Array.from({ length: end - start }, (_, at) => holds(start + at));
          if (chosen.includes(true)) yield (await batches.at(index)).products.filter((_, at) => chosen[at]);
        }
      },
    };
  }

  /** Those at these places, in that order. */
  async *at(places: number[]): AsyncGenerator<Product[]> {
    const ends = this.#ends;
    for (const some of slicesOf(places, REORDERED_AT_ONCE)) {
      const found = new Map<number, Product>();
      let [index, batch] = [-1, [] as Product[]];
      for (const place of some.toSorted((a, b) => a - b)) {
        if (place >= (ends[index] ?? 0)) {
          index = ends.findIndex((end) => place < end);
          batch = (await this.#batches.at(index)).products;
        }
        found.set(place, batch[place - (ends[index - 1] ?? 0)] as Product);
      }
      yield some.map((place) => found.get(place) as Product);
    }
  }
}

/** The first `count` for which the condition holds. */
export async function firstOf(products: Products, count: number, holds = (_: Product) => true): Promise<Product[]> {
  const found: Product[] = [];
  for await (const some of products) if (found.push(...some.filter(holds)) >= count) break;
  return found.slice(0, count);
}
