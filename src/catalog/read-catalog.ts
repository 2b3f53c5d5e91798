import { nameKey } from "../base/hash.ts";
import { addToCensus, noCensus } from "./census.ts";
import { groupItems } from "./families/grouping.ts";
import { checkIds, missingIdColumn } from "./families/id-checks.ts";
import { type ItemBatch, itemBatches } from "./families/item-batches.ts";
import type { Item } from "./families/items.ts";
import type { Columns } from "./fields.ts";
import { type CatalogBytes, openTable } from "./files/open.ts";
import type { Table } from "./files/table.ts";
import { isStop, stop } from "./findings.ts";
import { chooseLayout, headerAt, type Layout } from "./formats/layout.ts";
import { CurrencyNotes, notesOnUnusedPrices } from "./locales/market-notes.ts";
import { TRANSLATIONS_HEADERS } from "./locales/translations.ts";
import type { Catalog, Finding, LastRow, ProductBatch, ReadOptions } from "./product.ts";
import { ProductBuilder } from "./products/product-builder.ts";

/** Products wait for those of earlier rows, so that they come in the file's order, unless more than this would. */
const MOST_WAITING = 5000;

/**
 * Gives the products some at a time, and at its end what it found of the whole file. It never throws for a bad file:
 * that gives a `stop_import` finding, and the products that could be read.
 */
export async function* readCatalog(file: CatalogBytes, options: ReadOptions): AsyncGenerator<ProductBatch, Catalog> {
  const { encoding, columns = {}, translations: sent } = options;
  const table = await openTable(file, { encoding, mappedHeaders: Object.values(columns) });
  if ("action" in table) return unreadable(table);
  if (!sent) return yield* catalogOf(table, options);
  const translations = await openTranslations(sent);
  if ("action" in translations)
    return yield* catalogOf({ ...table, findings: [translations, ...table.findings] }, options);
  return yield* catalogOf(table, options, translations);
}

/** Their table, or the finding that stops the import. */
async function openTranslations(file: CatalogBytes): Promise<Table | Finding> {
  const stopFor = ({ row, field, value, reason }: Finding) => {
    const cause = field === "encoding" ? "Save them as UTF-8." : reason;
    return stop(
      null,
      "translations",
      value,
      `The translations cannot be read${row ? `, in row ${row}` : ""}: ${cause}`,
    );
  };
  const table = await openTable(file, { mappedHeaders: TRANSLATIONS_HEADERS });
  if ("action" in table) return stopFor(table);
  const problem = table.misread ?? table.findings.find(isStop);
  return problem ? stopFor(problem) : table;
}

export function unreadable(finding: Finding): Catalog {
  return { layout: null, census: noCensus(), findings: [finding] };
}

export function* catalogOf(table: Table, options: ReadOptions, translations?: Table): Generator<ProductBatch, Catalog> {
  const { container, encoding, delimiter = "", misread, rows } = table;
  const findings = [...table.findings];
  const layout = chooseLayout(table, options, findings);
  if (!layout.columns.id) findings.push(missingIdColumn(table));
  // What is wrong with the rows of a misread file is a symptom, and would bury the cause.
  const causes = misread ? [misread] : findings.filter(isStop);

  const batches = itemBatches(table, layout, options, findings, translations);
  const last = rows.length > 0 ? rows.at(rows.length - 1) : undefined;
  const lastRow: LastRow = { hash: nameKey(JSON.stringify(last?.cells ?? [])), isEnded: table.isEnded };
  const [census, currencies] = [noCensus(), new CurrencyNotes(layout, options)];
  for (const { families, ...batch } of productsIn(batches, layout, options)) {
    const isLast = ({ number }: Item) => number === last?.number;
    lastRow.product =
      families.findLast(({ head, others }) => isLast(head) || others.some(isLast))?.id ?? lastRow.product;
    for (const product of batch.products) {
      addToCensus(census, product);
      currencies.add(product);
    }
    yield causes.length > 0 ? { ...batch, findings: [] } : batch;
  }

  if (census.products === 0 && !findings.some(isStop))
    findings.push(stop(null, "file", "", "The file has a header but no products. Export the products again."));
  if (options.needsPrice ?? true) findings.push(...notesOnUnusedPrices(table, layout), ...currencies.notes);
  return {
    layout: { format: layout.format.name, container, encoding, delimiter, columns: chosenHeaders(layout) },
    headers: table.headers,
    census,
    lastRow,
    findings: causes.length > 0 ? causes : findings,
  };
}

/** Each product comes with its findings. `families` are those that were read for this batch. */
function* productsIn(batches: Iterable<ItemBatch>, layout: Layout, options: ReadOptions) {
  const everyItem = {
    *[Symbol.iterator]() {
      for (const { items } of batches) yield* items;
    },
  };
  const found: Finding[] = [];
  const builder = new ProductBuilder(everyItem, layout, options, found);
  let waiting: ProductBatch = { products: [], findings: [] };
  for (const { items, findings, nextRow } of batches) {
    const families = groupItems(items, layout, findings).sort((a, b) => a.head.number - b.head.number);
    checkIds(families, layout, findings);
    const products = waiting.products
      .concat(families.map((family) => builder.build(family)))
      .sort((a, b) => a.row - b.row);
    const ready = products.length > MOST_WAITING ? products : products.filter(({ row }) => row < nextRow);
    const all = waiting.findings.concat(findings, found.splice(0));
    const waits = new Set<string | undefined>(products.slice(ready.length).map(({ id }) => id));
    waiting = { products: products.slice(ready.length), findings: all.filter(({ product }) => waits.has(product)) };
    yield { families, products: ready, findings: all.filter(({ product }) => !waits.has(product)) };
  }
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
