import { readCsv } from "../../src/catalog/files/csv.ts";
import { catalogOf, readCatalog } from "../../src/catalog/read-catalog.ts";

const NOW = new Date("2027-03-15T12:00:00Z");
export const IMG = "https://img.example/a.jpg";

export const bytesOf = (file) => (file instanceof Uint8Array ? file : Buffer.from([file].flat().join("\n")));

/** Reads lines of text, or bytes, that are known to be CSV. */
export function read(file, options = {}) {
  const table = readCsv(bytesOf(file), { ...options, mappedHeaders: Object.values(options.columns ?? {}) });
  return catalogOf(table, { now: NOW, ...options });
}

/** Reads any file, as an import does. */
export function open(file, { translations = undefined, ...options } = {}) {
  return readCatalog(bytesOf(file), { now: NOW, translations: translations && bytesOf(translations), ...options });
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
