import { oncePerKey } from "../base/memoize.ts";
import { fold } from "./files/headers.ts";
import { cellOf, type Row } from "./files/table.ts";
import type { Flaw } from "./findings.ts";
import type { RowRole } from "./formats/format.ts";
import type { Layout } from "./formats/layout.ts";
import { idText, unguarded } from "./text.ts";

/** A row, with what grouping needs to know of it. */
export interface Item extends Row {
  id: string;
  sku: string;
  role: RowRole | undefined;
  active: boolean;
  /** Set when its cells may be in the wrong columns. */
  misshapen: Flaw | undefined;
}

const words = (...lines: string[]) => new Set(lines.flatMap((line) => line.split(" ")).map(fold));
const YES = words("1 true yes y x wahr ja истина да doğru evet");
const NO = words("0 false no n off falsch nein ложь нет yanlış hayır");
const INACTIVE = words(
  "draft archived inactive not-active disabled hidden private unpublished not-published pending deleted discontinued trash",
  "entwurf archiviert inaktiv nicht-aktiv deaktiviert",
  "черновик архив в-архиве архивный неактивен неактивный скрыт отключен",
  "taslak arşiv arşivlendi pasif aktif-değil",
);
/** WooCommerce's draft, however a spreadsheet shows a negative number. */
const MINUS_ONE = /^[-−–(]1\b|^1(?:[.,]0+)?-$/;

const wordIn = (cell: string) => fold(cell.replace(/[.,]0+$/, ""));

export function saysNo(cell: string): boolean {
  return NO.has(wordIn(cell));
}

export function itemsOf(rows: Row[], { columns, format }: Layout, misshapen: Map<Row, Flaw>): Item[] {
  const inactive = new Set([...NO, ...INACTIVE, ...words(...(format.inactive ?? []))]);
  const isInactive = oncePerKey((cell) => MINUS_ONE.test(unguarded(cell)) || inactive.has(wordIn(cell)));
  const saysYes = oncePerKey((cell) => YES.has(wordIn(cell)));
  const isActive = ({ cells }: Row) =>
    !columns.status?.some((index) => isInactive(cells[index] ?? "")) &&
    !columns.retired?.some((index) => saysYes(cells[index] ?? ""));
  const roles = new Map(Object.entries(format.roles ?? {}));
  const roleOf = oncePerKey((cell) => roles.get(cell.toLowerCase().split(/\W/, 1)[0] ?? ""));

  return rows.map((row) => {
    const id = idText(cellOf(row, columns.id) || cellOf(row, columns.key));
    return {
      number: row.number,
      cells: row.cells,
      id,
      // Rows that repeat the product's id are not known by it.
      sku: idText(cellOf(row, columns.sku)) || (format.grouping === "repeated_key" ? "" : id),
      role: roleOf(cellOf(row, columns.row_type)),
      active: misshapen.has(row) || isActive(row),
      misshapen: misshapen.get(row),
    };
  });
}
