import { type Columns, OFFER_FIELDS, TEXT_FIELDS } from "../fields.ts";
import { fold, wordsOf } from "../files/headers.ts";
import { cellOf, type Row } from "../files/table.ts";
import { addColumn, type Layout } from "../formats/layout.ts";
import { localeNames } from "./locale-columns.ts";

/**
 * Magento repeats a SKU for each store view, with only the cells that differ. This keeps each SKU's main row,
 * appends the cells of the view that matches each locale, and points the layout's locale columns at them.
 */
export function foldStoreViews(rows: Row[], layout: Layout): Row[] {
  const { columns } = layout;
  if (!columns.store_view) return rows;
  const viewOf = (row: Row) => cellOf(row, columns.store_view);
  const views = new Map<string, Map<string, Row>>();
  const kept = new Set<Row>();
  for (const row of rows) {
    const id = cellOf(row, columns.id);
    const known = views.get(id) ?? new Map<string, Row>();
    // An empty or repeated id is kept, to be reported.
    if (!id || known.has(viewOf(row))) kept.add(row);
    else views.set(id, known.set(viewOf(row), row));
  }
  const mains = new Map<Row, Map<string, Row>>();
  for (const byView of views.values()) {
    const main = byView.get("") ?? byView.get("default") ?? byView.get([...byView.keys()].sort()[0] ?? "");
    if (main) mains.set(main, byView);
  }

  const codes = [...new Set(rows.map(viewOf))].sort();
  for (const [locale, own] of layout.locales) {
    const code = viewFor(locale, codes);
    if (code === undefined) continue;
    const hasPrices = rows.some(
      (row) => viewOf(row) === code && (cellOf(row, columns.price) || cellOf(row, columns.sale_price)),
    );
    const added: Columns = {};
    for (const field of hasPrices ? [...TEXT_FIELDS, ...OFFER_FIELDS] : TEXT_FIELDS) {
      const inherits = OFFER_FIELDS.some((offer) => offer === field);
      const column = addColumn(layout, `store view ${code}`);
      for (const [main, byView] of mains) {
        const view = byView.get(code);
        main.cells[column] = (view && cellOf(view, columns[field])) || (inherits ? cellOf(main, columns[field]) : "");
      }
      added[field] = [column];
    }
    own.columns = { ...added, ...own.columns };
  }
  return rows.filter((row) => kept.has(row) || mains.has(row));
}

/** `de_de`, `de`, `german` or `shop_de`, but not `fr_de` or `de_ch` for de-DE. */
function viewFor(locale: string, codes: string[]): string | undefined {
  const withoutShopName = (code: string) =>
    wordsOf(code)
      .filter((word) => word.length === 2)
      .join("");
  for (const name of localeNames(locale)) {
    const code = codes.find((code) => fold(code) === name) ?? codes.find((code) => withoutShopName(code) === name);
    if (code !== undefined) return code;
  }
  return undefined;
}
