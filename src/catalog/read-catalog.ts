import { nameKey } from "../base/hash.ts";
import type { Columns } from "./fields.ts";
import { openTable } from "./files/open.ts";
import { isFiller, isRemark, misshapenRows } from "./files/row-shape.ts";
import type { Table } from "./files/table.ts";
import { flaw, stop } from "./findings.ts";
import { chooseLayout, headerAt, type Layout } from "./formats/layout.ts";
import { groupItems } from "./grouping.ts";
import { checkIds, missingIdColumn } from "./id-checks.ts";
import { itemsOf } from "./items.ts";
import { notesOnCurrencies, notesOnUnusedPrices } from "./locales/market-notes.ts";
import { foldStoreViews } from "./locales/store-views.ts";
import { addTranslations, TRANSLATIONS_HEADERS } from "./locales/translations.ts";
import type { Catalog, Finding, ReadOptions } from "./product.ts";
import { ProductBuilder } from "./product-builder.ts";

const isStop = ({ action }: Finding) => action === "stop_import";

/** Never throws for a bad file: it gives a `stop_import` finding, and the products that could be read. */
export async function readCatalog(bytes: Uint8Array, options: ReadOptions): Promise<Catalog> {
  const { encoding, columns = {}, translations: sent } = options;
  const table = await openTable(bytes, { encoding, mappedHeaders: Object.values(columns) });
  if ("action" in table) return { layout: null, products: [], findings: [table] };
  const translations = sent && (await openTable(sent, { mappedHeaders: TRANSLATIONS_HEADERS }));
  if (!translations) return catalogOf(table, options);
  const fault = "action" in translations ? translations : (translations.misread ?? translations.findings.find(isStop));
  if (!fault) return catalogOf(table, options, translations as Table);
  const where = fault.row ? `, in row ${fault.row}` : "";
  const reason = `The translations cannot be read${where}: ${fault.field === "encoding" ? "Save them as UTF-8." : fault.reason}`;
  return { ...catalogOf(table, options), findings: [stop(null, "translations", fault.value, reason)] };
}

export function catalogOf(table: Table, options: ReadOptions, translations?: Table): Catalog {
  const { container, encoding, delimiter = "", misread } = table;
  const fileFindings = [...table.findings];
  const layout = chooseLayout(table, options, fileFindings);
  if (!layout.columns.id) fileFindings.push(missingIdColumn(table));

  const rowFindings: Finding[] = [];
  const { products, lastProduct } = readProducts(table, layout, options, rowFindings, translations);
  const read = {
    layout: { format: layout.format.name, container, encoding, delimiter, columns: chosenHeaders(layout) },
    headers: table.headers,
    products,
    lastRow: {
      hash: nameKey(JSON.stringify(table.rows.at(-1)?.cells ?? [])),
      isEnded: table.isEnded,
      product: lastProduct,
    },
  };
  // What is wrong with the rows of a misread file is a symptom, and would bury the cause.
  if (misread) return { ...read, findings: [misread] };
  if (fileFindings.some(isStop)) return { ...read, findings: fileFindings.filter(isStop) };
  if (products.length === 0)
    fileFindings.push(stop(null, "file", "", "The file has a header but no products. Export the products again."));
  if (options.needsPrice ?? true)
    fileFindings.push(...notesOnUnusedPrices(table, layout), ...notesOnCurrencies(products, layout, options));
  rowFindings.sort((a, b) => (a.row ?? 0) - (b.row ?? 0));
  return { ...read, findings: fileFindings.concat(rowFindings) };
}

function readProducts(table: Table, layout: Layout, options: ReadOptions, findings: Finding[], translations?: Table) {
  const mayHaveRemarks = Boolean(layout.columns.id?.length) && table.container !== "XML";
  const rows = table.rows.filter((row) => {
    if (isFiller(row, table.headers)) return false;
    if (!mayHaveRemarks || !isRemark(row, layout)) return true;
    const reason =
      "This row looks like a total or a remark, and is left out. A product needs an id, a name and an image.";
    findings.push({ ...flaw(row.number, "id", row.cells.filter(Boolean).join(" "), reason), action: "skip_row" });
    return false;
  });
  const misshapen = misshapenRows(rows, table, layout);
  // Cells beyond the header would be taken for those that are put there next.
  if (translations || layout.columns.store_view) for (const { cells } of rows) cells.splice(table.headers.length);
  const mains = foldStoreViews(rows, layout);
  if (translations) findings.push(...addTranslations(translations, mains, layout, options));
  const items = itemsOf(mains, layout, misshapen);
  const families = groupItems(items, layout, findings).sort((a, b) => a.head.number - b.head.number);
  checkIds(families, layout, findings);
  const builder = new ProductBuilder(items, layout, options, findings);
  const isLast = ({ number }: { number: number }) => number === table.rows.at(-1)?.number;
  const lastProduct = families.findLast(({ head, others }) => isLast(head) || others.some(isLast))?.id;
  return { products: families.map((family) => builder.build(family)), lastProduct };
}

function chosenHeaders(layout: Layout): Record<string, string> {
  const { columns, locales } = layout;
  const named = (own: Columns, suffix: string) =>
    Object.entries(own).flatMap(([field, indexes]) => {
      const repeatsId = field !== "id" && indexes[0] === columns.id?.[0];
      return repeatsId || indexes.length === 0
        ? []
        : [[field + suffix, indexes.map((index) => headerAt(layout, index)).join(" + ")]];
    });
  return Object.fromEntries([
    ...named(columns, ""),
    ...[...locales].flatMap(([locale, own]) => named(own.columns, `_${locale}`)),
  ]);
}
