import { type Columns, type Field, TEXT_FIELDS } from "./fields.ts";
import { type Fault, fault } from "./findings.ts";
import type { Family } from "./grouping.ts";
import { damageTo, isFormulaError } from "./id-checks.ts";
import { imagesOf } from "./images.ts";
import type { Item } from "./items.ts";
import type { Layout } from "./layout.ts";
import { isFault, type PriceList } from "./offer.ts";
import { moneyReader } from "./price-cells.ts";
import { itemsOnSale, missingPrice, type Prices, pricesOf } from "./pricing.ts";
import type { Finding, LocalFields, Product, ReadOptions } from "./product.ts";
import { cellOf, type Row } from "./table.ts";
import { categoryText, oneLine, paragraphs, unescaped } from "./text.ts";

type TextField = (typeof TEXT_FIELDS)[number] | "brand";
type Report = (fault: Fault, action: Finding["action"], locale?: string) => void;

const CLEANERS: Record<TextField, (cell: string) => string> = {
  name: (cell) => (isFormulaError(cell) ? "" : oneLine(cell)),
  description: paragraphs,
  category: categoryText,
  brand: oneLine,
  link: (cell) => cell,
};

/** Fields whose main column is not offered a second time under `columns`. */
const OFFERED: Field[] = ["id", ...TEXT_FIELDS, "brand", "image", "price", "compare_at_price", "currency"];

/** Does once what is the same for every row, and returns the function that makes one product. */
export function productBuilder(items: Item[], layout: Layout, options: ReadOptions, findings: Finding[]) {
  const { format, headers, columns } = layout;
  const priceList = (own: Columns): PriceList => {
    const read = moneyReader(items, own, layout, options.currency);
    return { format, headers, columns: own, read, now: options.now };
  };
  const basePrices = priceList(columns);
  const locales = [...layout.locales].map(([locale, own]) => ({ locale, own, prices: priceList(own) }));
  const [ownLocale, ...otherLocales] = locales;
  const otherColumns = otherColumnsReader(layout);
  const needsPrice = options.needsPrice ?? true;
  const noPrice: Prices = {
    price: null,
    compare_at_price: null,
    price_varies: false,
    currency: options.currency?.toUpperCase() ?? null,
  };
  const noName =
    (columns.name ?? ownLocale?.own.name)
      ? "The product has no name. Fill it in."
      : "The file has no name column. Name yours in the plan, as in `columns: { name: Modell }`.";
  const noImage =
    (columns.image ?? columns.more_images)
      ? "The product has no image. Give a photo's URL or path."
      : "The file has no image column. Add `image_url`, or name yours in the plan, as in `columns: { image: Ansicht }`.";

  const textOf = (row: Row, field: TextField, from: Columns | undefined): string => {
    for (const index of from?.[field] ?? []) {
      const cell = row.cells[index];
      const text = cell && CLEANERS[field](format.backslashEscapes ? unescaped(cell) : cell);
      if (text) return text;
    }
    return "";
  };

  return (family: Family): Product => {
    const { id, head } = family;
    const rows = [head, ...family.others];
    const onSale = itemsOnSale(family);
    const active = head.active && onSale.length > 0;
    const report: Report = (fault, action, locale) => {
      if (active) findings.push({ ...fault, ...(id && { product: id }), ...(locale && { locale }), action });
    };
    const misshapen = rows.concat(family.members ?? []).find((item) => item.misshapen)?.misshapen;
    const read = (list: PriceList) => (misshapen ? undefined : pricesOf(family, onSale, list));
    const text = (field: TextField) => textOf(head, field, ownLocale?.own) || textOf(head, field, columns);

    const base = read(basePrices);
    const own = ownLocale?.own.price && read(ownLocale.prices);
    const prices = own ?? base;
    const known = prices && !isFault(prices) ? prices : noPrice;
    const product: Product = {
      id,
      row: head.number,
      name: text("name"),
      description: text("description"),
      category: text("category"),
      brand: text("brand"),
      link: text("link"),
      price: known.price,
      compare_at_price: known.compare_at_price,
      price_varies: known.price_varies,
      currency: known.currency,
      images: imagesOf(active ? rows.filter((item) => item.active) : rows, columns),
      active,
      skus: skusOf(id, onSale, report),
      columns: otherColumns(head),
      locales: {},
    };

    for (const { locale, own: localColumns, prices: list } of otherLocales) {
      const fields: Partial<LocalFields> = {};
      for (const field of TEXT_FIELDS) {
        const value = textOf(head, field, localColumns);
        if (value) fields[field] = value;
        if (value.includes("\ufffd")) report(lostLetters(head, field, value), "skip_locale", locale);
      }
      // A price that the file gives for the first locale is not the one that other locales fall back to.
      const local = localPrices(family, onSale, list, read(list)) ?? (own ? base : undefined);
      if (isFault(local)) report(local, needsPrice ? "skip_locale" : "note", locale);
      product.locales[locale] = Object.assign(fields, isFault(local) ? { ...noPrice, currency: null } : local);
    }

    if (misshapen) {
      report(misshapen, "skip_row");
      return product;
    }
    if (!product.name) report(fault(head.number, "name", cellOf(head, columns.name), noName), "skip_row");
    if (product.images.length === 0)
      report(fault(head.number, "image", cellOf(head, columns.image), noImage), "skip_row");
    if (known === noPrice) {
      const list = ownLocale?.own.price && !columns.price ? ownLocale.prices : basePrices;
      report(isFault(prices) ? prices : missingPrice(family, onSale, list), needsPrice ? "skip_row" : "note");
    }
    for (const field of ["id", "name", "brand", "category", "description"] as const) {
      if (!product[field].includes("\ufffd")) continue;
      report(lostLetters(head, field, product[field]), field === "id" || field === "name" ? "skip_row" : "note");
    }
    return product;
  };
}

/** An empty cell leaves the locale with the catalog's price. A zero, or a sale with no price beside it, must not. */
function localPrices(family: Family, onSale: Item[], list: PriceList, found: Prices | Fault | undefined) {
  if (found || !onSale.some((item) => cellOf(item, list.columns.price))) return found;
  return missingPrice(family, onSale, list);
}

function lostLetters(row: Row, field: string, text: string): Fault {
  const from = Math.max(0, text.indexOf("\ufffd") - 40);
  const reason = "Letters were lost (�) before this file was saved. Type them in again, or export the file anew.";
  return fault(row.number, field, text.slice(from), reason);
}

function skusOf(id: string, onSale: Item[], report: Report): string[] {
  const skus = new Set<string>();
  for (const { sku, number } of onSale) {
    const damage = sku !== id && damageTo(sku);
    if (damage) report(fault(number, "sku", sku, `Feeds leave this SKU out. ${damage}`), "note");
    else if (sku) skus.add(sku);
  }
  return skus.size > 0 ? [...skus].sort() : id ? [id] : [];
}

function otherColumnsReader({ headers, columns }: Layout): (row: Row) => Record<string, string> {
  const offered = new Set(OFFERED.map((field) => columns[field]?.[0]));
  const others = headers
    .map((header, index) => ({ header, index }))
    .filter(({ header, index }) => header && !offered.has(index) && headers.indexOf(header) === index);
  // Copying one object keeps every product's shape the same, and a header named `__proto__` an ordinary key.
  const blank = Object.fromEntries(others.map(({ header }) => [header, ""]));
  return ({ cells }) => {
    const values = { ...blank };
    for (const { header, index } of others) {
      const cell = cells[index];
      if (cell) values[header] = cell.normalize();
    }
    return values;
  };
}
