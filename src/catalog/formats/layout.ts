import { COLUMN_FIELDS, type Columns, FIELDS, type Field, OFFER_FIELDS, splitColumnKey } from "../fields.ts";
import { fold, wordSet, wordSetsOf } from "../files/headers.ts";
import type { Table } from "../files/table.ts";
import { note, shown, stop } from "../findings.ts";
import { type LocaleLayout, localeLayouts } from "../locales/locale-columns.ts";
import { meaningOf, splitPriceHeader } from "../prices/currency.ts";
import type { Finding, ReadOptions } from "../product.ts";
import type { Format } from "./format.ts";
import { formatOf } from "./format-of.ts";
import { likelyColumnFinder } from "./likely-columns.ts";
import { SHEET } from "./sheet.ts";

export interface Layout {
  format: Format;
  container: Table["container"];
  headers: string[];
  columns: Columns;
  /** By locale of the plan, the first one too. */
  locales: Map<string, LocaleLayout>;
  /** Where the cells come from that are put after a row's own. */
  added: string[];
  /** Where a header states it for the whole file. */
  currency?: string;
  /** The plan says which column shoppers pay, which settles what a sheet leaves open. */
  priceIsMapped: boolean;
}

/** Fields that read every column they find, where the others choose one. */
const SEVERAL = new Set<Field>([
  "description",
  "category",
  "status",
  "retired",
  "option",
  "open_discount",
  "more_images",
  "member_list",
]);
/** Fields that may read another's column. */
const SHARING = new Set<Field>(["sku", "key", "option", "availability", "stock_tracked"]);
const NUMBERED = new Set<Field>(["image", "more_images"]);
/** What is still looked for under other wordings in a shop's export, whose own prices and statuses the table knows. */
const LIKELY_IN_EXPORTS: Field[] = ["image", "sale_start", "sale_end"];
const MONEY = new Set<Field>(["price", "sale_price", "compare_at_price", "net_price"]);

export function chooseLayout(table: Table, options: ReadOptions, findings: Finding[]): Layout {
  const { headers } = table;
  const format = table.format ?? formatOf(new Set(headers.map(fold)));
  const mappings = mappedColumns(table, options.columns ?? {}, findings);
  const mapped = mappings.get(undefined) ?? {};
  const taken = new Set([...mappings.values()].flatMap((own) => Object.values(own).flat()));
  const columns = claimColumns(table, format, mapped, taken, options.currency, findings);

  const priceHeader = headers[columns.price?.[0] ?? -1] ?? "";
  if (!mapped.price && format.taxUnstated?.some((header) => fold(header) === fold(priceHeader))) {
    const reason =
      "This header leaves open whether prices include tax. They are shown as written: compare one with the shop.";
    findings.push(note(table.headerRow, "price", priceHeader, reason));
  }
  const namesOf = (field: Field) => [
    ...(mapped[field] ?? []).map((index) => headers[index] ?? ""),
    ...(format.columns[field] ?? []),
    ...(SHEET.columns[field] ?? []),
  ];
  return {
    format,
    container: table.container,
    headers,
    columns,
    added: [],
    priceIsMapped: mapped.price !== undefined,
    locales: localeLayouts({ table, taken, namesOf, mappings }, options, findings),
    currency: headers.map((header) => format.currencyInHeader?.exec(header)?.[1]).find(Boolean),
  };
}

/** The mapped columns, and those that the other fields find: by their known headers, then by likely ones. Adds them to `taken`. */
function claimColumns(
  table: Table,
  format: Format,
  mapped: Columns,
  taken: Set<number>,
  currency: string | undefined,
  findings: Finding[],
): Columns {
  const find = columnFinder(table, format, currency);
  const columns: Columns = { ...mapped };
  const unread = unreadFields(format, mapped, find("price", taken).length > 0);
  const claim = (fields: Field[], finder: typeof find) => {
    for (const field of fields) {
      if (columns[field] || unread.has(field) || (field === "net_price" && columns.price)) continue;
      const found = finder(field, SHARING.has(field) ? new Set() : taken);
      if (found.length === 0) continue;
      // Two counts of stock, as of two warehouses, are no reason to stop.
      columns[field] =
        SEVERAL.has(field) || NUMBERED.has(field) || field === "stock" ? found : oneOf(table, field, found, findings);
      for (const index of columns[field]) taken.add(index);
    }
  };
  claim(FIELDS, find);
  claim(format === SHEET ? FIELDS : LIKELY_IN_EXPORTS, likelyColumnFinder(table));
  if (columns.price) delete columns.net_price;
  return columns;
}

/** The fields that get no column, whatever headers the file has. */
function unreadFields(format: Format, mapped: Columns, hasOwnPrice: boolean): Set<Field> {
  // A mapped price beside the format's own is another price list, to which the format's sale and former prices do not apply.
  const unread = new Set<Field>(mapped.price && hasOwnPrice ? OFFER_FIELDS : []);
  if (format !== SHEET || mapped.price) unread.add("open_discount");
  // Only a locale's market has this one.
  unread.add("included");
  // Words would overrule the count that the plan names.
  if (mapped.stock) unread.add("availability");
  return unread;
}

export function headerAt({ headers, added }: Layout, index: number): string {
  return headers[index] ?? added[index - headers.length] ?? "";
}

/** Gives the index of a new column. */
export function addColumn({ headers, added }: Layout, source: string): number {
  return headers.length + added.push(source) - 1;
}

export function listHeaders(headers: string[]): string {
  const named = headers.filter(Boolean);
  return named.slice(0, 30).map(shown).join(", ") + (named.length > 30 ? ", …" : "");
}

/** By the locale that the plan gives them for, if any. */
function mappedColumns({ headers, headerRow }: Table, mapping: Record<string, string>, findings: Finding[]) {
  const mappings = new Map<string | undefined, Columns>();
  for (const [name, header] of Object.entries(mapping)) {
    const { field, locale } = splitColumnKey(name) ?? {};
    if (!field) {
      const reason = `The plan's \`columns:\` can map ${COLUMN_FIELDS.join(", ")}, but not this.`;
      findings.push(stop(null, "columns", name, reason));
      continue;
    }
    const exact = headers.indexOf(header);
    const index = exact >= 0 ? exact : headers.findIndex((other) => fold(other) && fold(other) === fold(header));
    mappings.set(locale, { ...mappings.get(locale), [field]: index >= 0 ? [index] : [] });
    if (index >= 0) continue;
    const reason = `The plan's \`columns:\` takes ${name} from "${shown(header)}", but the file has no such column. It has: ${listHeaders(headers)}.`;
    findings.push(stop(headerRow, field, header, reason));
  }
  return mappings;
}

/** Gives the columns of a field's first header that has values, or of all its headers for a field that reads several. */
function columnFinder({ headers, rows }: Table, format: Format, currency: string | undefined) {
  const all = headers.map((header, index) => {
    const name = fold(header);
    const priced = splitPriceHeader(header);
    const [, stem = name, number = 0] = /^(.*\D)(\d{1,3})$/.exec(name) ?? [];
    const [priceName, sign] = priced ? [fold(priced.name), priced.sign] : [];
    return { index, name, stem, number: Number(number), priceName, sign, sets: wordSetsOf(priced?.name ?? header) };
  });
  const hasValues = (index: number) => rows.isFilled(index);

  const named = (field: Field, header: string) => {
    const [name = "", end] = header.split("…").map(fold);
    if (end !== undefined) return all.filter((column) => column.name.startsWith(name) && column.name.endsWith(end));
    if (NUMBERED.has(field)) return all.filter(({ stem }) => stem === name).sort((a, b) => a.number - b.number);
    const exact = all.filter((column) => column.name === name);
    if (!MONEY.has(field)) return exact;
    // "Variant price" must win over "List price", so a sheet's other wordings cannot wait for the second round.
    const words = format === SHEET && field === "price" && wordSet(header);
    const reworded = words ? all.filter(({ sets }) => sets.includes(words)) : [];
    const priced = [exact, all.filter(({ priceName }) => priceName === name)].find(({ length }) => length) ?? reworded;
    const planned = priced.filter(({ sign }) => sign && meaningOf(sign)?.codes.includes(currency?.toUpperCase() ?? ""));
    return planned.length > 0 ? planned : priced;
  };

  return (field: Field, taken: Set<number>): number[] => {
    for (const names of [format.columns[field], SHEET.columns[field]]) {
      const matches = (names ?? [])
        .map((header) => named(field, header).flatMap(({ index }) => (taken.has(index) ? [] : [index])))
        .filter((indexes) => indexes.length > 0);
      if (matches.length === 0) continue;
      if (SEVERAL.has(field)) return matches.flat();
      // An empty price column stays the price: the next one is a different figure, not a stand-in.
      const filled =
        field === "price" || field === "stock_tracked" ? undefined : matches.find((indexes) => indexes.some(hasValues));
      return filled ?? matches[0] ?? [];
    }
    return [];
  };
}

/** Of columns that answer to the same name, the one with values. Two that disagree stop the import. */
function oneOf({ headers, headerRow, rows }: Table, field: Field, found: number[], findings: Finding[]): number[] {
  const [first, ...others] = found.filter((index) => rows.isFilled(index));
  if (first === undefined) return found.slice(0, 1);
  for (const { cells } of others.length > 0 ? rows : []) {
    const rival = others.find((index) => (cells[index] ?? "") !== (cells[first] ?? ""));
    if (rival === undefined) continue;
    const both = `Columns ${first + 1} ("${headers[first]}") and ${rival + 1} ("${headers[rival]}")`;
    const reason = `${both} could each be the ${field}, and they differ. Rename one, or choose with the plan's \`columns:\`.`;
    findings.push(stop(headerRow, field, headers[first] ?? "", reason));
    break;
  }
  return [first];
}
