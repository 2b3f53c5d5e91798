import { readDates } from "../catalog/prices/sale-dates.ts";
import type { Product } from "../catalog/product.ts";
import type { Plan, Template } from "./schema.ts";

/* When a price holds, and when a campaign runs. Times are epoch milliseconds. */

/** The end is not part of it. */
export type Span = [from: number, until: number];

export const NEVER = Number.MAX_SAFE_INTEGER;

/** A product with the prices that it has for some time. */
export interface Period {
  span: Span;
  product: Product;
}

export function isCampaign({ from, until }: Template): boolean {
  return from !== undefined || until !== undefined;
}

/** NaN for a time that is not in the calendar. */
export function spanOf({ from = "", until = "" }: Template, { timezone }: Plan): Span {
  const { starts, ends } = readDates(from, until, timezone);
  return [Math.max(0, starts[0] ?? Number.NaN), Math.min(NEVER, ends[0] ?? Number.NaN)];
}

export function overlapOf(one: Span, other: Span): Span | undefined {
  const span: Span = [Math.max(one[0], other[0]), Math.min(one[1], other[1])];
  return span[0] < span[1] ? span : undefined;
}

export function periodsOf(product: Product): Period[] {
  const { later = [] } = product;
  return [0, ...later.map(({ from }) => from)].map((from, place) => ({
    span: [from, later[place]?.from ?? NEVER],
    product: productAt(product, from),
  }));
}

export function productAt(product: Product, time: number): Product {
  const period = product.later?.findLast(({ from }) => from <= time);
  if (!period) return product;
  const { from, locales: local, ...prices } = period;
  const locales = Object.entries(product.locales).map(([locale, fields]) => {
    const { price, compare_at_price, price_varies, currency, ...texts } = fields;
    return [locale, { ...texts, ...local[locale] }];
  });
  const later = product.later?.filter((next) => next.from > time);
  return { ...product, ...prices, locales: Object.fromEntries(locales), later: later?.length ? later : undefined };
}
