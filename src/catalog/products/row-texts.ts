import { cached } from "../../base/memoize.ts";
import { bulletsIn, categoryText, isFormulaError, isNothing, oneLine, paragraphs, unescaped } from "../cells/text.ts";
import { type Columns, type Field, TEXT_FIELDS } from "../fields.ts";
import type { Row } from "../files/rows.ts";
import { cellOf } from "../files/table.ts";
import { type Flaw, flaw } from "../findings.ts";
import type { Format } from "../formats/format.ts";
import type { Layout } from "../formats/layout.ts";
import type { LocaleLayout } from "../locales/locale-columns.ts";

export type TextField = (typeof TEXT_FIELDS)[number] | "brand";

const CLEANERS: Record<TextField, (cell: string) => string> = {
  name: oneLine,
  description: paragraphs,
  category: categoryText,
  brand: oneLine,
  link: (cell) => cell,
};

/** Fields whose main column is not offered a second time under `columns`. */
const OFFERED: Field[] = ["id", ...TEXT_FIELDS, "brand", "image", "price", "compare_at_price", "currency"];

/** Reads a text from the first of its columns that has one, looking through `sources` in order. */
export function textReader(field: TextField, sources: Columns[], format: Format): (row: Row) => string {
  const indexes = sources.flatMap((columns) => columns[field] ?? []);
  const cleaned = (cell: string) => {
    // A product may be called "None".
    if (isFormulaError(cell) || (field !== "name" && isNothing(cell))) return "";
    return CLEANERS[field](format.backslashEscapes ? unescaped(cell) : cell);
  };
  const clean = field === "category" || field === "brand" ? cached(cleaned) : cleaned;
  return ({ cells }) => {
    for (const index of indexes) {
      const cell = cells[index];
      const text = cell && clean(cell);
      if (text) return text;
    }
    return "";
  };
}

/** The list items of the description that `textReader` has given for the row. */
export function bulletsOf(row: Row, description: string, sources: Columns[], format: Format): string[] | undefined {
  const cell = cellOf(row, sources[0]?.description) || cellOf(row, sources[1]?.description);
  return description ? bulletsIn(format.backslashEscapes ? unescaped(cell) : cell, description) : undefined;
}

export function lostLetters(row: Row, field: string, text: string): Flaw | undefined {
  const at = text.indexOf("\ufffd");
  if (at < 0) return undefined;
  const reason = "Letters were lost (\ufffd) before this file was saved. Type them in again, or export the file anew.";
  return flaw(row.number, field, text.slice(Math.max(0, at - 40)), reason);
}

/** Gives a locale's own cells of the other columns, the empty ones too. */
export function localColumnsOf(row: Row, { others }: LocaleLayout): Record<string, string> {
  return Object.fromEntries([...others].map(([header, indexes]) => [header, cellOf(row, indexes).normalize()]));
}

/** The cells of `stockColumns` are taken from `stocked`, so that they speak for the product and not for its first row. */
export function otherColumnsReader({ headers, columns, locales }: Layout, stockColumns: number[], read?: string[]) {
  const offered = new Set(OFFERED.map((field) => columns[field]?.[0]));
  const isRead = (header: string) => read?.includes(header) ?? true;
  const names = headers.map((header, index) =>
    offered.has(index) || !isRead(header) || headers.indexOf(header) < index ? "" : header,
  );
  const indexes = names.flatMap((name, index) => (name ? index : []));
  const [own] = locales.values();
  const all = [...names, ...[...locales.values()].flatMap(({ others }) => [...others.keys()])];
  // Copying one object keeps a header named `__proto__` an ordinary key.
  const blank = Object.fromEntries(all.flatMap((name) => (name && isRead(name) ? [[name, ""]] : [])));
  return (row: Row, stocked: Row): Record<string, string> => {
    const values = { ...blank };
    const take = (cell: string | undefined, name: string | undefined) => {
      if (cell && name) values[name] = cell.normalize();
    };
    for (const index of indexes) take(row.cells[index], names[index]);
    if (stocked !== row) for (const index of stockColumns) take(stocked.cells[index], names[index]);
    for (const [name, local] of own?.others ?? []) if (isRead(name)) take(cellOf(row, local), name);
    return values;
  };
}
