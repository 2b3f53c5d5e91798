import { type Fault, fault } from "./findings.ts";
import type { Family } from "./grouping.ts";
import type { Item } from "./items.ts";
import { isFault, type Offer, offerOf, type PriceList } from "./offer.ts";
import type { LocalFields } from "./product.ts";
import { cellOf } from "./table.ts";

export type Prices = Pick<LocalFields, "price" | "compare_at_price" | "price_varies" | "currency">;

/** The rows that a shopper can buy. An inactive product keeps all its variants, so that it is listed whole. */
export function itemsOnSale({ head, others, headIsItem }: Family): Item[] {
  const variants = others.filter((item) => item.role !== "attachment" && item.role !== "rule");
  if (variants.length === 0) return [head];
  const live = head.active ? variants.filter((item) => item.active) : variants;
  return headIsItem ? [head, ...live] : live;
}

/** The lowest price among a product's variants. One that cannot be read leaves the lowest unknown. */
export function pricesOf(family: Family, onSale: Item[], list: PriceList): Prices | Fault | undefined {
  const { head, others, members } = family;
  const parent = list.format.variantsInheritPrice ? head : undefined;
  const rules = others.filter((item) => item.role === "rule" && cellOf(item, list.columns.price));
  const items = members?.length ? members.filter((item) => item.active || !head.active) : onSale.concat(rules);

  const offers: Offer[] = [];
  for (const item of items) {
    const offer = offerOf(item, item === head ? undefined : parent, list);
    if (isFault(offer)) return offer;
    if (!offer) continue;
    const other = offers.find(({ currency }) => currency !== null)?.currency;
    if (other && offer.currency && other !== offer.currency) {
      const reason = `The product's variants are priced in both ${other} and ${offer.currency}. Use one currency.`;
      return fault(item.number, "currency", offer.currency, reason);
    }
    offers.push(offer);
  }
  if (offers.length === 0) {
    // Sheets often price the product's own row, and leave its variants empty.
    return items.length === 0 || items.includes(head)
      ? undefined
      : pricesOf({ ...family, members: undefined }, [head], list);
  }
  // Among equals, the smallest former price: it is true of them all.
  const lowest = offers.reduce((a, b) =>
    (Number(a.value) - Number(b.value) || Number(a.former) - Number(b.former)) <= 0 ? a : b,
  );
  return {
    price: lowest.value,
    compare_at_price: lowest.former,
    price_varies: offers.some(({ value }) => value !== lowest.value),
    currency: offers.find(({ currency }) => currency !== null)?.currency ?? null,
  };
}

export function missingPrice({ head }: Family, onSale: Item[], { columns }: PriceList): Fault {
  if (!columns.price && !columns.sale_price && !columns.net_price) {
    const reason = "The file has no price column. Name yours in the plan, as in `columns: { price: Betrag }`.";
    return fault(head.number, "price", "", reason);
  }
  const zero = [...onSale, head].find((item) => /\d/.test(cellOf(item, columns.price)));
  if (zero) return fault(zero.number, "price", cellOf(zero, columns.price), "The price is zero. Fill in the real one.");
  return fault(head.number, "price", "", "The product has no price. Fill it in.");
}
