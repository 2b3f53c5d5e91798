import { nameKey } from "../base/hash.ts";
import type { Columns } from "./fields.ts";
import { decode } from "./files/decode.ts";
import { isFiller, isRemark, misshapenRows } from "./files/row-shape.ts";
import { readTable, type Table } from "./files/table.ts";
import { flaw, stop } from "./findings.ts";
import { chooseLayout, type Layout } from "./formats/layout.ts";
import { foldStoreViews } from "./formats/store-views.ts";
import { groupItems } from "./grouping.ts";
import { checkIds, missingIdColumn } from "./id-checks.ts";
import { itemsOf } from "./items.ts";
import type { Catalog, Finding, ReadOptions } from "./product.ts";
import { ProductBuilder } from "./product-builder.ts";

const LINE_END = 10;

/** Never throws for a bad file: it gives a `stop_import` finding, and the products that could be read. */
export function readCatalog(bytes: Uint8Array, options: ReadOptions): Catalog {
  const decoded = decode(bytes, options.encoding);
  if ("action" in decoded) return { layout: null, products: [], findings: [decoded] };
  const { encoding, misread } = decoded;
  const table = readTable(decoded.source, Object.values(options.columns ?? {}));
  if ("action" in table) return { layout: null, products: [], findings: [misread ?? table] };

  const fileFindings: Finding[] = table.broken ? [table.broken] : [];
  const layout = chooseLayout(table, options, fileFindings);
  if (!layout.columns.id) fileFindings.push(missingIdColumn(table));
  const summary = { format: layout.format.name, encoding, delimiter: table.delimiter, columns: chosenHeaders(layout) };

  const rowFindings: Finding[] = [];
  const { products, lastProduct: product } = readProducts(table, layout, options, rowFindings);
  const hash = nameKey(JSON.stringify(table.rows.at(-1)?.cells ?? []));
  const read = { layout: summary, products, lastRow: { hash, isEnded: decoded.source.at(-1) === LINE_END, product } };
  // What is wrong with the rows of a misread file is a symptom, and would bury the cause.
  if (misread) return { ...read, findings: [misread] };
  if (fileFindings.some(({ action }) => action === "stop_import")) return { ...read, findings: fileFindings };
  if (products.length === 0) {
    fileFindings.push(stop(null, "file", "", "The file has a header but no products. Export the products again."));
  }
  rowFindings.sort((a, b) => (a.row ?? 0) - (b.row ?? 0));
  return { ...read, findings: fileFindings.concat(rowFindings) };
}

function readProducts(table: Table, layout: Layout, options: ReadOptions, findings: Finding[]) {
  const hasIds = Boolean(layout.columns.id?.length);
  const rows = table.rows.filter((row) => {
    if (isFiller(row, table.headers)) return false;
    if (!hasIds || !isRemark(row, layout)) return true;
    const reason =
      "This row looks like a total or a remark, and is left out. A product needs an id, a name and an image.";
    findings.push({ ...flaw(row.number, "id", row.cells.filter(Boolean).join(" "), reason), action: "skip_row" });
    return false;
  });
  const misshapen = misshapenRows(rows, table, layout);
  const items = itemsOf(foldStoreViews(rows, layout), layout, misshapen);
  const families = groupItems(items, layout, findings).sort((a, b) => a.head.number - b.head.number);
  checkIds(families, layout, findings);
  const builder = new ProductBuilder(items, layout, options, findings);
  const isLast = ({ number }: { number: number }) => number === table.rows.at(-1)?.number;
  const lastProduct = families.findLast(({ head, others }) => isLast(head) || others.some(isLast))?.id;
  return { products: families.map((family) => builder.build(family)), lastProduct };
}

function chosenHeaders({ headers, columns, locales }: Layout): Record<string, string> {
  const named = (own: Columns, suffix: string) =>
    Object.entries(own).flatMap(([field, indexes]) => {
      const repeatsId = field !== "id" && indexes[0] === columns.id?.[0];
      return repeatsId || indexes.length === 0
        ? []
        : [[field + suffix, indexes.map((index) => headers[index]).join(" + ")]];
    });
  return Object.fromEntries([
    ...named(columns, ""),
    ...[...locales].flatMap(([locale, own]) => named(own, `_${locale}`)),
  ]);
}
