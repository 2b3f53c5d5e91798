import { OFFER_FIELDS, TEXT_FIELDS } from "../fields.ts";
import { fold, wordsOf } from "../files/headers.ts";
import type { Row } from "../files/rows.ts";
import { cellOf } from "../files/table.ts";
import { addColumn, type Layout } from "../formats/layout.ts";
import { localeNames } from "./locale-columns.ts";

/**
 * Magento repeats a SKU for each store view, with only the cells that differ. This points each locale at new columns
 * for the cells of its view. It returns the way to keep each SKU's main row, with those cells appended.
 */
export function addStoreViews(all: Iterable<Row>, layout: Layout): (rows: Row[]) => Row[] {
  const { columns } = layout;
  if (!columns.store_view) return (rows) => rows;
  const viewOf = (row: Row) => cellOf(row, columns.store_view);

  const hasPrices = new Map<string, boolean>();
  for (const row of all) {
    const isPriced = Boolean(cellOf(row, columns.price) || cellOf(row, columns.sale_price));
    hasPrices.set(viewOf(row), hasPrices.get(viewOf(row)) || isPriced);
  }
  const appended = [...layout.locales].flatMap(([locale, own]) => {
    const code = viewFor(locale, [...hasPrices.keys()].sort());
    if (code === undefined) return [];
    const fields = hasPrices.get(code) ? [...TEXT_FIELDS, ...OFFER_FIELDS] : TEXT_FIELDS;
    const added = fields.map((field) => ({ code, field, column: addColumn(layout, `store view ${code}`) }));
    own.columns = { ...Object.fromEntries(added.map(({ field, column }) => [field, [column]])), ...own.columns };
    return added;
  });

  return (rows) => {
    const views = new Map<string, Map<string, Row>>();
    const kept = new Set<Row>();
    for (const row of rows) {
      const id = cellOf(row, columns.id);
      const known = views.get(id) ?? new Map<string, Row>();
      // An empty or repeated id is kept, to be reported.
      if (!id || known.has(viewOf(row))) kept.add(row);
      else views.set(id, known.set(viewOf(row), row));
    }
    for (const byView of views.values()) {
      const main = (byView.get("") ?? byView.get("default") ?? byView.get([...byView.keys()].sort()[0] ?? "")) as Row;
      kept.add(main);
      for (const { code, field, column } of appended) {
        const [view, inherits] = [byView.get(code), OFFER_FIELDS.some((offer) => offer === field)];
        main.cells[column] = (view && cellOf(view, columns[field])) || (inherits ? cellOf(main, columns[field]) : "");
      }
    }
    return rows.filter((row) => kept.has(row));
  };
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
