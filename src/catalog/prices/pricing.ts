import { cellOf } from "../files/table.ts";
import { type Flaw, flaw } from "../findings.ts";
import type { Family } from "../grouping.ts";
import type { Item } from "../items.ts";
import type { LocalFields } from "../product.ts";
import { isFlaw, type Offer, offerOf, type PriceList } from "./offer.ts";

export type Prices = Pick<LocalFields, "price" | "compare_at_price" | "price_varies" | "currency">;

/** Undefined where the file gives no price. */
export type Priced = Prices | Flaw | undefined;

/** The rows that a shopper can buy. An inactive product keeps all its variants, so that it is listed whole. */
export function itemsOnSale({ head, others, headIsItem }: Family): Item[] {
  if (others.length === 0) return [head];
  const variants = others.filter((item) => item.role !== "attachment" && item.role !== "rule");
  if (variants.length === 0) return [head];
  const live = head.active ? variants.filter((item) => item.active) : variants;
  return headIsItem ? [head, ...live] : live;
}

/** The lowest price among a product's variants, or among the members of a grouped product. */
export function pricesOf({ head, others, members }: Family, onSale: Item[], list: PriceList): Priced {
  if (others.length === 0 && !members) return lowestOf(onSale, undefined, list);
  const rules = others.filter((item) => item.role === "rule" && cellOf(item, list.columns.price));
  const items = members?.filter((item) => item.active || !head.active) ?? onSale.concat(rules);
  const parent = list.format.variantsInheritPrice && head;
  // Sheets often price the product's own row, and leave its variants empty.
  return lowestOf(items, parent, list) ?? lowestOf([head], undefined, list);
}

/** One price that cannot be read leaves the lowest unknown. */
function lowestOf(items: Item[], parent: Item | undefined, list: PriceList): Priced {
  let lowest: Offer | undefined;
  let currency: string | null = null;
  let varies = false;
  for (const item of items) {
    const offer = offerOf(item, item === parent ? undefined : parent, list);
    if (isFlaw(offer)) return offer;
    if (!offer) continue;
    if (currency && offer.currency && currency !== offer.currency) {
      const reason = `The product's variants are priced in both ${currency} and ${offer.currency}. Use one currency.`;
      return flaw(item.number, "currency", offer.currency, reason);
    }
    currency ??= offer.currency;
    varies ||= lowest !== undefined && offer.value !== lowest.value;
    if (!lowest || isLower(offer, lowest)) lowest = offer;
  }
  return lowest && { price: lowest.value, compare_at_price: lowest.former, price_varies: varies, currency };
}

/** Among equal prices, the smallest former price is true of them all. */
function isLower(a: Offer, b: Offer): boolean {
  return (Number(a.value) - Number(b.value) || Number(a.former) - Number(b.former)) < 0;
}

export function missingPrice({ head }: Family, onSale: Item[], { columns }: PriceList): Flaw {
  if (!columns.price && !columns.sale_price && !columns.net_price) {
    const reason = "The file has no price column. Name yours in the plan, as in `columns: { price: Betrag }`.";
    return flaw(head.number, "price", "", reason);
  }
  const zero = [...onSale, head].find((item) => /\d/.test(cellOf(item, columns.price)));
  if (zero) return flaw(zero.number, "price", cellOf(zero, columns.price), "The price is zero. Fill in the real one.");
  return flaw(head.number, "price", "", "The product has no price. Fill it in.");
}
