import type { Fault } from "./findings.ts";
import type { RowRole } from "./formats/format.ts";
import { fold } from "./headers.ts";
import type { Layout } from "./layout.ts";
import { cellOf, type Row } from "./table.ts";
import { idText, unguarded } from "./text.ts";

/** A row, with what grouping needs to know of it. */
export interface Item extends Row {
  id: string;
  sku: string;
  role: RowRole | undefined;
  active: boolean;
  /** Set when its cells may be in the wrong columns. */
  misshapen: Fault | undefined;
}

const INACTIVE = [
  "0 false no n off draft archived inactive disabled hidden private unpublished pending deleted discontinued trash",
  "falsch nein entwurf archiviert inaktiv deaktiviert",
  "ложь нет черновик архив вархиве неактивен скрыт отключен",
  "yanlış hayır taslak arşiv arşivlendi pasif",
].flatMap((words) => words.split(" "));

export function itemsOf(rows: Row[], { columns, format }: Layout, misshapen: Map<Row, Fault>): Item[] {
  const inactive = new Set([...INACTIVE, ...(format.inactive ?? [])].map(fold));
  const isInactive = remembered(
    (cell) => /^-1\b/.test(unguarded(cell)) || inactive.has(fold(cell.replace(/[.,]0+$/, ""))),
  );
  const roles = new Map(Object.entries(format.roles ?? {}));
  const roleOf = remembered((cell) => roles.get(cell.toLowerCase().split(/\W/, 1)[0] ?? ""));

  return rows.map((row) => {
    const id = idText(cellOf(row, columns.id) || cellOf(row, columns.key));
    return {
      number: row.number,
      cells: row.cells,
      id,
      // Rows that repeat the product's id are not known by it.
      sku: idText(cellOf(row, columns.sku)) || (format.grouping === "repeated_key" ? "" : id),
      role: roleOf(cellOf(row, columns.row_type)),
      active: misshapen.has(row) || !columns.status?.some((index) => isInactive(row.cells[index] ?? "")),
      misshapen: misshapen.get(row),
    };
  });
}

/** Columns such as the status hold a handful of values, over and over. */
function remembered<T>(read: (cell: string) => T): (cell: string) => T {
  const known = new Map<string, T>();
  return (cell) => {
    if (!known.has(cell)) known.set(cell, read(cell));
    return known.get(cell) as T;
  };
}
