import { readCsv } from "../../src/catalog/files/csv.ts";
import { contentOf } from "../../src/catalog/files/packed.ts";
import { FindingList } from "../../src/catalog/findings.ts";
import { catalogOf, readCatalog } from "../../src/catalog/read-catalog.ts";

const NOW = new Date("2027-03-15T12:00:00Z");
export const IMG = "https://img.example/a.jpg";

export const bytesOf = (file) => (file instanceof Uint8Array ? file : Buffer.from([file].flat().join("\n")));

function whole(catalog, batches) {
  const findings = new FindingList();
  for (const batch of batches) findings.add(batch.findings);
  return {
    ...catalog,
    products: batches.flatMap(({ products }) => products),
    findings: findings.after(catalog.findings),
  };
}

/** Reads lines of text, or bytes, that are known to be CSV. */
export function read(file, options = {}) {
  const table = readCsv(contentOf(bytesOf(file)), { ...options, mappedHeaders: Object.values(options.columns ?? {}) });
  const [reading, batches] = [catalogOf(table, { now: NOW, ...options }), []];
  for (let next = reading.next(); ; next = reading.next()) {
    if (next.done) return whole(next.value, batches);
    batches.push(next.value);
  }
}

/** Reads any file, as an import does. */
export async function open(file, { translations = undefined, ...options } = {}) {
  const given = { now: NOW, translations: translations && bytesOf(translations), ...options };
  const [reading, batches] = [readCatalog(bytesOf(file), given), []];
  for (let next = await reading.next(); ; next = await reading.next()) {
    if (next.done) return whole(next.value, batches);
    batches.push(next.value);
  }
}

/** Each finding as "row field action". */
export function brief(catalog) {
  return catalog.findings.map(({ row, field, action }) => `${row} ${field} ${action}`);
}

/** A semicolon sheet with one product for each price cell. */
export function readPrices(cells, options = {}) {
  return read(["sku;name;price;image_url", ...cells.map((cell, index) => `P${index};Mug;${cell};${IMG}`)], options);
}

export function pricesIn(catalog) {
  return catalog.products.map(({ price }) => price);
}
