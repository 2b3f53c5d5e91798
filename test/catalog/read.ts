import { readCatalog } from "../../src/catalog/read-catalog.ts";

const NOW = new Date("2027-03-15T12:00:00Z");
export const IMG = "https://img.example/a.jpg";

/** Reads lines of text, or bytes, as a catalog. */
export function read(file, options = {}) {
  const bytes = file instanceof Uint8Array ? file : Buffer.from([file].flat().join("\n"));
  return readCatalog(bytes, { now: NOW, ...options });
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
