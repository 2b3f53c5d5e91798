import { LOCAL_FIELDS, TEXT_FIELDS } from "../fields.ts";
import { fold } from "../files/headers.ts";
import { cellOf, type Row, type Table } from "../files/table.ts";
import { note, stop } from "../findings.ts";
import { addColumn, type Layout, listHeaders } from "../formats/layout.ts";
import { SHEET } from "../formats/sheet.ts";
import { splitPriceHeader } from "../prices/currency.ts";
import type { Finding, ReadOptions } from "../product.ts";
import { idText } from "../text.ts";
import { localeNames, marketNames } from "./locale-columns.ts";

/** One cell of a translations file. */
interface Translation {
  row: number;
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
function fromShopify(table: Table): Translation[] {
  const columns = [...SHOPIFY_HEADERS, "Market"].map((name) => columnAmong(table, [name]));
  const rows = table.rows.flatMap((row) => {
    const [type, key = "", field = "", locale = "", original = "", text = "", market = ""] = columns.map((at) =>
      cellOf(row, at),
    );
    return fold(type ?? "") === "product"
      ? { row: row.number, key: idText(key), field, locale, original, text, market }
      : [];
  });
  const originals = (name: string) =>
    new Map(rows.flatMap(({ key, field, original }) => (field === name ? [[key, original]] : [])));
  const [handles, titles] = [originals("handle"), originals("title")];
  return rows.flatMap(({ key, field, ...rest }) => {
    const header = SHOPIFY_FIELDS.get(field);
    return header ? { ...rest, header, product: idText(handles.get(key) ?? titles.get(key) ?? key) } : [];
  });
}

function idColumnOf(table: Table, { headers, columns }: Layout): number | undefined {
  return columnAmong(table, [headers[columns.id?.[0] ?? -1] ?? "id", ...(SHEET.columns.id ?? [])])[0];
}

function fromSheet(table: Table, layout: Layout): Translation[] | undefined {
  const id = idColumnOf(table, layout);
  const [locale] = columnAmong(table, LOCALE_HEADERS);
  if (id === undefined || locale === undefined) return undefined;
  return table.rows.flatMap(({ number, cells }) => {
    const about = { row: number, product: idText(cells[id] ?? ""), locale: cells[locale] ?? "", market: "" };
    return table.headers.flatMap((header, index) =>
      index === id || index === locale || !header ? [] : { ...about, header, text: cells[index] ?? "" },
    );
  });
}

/** The catalog's rows by all that a translation may call them. A name counts only where one product has it. */
function rowFinder(rows: Row[], { headers, columns }: Layout, idHeader: string): (product: string) => Row[] {
  const indexOf = (...fields: (number[] | undefined)[]) => {
    const index = new Map<string, Row[]>();
    for (const row of rows)
      for (const key of new Set(fields.map((field) => idText(cellOf(row, field))).filter(Boolean)))
        if (!index.get(key)?.push(row)) index.set(key, [row]);
    return index;
  };
  // One product's ID may be another's SKU, so the column of the same name comes first.
  const namesake = headers.findIndex((header) => fold(header) === fold(idHeader));
  const isOwnId = namesake < 0 || namesake === columns.id?.[0];
  const indexes = [
    ...(isOwnId ? [] : [indexOf([namesake])]),
    indexOf(columns.id, columns.parent),
    indexOf(columns.sku, columns.key),
  ];
  const names = indexOf(columns.name);
  return (product) =>
    indexes.map((index) => index.get(product)).find(Boolean) ??
    (names.get(product)?.length === 1 ? (names.get(product) as Row[]) : []);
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

/** Puts each translation after the cells of its product's rows, and has its locale read it before the catalog's own. */
export function addTranslations(
  table: Table,
  rows: Row[],
  layout: Layout,
  { locales = [], markets }: ReadOptions,
): Finding[] {
  const isShopifys = SHOPIFY_HEADERS.every((name) => columnAmong(table, [name]).length > 0);
  const all = (isShopifys ? fromShopify(table) : fromSheet(table, layout))?.filter(({ text }) => text);
  if (!all) {
    const reason = `Translations are Shopify's export of them, or a sheet with the columns id, locale and the translated fields. This one has: ${listHeaders(table.headers)}.`;
    return [stop(null, "translations", "", reason)];
  }
  const rowsOf = rowFinder(rows, layout, table.headers[idColumnOf(table, layout) ?? -1] ?? "Identification");
  const [used, strays] = [new Set<Translation>(), new Set<string>()];
  for (const [locale, own] of layout.locales) {
    const [tags, places] = [localeNames(locale), [...marketNames(locale, markets?.[locale], locales[0] ?? locale), ""]];
    const rankOf = (one: Translation) => [places.indexOf(fold(one.market)), tags.indexOf(fold(one.locale))] as const;
    const ranked = all.map((one) => ({ one, rank: rankOf(one) })).filter(({ rank }) => !rank.includes(-1));
    const added = new Map<string, number>();
    // The most exact is written last.
    for (const { one } of ranked.sort((a, b) => b.rank[0] - a.rank[0] || b.rank[1] - a.rank[1])) {
      const column = added.get(one.header) ?? addColumn(layout, `translations: ${one.header}`);
      added.set(one.header, column);
      for (const { cells } of rowsOf(one.product)) cells[column] = one.text;
      if (rowsOf(one.product).length > 0) used.add(one);
      else strays.add(one.product);
    }
    const hasPrices = own.columns.price !== undefined || own.columns.sale_price !== undefined;
    for (const [header, column] of added) {
      const field = fieldOf(header, layout);
      const name = layout.headers.find((other) => fold(other) === fold(header)) ?? header;
      const isText = TEXT_FIELDS.some((text) => text === field);
      if (field && !isText && hasPrices) {
        const reason = `Both the catalog and the translations give prices for ${locale}. Keep them in one of the two.`;
        return [stop(null, "translations", header, reason)];
      }
      if (field) own.columns[field] = [column, ...((isText && own.columns[field]) || [])];
      else own.others.set(name, [column, ...(own.others.get(name) ?? [])]);
    }
  }
  if (strays.size > 0)
    return [
      note(
        null,
        "translations",
        [...strays].join(", "),
        `The translations name ${strays.size} products that the catalog lacks.`,
      ),
    ];
  const reason = `None of the translations is for a locale of the plan: ${locales.join(", ")}.`;
  return used.size > 0
    ? []
    : [note(null, "translations", [...new Set(all.map(({ locale }) => locale))].join(", "), reason)];
}
