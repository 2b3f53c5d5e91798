import { shown } from "../../catalog/findings.ts";
import type { Product } from "../../catalog/product.ts";
import type { Snapshot } from "../../evidence/import-files.ts";
import type { ProductChange } from "../../lifecycle/catalogs/import.ts";
import type { PlanReader } from "../../plan/figures.ts";
import { pricingIn } from "../../plan/locale.ts";
import { photosIn } from "../photos/placeholders.ts";

/** An import's report names this many changes, and counts the rest. */
const MOST_NAMED = 10_000;
const PRICES = ["price", "compare_at_price"];

type Seen = Pick<Snapshot, "product" | "photos">;

function fieldsOf(product: Product, reader: PlanReader): Map<string, string> {
  const { price, compare_at_price, price_varies, currency, name, description, category, brand, link, skus } = product;
  const own = { price, compare_at_price, price_varies, currency, name, description, category, brand, link, skus };
  const fields = [
    ...Object.entries(own),
    ["sold_out", product.sold_out] as const,
    ["not_sold_in", product.excluded] as const,
    [
      "later_prices",
      product.later?.map((later) => `${later.price} from ${new Date(later.from).toISOString()}`),
    ] as const,
    ...Object.entries(product.locales).flatMap(([locale, { bullets, columns = {}, ...local }]) =>
      [...Object.entries(local), ...reader.columnsOf({ columns })].map(
        ([field, value]) => [`${field}_${locale}`, value] as const,
      ),
    ),
    ...reader.columnsOf(product).map(([header, cell]) => [`columns.${header}`, cell] as const),
  ];
  return new Map(fields.flatMap(([field, value]) => (value && String(value) ? [[field, String(value)]] : [])));
}

export function comingOrGoing(product: string, old: string | undefined, now: string | undefined): ProductChange {
  return {
    product,
    field: "product",
    old: old === undefined ? null : shown(old),
    new: now === undefined ? null : shown(now),
  };
}

export function changesBetween(older: Seen | undefined, newer: Seen, reader: PlanReader): ProductChange[] {
  const { id: product, name } = newer.product;
  if (!older) return [comingOrGoing(product, undefined, name)];
  const [was, is] = [fieldsOf(older.product, reader), fieldsOf(newer.product, reader)];
  const changes = [...new Set([...was.keys(), ...is.keys()])].flatMap((field): ProductChange[] => {
    const [old, now] = [was.get(field), is.get(field)];
    // A product has only the columns that its plan read.
    const isNewlyRead =
      field.startsWith("columns.") && !Object.hasOwn(older.product.columns, field.slice("columns.".length));
    if (old === now || isNewlyRead) return [];
    const change = { product, field, old: old ? shown(old) : null, new: now ? shown(now) : null };
    const price = PRICES.find((name) => field === name || (field.startsWith(`${name}_`) && !field.includes("varies")));
    const currencyOf = (seen: Seen) => pricingIn(seen.product, field.slice(`${price}_`.length)).currency;
    return [price ? { ...change, currencies: [currencyOf(older), currencyOf(newer)] } : change];
  });
  const [before, after] = [photosIn(older), photosIn(newer)];
  const place = [0, 1, 2].find((at) => before[at]?.sha256 !== after[at]?.sha256);
  if (place === undefined) return changes;
  const [old = null, now = null] = [before[place], after[place]].map(
    (use) => use && shown(use.image.split("?")[0] ?? ""),
  );
  return [...changes, { product, field: "image", old, new: now }];
}

/** Keeps an import's changes in the order in which a person wants to see them: removals, prices, the rest, additions. */
export class ChangeList {
  count = 0;
  readonly #ranks: ProductChange[][] = [[], [], [], []];

  add(changes: ProductChange[]): void {
    for (const change of changes) {
      const rank = change.field === "product" ? (change.new === null ? 0 : 3) : change.currencies ? 1 : 2;
      const list = this.#ranks[rank] as ProductChange[];
      if (list.length < MOST_NAMED) list.push(change);
      this.count++;
    }
  }

  get named(): ProductChange[] {
    return this.#ranks.flat().slice(0, MOST_NAMED);
  }
}
