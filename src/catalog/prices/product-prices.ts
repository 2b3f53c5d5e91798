import { cached } from "../../base/memoize.ts";
import type { Family } from "../families/grouping.ts";
import type { Item } from "../families/items.ts";
import type { Columns } from "../fields.ts";
import { cellOf } from "../files/table.ts";
import { type Flaw, flaw, isFlaw } from "../findings.ts";
import type { Layout } from "../formats/layout.ts";
import type { LaterPrices, Prices, Product, ReadOptions } from "../product.ts";
import type { PriceList } from "./offer.ts";
import { moneyReader } from "./price-cells.ts";
import { missingPrice, type Priced, pricesOf } from "./pricing.ts";
import { readDates } from "./sale-dates.ts";

/** Videos are made ahead for this many changes of price, among this many dates, this far from now. */
const AHEAD = { turns: 6, looks: 24, ms: 400 * 86_400_000 };

export const NO_PRICE: Prices = { price: null, compare_at_price: null, price_varies: false, currency: null };

/** A product's prices at one time. */
interface PricesAt {
  own: Prices | Flaw;
  /** For the locales after the first. Undefined for one that has the first's. */
  locales: Priced[];
}

export interface PricesInTime extends PricesAt, Pick<Product, "later" | "price_until"> {
  /** What will be wrong with a price once a sale has begun or ended. */
  coming?: Flaw;
}

interface LocalList {
  tag: string;
  list: PriceList | undefined;
  /** What its shoppers pay in, where that is known. */
  currency: string | undefined;
}

/** A locale's sale with no dates of its own runs when the catalog's does. */
function withSaleTimes(own: Columns, { sale_start, sale_end, sale_period, sale_switch }: Columns): Columns {
  const hasDates = own.sale_start ?? own.sale_end ?? own.sale_period;
  return { sale_switch, ...(!hasDates && { sale_start, sale_end, sale_period }), ...own };
}

/** Prices a catalog's products in each locale, now and after each start or end of a dated sale. */
export class ProductPricer {
  readonly #now: number;
  readonly #clock = { now: 0, turn: 0 };
  readonly #base: PriceList;
  readonly #own: LocalList | undefined;
  readonly #others: LocalList[];

  /** `items` are all of the file's, which are read only to settle a doubt about its decimal mark. */
  constructor(items: Iterable<Item>, layout: Layout, { now, currency, timezone }: ReadOptions) {
    const { format, headers, priceIsMapped } = layout;
    const datesFrom = cached((start) => cached((end) => readDates(start, end, timezone)));
    const datesOf = (start: string, end: string) => datesFrom(start)(end);
    const listOf = (columns: Columns, usual = currency): PriceList => {
      const read = moneyReader(items, columns, layout, usual);
      return { format, headers, columns, read, datesOf, clock: this.#clock, priceIsMapped };
    };
    this.#now = now.getTime();
    this.#base = listOf(layout.columns);
    [this.#own, ...this.#others] = [...layout.locales].map(([tag, { columns, currency }], place) => {
      const hasPrices = columns.price ?? (place > 0 ? columns.sale_price : undefined);
      return { tag, currency, list: hasPrices && listOf(withSaleTimes(columns, layout.columns), currency) };
    });
  }

  price(family: Family, items: Item[]): PricesInTime {
    const priced: PricesInTime = this.#at(this.#now, family, items);
    if (!Number.isFinite(this.#clock.turn)) return priced;
    const later: LaterPrices[] = [];
    for (let [last, looks] = [JSON.stringify(priced), 0]; Number.isFinite(this.#clock.turn); looks++) {
      const from = this.#clock.turn;
      const isInReach = later.length < AHEAD.turns && looks < AHEAD.looks && from < this.#now + AHEAD.ms;
      const next = isInReach ? this.#at(from, family, items) : undefined;
      if (JSON.stringify(next) === last) continue;
      priced.coming ??=
        next && [next.own, ...next.locales.filter((_, place) => !isFlaw(priced.locales[place]))].find(isFlaw);
      if (!next || isFlaw(next.own)) {
        priced.price_until = from;
        break;
      }
      const locales = this.#others.flatMap(({ tag }, place) => {
        const local = next.locales[place];
        return local ? [[tag, isFlaw(local) ? NO_PRICE : local] as const] : [];
      });
      later.push({ from, ...next.own, locales: Object.fromEntries(locales) });
      last = JSON.stringify(next);
    }
    return later.length > 0 ? { ...priced, later } : priced;
  }

  #at(now: number, family: Family, items: Item[]): PricesAt {
    this.#clock.now = now;
    this.#clock.turn = Number.POSITIVE_INFINITY;
    const base = pricesOf(family, items, this.#base);
    const first = this.#own && this.#local(family, items, this.#own, base);
    const own =
      first ?? base ?? missingPrice(family, items, (!this.#base.columns.price && this.#own?.list) || this.#base);
    // A price under the first locale's name is not the one that the other locales share.
    const locales = this.#others.map((other) => this.#local(family, items, other, base ?? own) ?? (first && base));
    return { own, locales };
  }

  /** Only an empty cell leaves a locale with the catalog's price, and its own price never borrows that one's currency. */
  #local(family: Family, items: Item[], { tag, list, currency }: LocalList, shared: Priced): Priced {
    const priced = list && pricesOf(family, items, list, this.#base);
    const sharedCurrency = isFlaw(shared) ? undefined : shared?.currency;
    if (priced) {
      if (isFlaw(priced) || priced.currency || !sharedCurrency) return priced;
      const reason = `This locale's price names no currency, and may not be in ${sharedCurrency}. Write its code beside the number, or set the plan's \`currency:\`.`;
      return flaw(family.head.number, "currency", priced.price ?? "", reason);
    }
    if (list && items.some((item) => cellOf(item, list.columns.price))) return missingPrice(family, items, list);
    if (!currency || !sharedCurrency || currency === sharedCurrency) return undefined;
    const reason = `Shoppers in ${tag} pay in ${currency}, and the file has this price only in ${sharedCurrency}. Give the product a price in that market, or set \`markets: { ${tag}: { currency: ${sharedCurrency} } }\` if they do pay that.`;
    return flaw(family.head.number, "price", "", reason);
  }
}
