import type { Family } from "../families/grouping.ts";
import type { Item } from "../families/items.ts";
import { cellOf } from "../files/table.ts";
import { type Flaw, flaw, isFlaw } from "../findings.ts";
import type { Prices } from "../product.ts";
import { type Offer, offerOf, type PriceList } from "./offer.ts";

/** Undefined where the file gives no price. */
export type Priced = Prices | Flaw | undefined;

/** The rows that the shop lists. An inactive product keeps all its variants, so that it is listed whole. */
export function itemsOnSale({ head, others, headIsItem }: Family): Item[] {
  if (others.length === 0) return [head];
  const variants = others.filter((item) => item.role !== "attachment" && item.role !== "rule");
  if (variants.length === 0) return [head];
  const live = head.active ? variants.filter((item) => item.active) : variants;
  return headIsItem ? [head, ...live] : live;
}

/** The rows whose prices count: the variants, or the members of a grouped product. */
export function pricedItems({ head, members }: Family, onSale: Item[]): Item[] {
  return members?.filter((item) => item.active || !head.active) ?? onSale;
}

/** The lowest price among `items`. A variant that has none in a locale's list has that of `shared`, the catalog's. */
export function pricesOf(family: Family, items: Item[], list: PriceList, shared?: PriceList): Priced {
  const { head, others, members } = family;
  if (others.length === 0 && !members) return lowestOf(items, undefined, list);
  const parent = list.format.variantsInheritPrice && head;
  // Sheets often price the product's own row, and leave its variants empty.
  return (
    lowestOf(members ? items : withRules(family, items, list), parent, list, shared) ??
    lowestOf([head], undefined, list)
  );
}

/** A rule that names a variant is that variant's price. Any other raises or lowers the product's own. */
function withRules({ head, others, headIsItem }: Family, items: Item[], { columns }: PriceList): Item[] {
  const rules = others.filter(
    (item) => item.role === "rule" && /[1-9]/.test(cellOf(item, columns.price) || cellOf(item, columns.surcharge)),
  );
  if (rules.length === 0) return items;
  const skusOf = (some: Item[]) => new Set(some.flatMap(({ sku }) => sku || []));
  const [listed, counted, ruled] = [
    skusOf(others.filter(({ role }) => role === "variant")),
    skusOf(items),
    skusOf(rules),
  ];
  const holds = ({ sku }: Item) => (listed.has(sku) ? counted.has(sku) : !headIsItem || items.includes(head));
  return [...items.filter((item) => item === head || !ruled.has(item.sku)), ...rules.filter(holds)];
}

/** One price that cannot be read leaves the lowest unknown. */
function lowestOf(items: Item[], parent: Item | undefined, list: PriceList, shared?: PriceList): Priced {
  const offerIn = (from: PriceList, item: Item) => offerOf(item, item === parent ? undefined : parent, from);
  const own = shared && items.map((item) => offerIn(list, item)).find(Boolean);
  let lowest: Offer | undefined;
  let currency: string | null = null;
  let varies = false;
  for (const item of items) {
    const listed = offerIn(list, item);
    const offer = listed ?? (shared && own ? offerIn(shared, item) : undefined);
    if (isFlaw(offer)) return offer;
    if (!offer) continue;
    if (!listed && own && !isFlaw(own) && own.currency !== offer.currency) {
      const reason = `This variant has no price in ${own.currency ?? "this locale"}, so the product's lowest is not known. Fill it in.`;
      return flaw(item.number, "price", "", reason);
    }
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
