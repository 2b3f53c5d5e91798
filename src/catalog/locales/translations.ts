import { idText } from "../cells/text.ts";
import { LOCAL_FIELDS, TEXT_FIELDS } from "../fields.ts";
import { fold } from "../files/headers.ts";
import { type Row, Texts } from "../files/rows.ts";
import { cellOf, type Table } from "../files/table.ts";
import { note, stop } from "../findings.ts";
import { addColumn, type Layout, listHeaders } from "../formats/layout.ts";
import { SHEET } from "../formats/sheet.ts";
import { splitPriceHeader } from "../prices/currency.ts";
import type { Finding, ReadOptions } from "../product.ts";
import { type LocaleLayout, localeNames, marketNames } from "./locale-columns.ts";

/** One cell of a translations file. */
interface Translation {
  /** A product's id, or for a Shopify export with no handles its name. */
  product: string;
  locale: string;
  market: string;
  header: string;
  text: string;
}

const SHOPIFY_HEADERS = ["Type", "Identification", "Field", "Locale", "Default content", "Translated content"];
const SHOPIFY_FIELDS = new Map([
  ["title", "name"],
  ["body_html", "description"],
  ["product_type", "category"],
]);
const LOCALE_HEADERS = ["Locale", "Language", "Lang", "Sprache", "Язык", "Dil"];

export const TRANSLATIONS_HEADERS = [...SHOPIFY_HEADERS, ...LOCALE_HEADERS];

function columnAmong({ headers }: Table, names: string[]): number[] {
  return names.flatMap((name) => headers.flatMap((header, index) => (fold(header) === fold(name) ? index : [])));
}

/** Shopify's file knows a product by a number that the product export lacks. Its `handle` rows join the two. */
function* fromShopify(table: Table): Generator<Translation> {
  const columns = [...SHOPIFY_HEADERS, "Market"].map((name) => columnAmong(table, [name]));
  function* productRows() {
    for (const row of table.rows) {
      const [type = "", key = "", field = "", locale = "", original = "", text = "", market = ""] = columns.map((at) =>
        cellOf(row, at),
      );
      if (fold(type) === "product") yield { key: idText(key), field, locale, original, text, market };
    }
  }
  const names = new Map<string, string>();
  for (const { key, field, original } of productRows())
    if (field === "handle" || (field === "title" && !names.has(key))) names.set(key, idText(original));
  for (const { key, field, locale, text, market } of productRows()) {
    const header = SHOPIFY_FIELDS.get(field);
    if (header && text) yield { product: names.get(key) ?? key, locale, market, header, text };
  }
}

function idColumnOf(table: Table, { headers, columns }: Layout): number | undefined {
  return columnAmong(table, [headers[columns.id?.[0] ?? -1] ?? "id", ...(SHEET.columns.id ?? [])])[0];
}

function* fromSheet({ rows, headers }: Table, id: number, locale: number): Generator<Translation> {
  for (const { cells } of rows) {
    const about = { product: idText(cells[id] ?? ""), locale: cells[locale] ?? "", market: "" };
    for (const [index, header] of headers.entries()) {
      const text = cells[index];
      if (text && header && index !== id && index !== locale) yield { ...about, header, text };
    }
  }
}

function translationsIn(table: Table, layout: Layout): Iterable<Translation> | undefined {
  if (SHOPIFY_HEADERS.every((name) => columnAmong(table, [name]).length > 0)) return fromShopify(table);
  const [id, [locale]] = [idColumnOf(table, layout), columnAmong(table, LOCALE_HEADERS)];
  return id === undefined || locale === undefined ? undefined : fromSheet(table, id, locale);
}

/** The numbers of the catalog's rows, by what translations call them. A name counts only where one product has it. */
function rowsNamed(products: { has(product: string): boolean }, rows: Iterable<Row>, layout: Layout, idHeader: string) {
  const { headers, columns } = layout;
  // One product's ID may be another's SKU, so the column of the same name comes first.
  const namesake = headers.findIndex((header) => fold(header) === fold(idHeader));
  const ranks = [
    ...(namesake < 0 || namesake === columns.id?.[0] ? [] : [[[namesake]]]),
    [columns.id, columns.parent],
    [columns.sku, columns.key],
    [columns.name],
  ];
  const found = new Map<string, { rank: number; numbers: number[] }>();
  for (const row of rows) {
    for (const [rank, fields] of ranks.entries()) {
      for (const key of new Set(fields.map((field) => idText(cellOf(row, field))))) {
        const best = found.get(key);
        if (best?.rank === rank) best.numbers.push(row.number);
        else if (key && products.has(key) && !(best && best.rank < rank))
          found.set(key, { rank, numbers: [row.number] });
      }
    }
  }
  for (const [key, { rank, numbers }] of found) if (rank === ranks.length - 1 && numbers.length > 1) found.delete(key);
  return found;
}

function fieldOf(header: string, { headers, columns, format }: Layout) {
  const plain = splitPriceHeader(header)?.name ?? header;
  const isNamed = (names: (string | undefined)[] = []) => names.some((name) => name && fold(name) === fold(plain));
  return LOCAL_FIELDS.find(
    (field) =>
      isNamed([field, ...(columns[field] ?? []).map((index) => headers[index])]) ||
      isNamed(format.columns[field]) ||
      isNamed(SHEET.columns[field]),
  );
}

/** A translation that a locale of the plan takes. Of those for one cell, the lowest rank is the most exact. */
interface Placed {
  column: number;
  rank: number;
  /** Its place among the texts. */
  text: number;
}

function localeTaker(locale: string, layout: Layout, { locales = [], markets }: ReadOptions) {
  const [tags, places] = [localeNames(locale), [...marketNames(locale, markets?.[locale], locales[0] ?? locale), ""]];
  const added = new Map<string, number>();
  const place = ({ market, locale: tag, header }: Translation) => {
    const [byMarket, byTag] = [places.indexOf(fold(market)), tags.indexOf(fold(tag))];
    if (byMarket < 0 || byTag < 0) return undefined;
    const column = added.get(header) ?? addColumn(layout, `translations: ${header}`);
    added.set(header, column);
    return { column, rank: byMarket * tags.length + byTag };
  };
  return { locale, added, place };
}

/** Has the locale read its added columns before the catalog's own. A finding says that both files price it. */
function pointAt(added: Map<string, number>, locale: string, layout: Layout): Finding | undefined {
  const own = layout.locales.get(locale) as LocaleLayout;
  const hasPrices = own.columns.price !== undefined || own.columns.sale_price !== undefined;
  for (const [header, column] of added) {
    const field = fieldOf(header, layout);
    const name = layout.headers.find((other) => fold(other) === fold(header)) ?? header;
    const isText = TEXT_FIELDS.some((text) => text === field);
    if (field && !isText && hasPrices) {
      const reason = `Both the catalog and the translations give prices for ${locale}. Keep them in one of the two.`;
      return stop(null, "translations", header, reason);
    }
    if (field) own.columns[field] = [column, ...((isText && own.columns[field]) || [])];
    else own.others.set(name, [column, ...(own.others.get(name) ?? [])]);
  }
  return undefined;
}

/** Gives the locales new columns for their translations. Returns the way to put those after a row's own cells. */
export function addTranslations(
  table: Table,
  rows: Iterable<Row>,
  layout: Layout,
  options: ReadOptions,
  findings: Finding[],
): (row: Row) => void {
  const all = translationsIn(table, layout);
  if (!all) {
    const reason = `Translations are Shopify's export of them, or a sheet with the columns id, locale and the translated fields. This one has: ${listHeaders(table.headers)}.`;
    findings.push(stop(null, "translations", "", reason));
    return () => {};
  }

  const takers = [...layout.locales.keys()].map((locale) => localeTaker(locale, layout, options));
  const [texts, byProduct, tags] = [new Texts(), new Map<string, Placed[]>(), new Set<string>()];
  for (const one of all) {
    tags.add(one.locale);
    const placed = takers.flatMap(({ place }) => place(one) ?? []).map((at) => ({ ...at, text: texts.length }));
    if (placed.length === 0) continue;
    texts.push(one.text);
    const known = byProduct.get(one.product);
    if (known) known.push(...placed);
    else byProduct.set(one.product, placed);
  }
  const found = rowsNamed(byProduct, rows, layout, table.headers[idColumnOf(table, layout) ?? -1] ?? "Identification");
  const byRow = new Map<number, Placed[]>();
  for (const [product, placed] of byProduct)
    for (const number of found.get(product)?.numbers ?? [])
      byRow.set(number, byRow.get(number)?.concat(placed) ?? placed);

  const [conflict] = takers.flatMap(({ added, locale }) => pointAt(added, locale, layout) ?? []);
  const strays = [...byProduct.keys()].filter((product) => !found.has(product));
  const noteOn = (values: Iterable<string>, reason: string) =>
    findings.push(note(null, "translations", [...values].join(", "), reason));
  if (conflict) findings.push(conflict);
  else if (strays.length > 0) noteOn(strays, `The translations name ${strays.length} products that the catalog lacks.`);
  else if (byProduct.size === 0)
    noteOn(tags, `None of the translations is for a locale of the plan: ${options.locales?.join(", ")}.`);

  return ({ number, cells }) => {
    const placed = byRow.get(number)?.sort((a, b) => b.rank - a.rank || a.text - b.text);
    for (const { column, text } of placed ?? []) cells[column] = texts.at(text) as string;
  };
}
