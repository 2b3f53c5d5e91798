import { looksLikeImage } from "../cells/images.ts";
import type { Row } from "../files/rows.ts";
import { cellOf, type Table } from "../files/table.ts";
import { type Flaw, flaw } from "../findings.ts";
import type { Layout } from "../formats/layout.ts";
import { parseAmount } from "../prices/amount.ts";

const TOTAL = /^(?:(?:sub|grand )?totals?|sum|summe|gesamt|gesamtsumme|итого|всего|(?:genel )?toplam):?$/i;

/** Rows that say nothing: the header again, where exports were joined, and a template's `# help` texts. */
export function isFiller(row: Row, headers: string[]): boolean {
  const { cells } = row;
  if (cells[0] === headers[0] && headers.every((header, index) => header === (cells[index] ?? ""))) return true;
  return cells[0]?.startsWith("# ") === true && cells.every((cell) => !cell || cell.startsWith("#"));
}

/** Totals, headings, units and remarks. A row with an image is never one. */
export function isRemark(row: Row, { columns, format }: Layout): boolean {
  if (cellOf(row, columns.image) || cellOf(row, columns.more_images)) return false;
  if (cellOf(row, columns.parent) || cellOf(row, columns.row_type)) return false;
  const name = cellOf(row, columns.name);
  const id = cellOf(row, columns.id) || cellOf(row, columns.key) || (format.listsSkus ? name : "");
  if (id && name && !TOTAL.test(name)) return false;
  const filled = row.cells.filter(Boolean);
  if (/[\p{L}\p{N}]/u.test(id) && !name && !TOTAL.test(id)) {
    return filled.length === 1 && (format.grouping !== "repeated_key" || /\s/.test(id));
  }
  const texts = filled.filter((cell) => /\p{L}/u.test(cell) && !parseAmount(cell));
  return texts.length <= 1 || !(name || parseAmount(cellOf(row, columns.price)));
}

/** How all of a file's rows end. */
export class RowEnds {
  shortest = Number.POSITIVE_INFINITY;
  secondShortest = Number.POSITIVE_INFINITY;
  areFilled = true;

  add({ cells }: Row): void {
    this.secondShortest = Math.min(this.secondShortest, Math.max(this.shortest, cells.length));
    this.shortest = Math.min(this.shortest, cells.length);
    this.areFilled &&= Boolean(cells.at(-1));
  }
}

/**
 * Rows whose cells may have slid into other columns. Programs also add or drop empty cells at a row's end,
 * which is harmless where the whole file does it, or where an image in its place shows that the prices are in theirs.
 */
export function misshapenRows(rows: Row[], ends: RowEnds, table: Table, layout: Layout): Map<Row, Flaw> {
  const { headers, delimiter } = table;
  if (!delimiter) return new Map();

  const named = headers.findLastIndex(Boolean) + 1;
  const prices = [layout.columns, ...[...layout.locales.values()].map((own) => own.columns)]
    .flatMap((columns) =>
      [columns.price, columns.sale_price, columns.compare_at_price].flatMap((indexes) => indexes ?? []),
    )
    .filter((index) => index < headers.length);
  const image = layout.columns.image?.[0] ?? -1;
  const anchored = ({ cells }: Row) => prices.every((price) => price < image) && looksLikeImage(cells[image] ?? "");
  const splitPrice = ({ cells }: Row) =>
    delimiter === "," &&
    prices.some(
      (at) =>
        /^[^,]*\d,\d{1,3}(?:\.\d\d)?\D*$/.test(`${cells[at]},${cells[at + 1]}`) && !/\.\d\d?$/.test(cells[at] ?? ""),
    );

  const dropsEmptyEnds = ends.secondShortest < named && ends.areFilled;
  const addsEmptyEnds = ends.shortest > headers.length;

  const isSound = (row: Row) => {
    const { cells } = row;
    if (cells.length < named) return dropsEmptyEnds || anchored(row) || !cellOf(row, prices);
    if (cells.length === named) return true;
    const filled = cells.findLastIndex(Boolean) + 1;
    if (filled > headers.length) return false;
    if (cells.length <= headers.length) return filled <= named || anchored(row);
    return anchored(row) || (addsEmptyEnds && cells.length === ends.shortest && !splitPrice(row));
  };

  const flaws = new Map<Row, Flaw>();
  for (const row of rows) {
    const name = cellOf(row, layout.columns.name);
    if (name.includes("\n") && name.split(delimiter).length >= named && named > 2) {
      const reason = 'A quote (") in the name runs on into the next row. Write a quote inside a cell twice ("").';
      flaws.set(row, flaw(row.number, "name", name, reason));
    }
    if (isSound(row)) continue;
    const fix =
      row.cells.length < named
        ? "Add the missing cell"
        : `Put quotes around any cell that holds ${delimiter === "\t" ? "a tab" : `a "${delimiter}"`}`;
    const reason = `The row has ${row.cells.length} cells but the header names ${named}, so its values may be in the wrong columns. ${fix}.`;
    flaws.set(row, flaw(row.number, "row", row.cells.join(delimiter), reason));
  }
  return flaws;
}
