import { counted } from "../../base/counted.ts";
import type { Row } from "../files/rows.ts";
import type { Table } from "../files/table.ts";
import { flaw, stop } from "../findings.ts";
import type { Layout } from "../formats/layout.ts";
import { CATALOG_LIMITS } from "../limits.ts";
import { addStoreViews } from "../locales/store-views.ts";
import { addTranslations } from "../locales/translations.ts";
import type { Finding, ReadOptions } from "../product.ts";
import { relater } from "./grouping.ts";
import { type Item, itemReader } from "./items.ts";
import { RelatedRows } from "./related-rows.ts";
import { isFiller, isRemark, misshapenRows, RowEnds } from "./row-shape.ts";

/** What is made objects of at one time. */
const BATCH = { rows: 250, cells: 50_000, characters: 500_000 };

export interface ItemBatch {
  items: Item[];
  findings: Finding[];
  /** No later batch has a row above this one. */
  nextRow: number;
}

/**
 * A table's rows as items, in batches that hold whole families. It can be read again and again.
 * The layout gains the columns of store views and translations.
 */
export function itemBatches(
  table: Table,
  layout: Layout,
  options: ReadOptions,
  findings: Finding[],
  translations?: Table,
): Iterable<ItemBatch> {
  const { rows: all, headers } = table;
  const mayHaveRemarks = Boolean(layout.columns.id?.length) && table.container !== "XML";
  const isAside = (row: Row) => mayHaveRemarks && isRemark(row, layout);
  const itemOf = itemReader(layout);

  const [ends, related] = [new RowEnds(), new RelatedRows(all.length)];
  const relate = relater(layout, related);
  function* productRows(visit?: (row: Row, index: number) => void) {
    for (let index = 0; index < all.length; index++) {
      const row = all.at(index);
      if (isFiller(row, headers) || isAside(row)) continue;
      visit?.(row, index);
      yield row;
    }
  }
  for (const row of productRows((one, index) => relate(itemOf(one), index))) ends.add(row);
  const groups = related.groups();
  const foldStoreViews = addStoreViews(productRows(), layout);
  const translate = translations && addTranslations(translations, productRows(), layout, options, findings);

  function batchOf(found: Row[], own: Finding[], nextRow: number): ItemBatch {
    const filled = found.sort((a, b) => a.number - b.number).filter((row) => !isFiller(row, headers));
    const rows: Row[] = [];
    for (const row of filled) {
      if (isAside(row)) own.push(remarkFinding(row));
      else rows.push(row);
    }
    const misshapen = misshapenRows(rows, ends, table, layout);
    // Cells beyond the header would be taken for those that are put there next.
    if (translations || layout.columns.store_view) for (const { cells } of rows) cells.splice(headers.length);
    const mains = foldStoreViews(rows);
    if (translate) mains.forEach(translate);
    const items = mains.map((row) => itemOf(row, misshapen.get(row))).filter(({ role }) => role !== "other");
    return { items, findings: own, nextRow };
  }

  const mostRelated = Math.min(CATALOG_LIMITS.relatedRows, Math.floor(CATALOG_LIMITS.relatedCells / headers.length));
  const isFull = ({ length }: Row[], characters: number) =>
    length >= BATCH.rows || length * headers.length >= BATCH.cells || characters >= BATCH.characters;

  function* batches(): Generator<ItemBatch> {
    let [rows, own, characters]: [Row[], Finding[], number] = [[], [], 0];
    for (const group of groups) {
      const first = all.at(group[0] as number);
      if (isFull(rows, characters)) {
        yield batchOf(rows, own, first.number);
        [rows, own, characters] = [[], [], 0];
      }
      if (group.length > mostRelated) {
        own.push(tooManyRelated(itemOf(first), group.length, mostRelated));
        continue;
      }
      for (const index of group) {
        const row = index === group[0] ? first : all.at(index);
        rows.push(row);
        for (const cell of row.cells) characters += cell.length;
      }
    }
    yield batchOf(rows, own, Number.POSITIVE_INFINITY);
  }
  return { [Symbol.iterator]: batches };
}

function remarkFinding({ number, cells }: Row): Finding {
  const reason =
    "This row looks like a total or a remark, and is left out. A product needs an id, a name and an image.";
  return { ...flaw(number, "id", cells.filter(Boolean).join(" "), reason), action: "skip_row" };
}

function tooManyRelated({ number, id }: Item, rows: number, most: number): Finding {
  const reason = `${counted(rows, "row")} have this row's id, or belong to its product, and the limit for this file is ${most.toLocaleString("en-US")}. Check which columns are the id and the parent.`;
  return stop(number, "id", id, reason);
}
