import { existsSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { readCsv } from "../../src/catalog/files/csv.ts";
import { contentOf } from "../../src/catalog/files/packed.ts";
import { brief, read } from "./read.ts";

// Other people's exports, kept outside the repository because most state no licence.
const folder = new URL("../../../shared/catalogs/", import.meta.url);
const present = existsSync(new URL("expected.json", folder));
const bytesOf = (name) => readFileSync(new URL(name, folder));
const expected = present ? JSON.parse(bytesOf("expected.json").toString()) : { files: [], csvSpectrum: { cases: [] } };

/** The facts give a row's regular price. These products cost less today, by a sale or a cheaper variant. */
const PRICES_TODAY = {
  "cc-tee": "25.00",
  "digital-product-the-history-of-rock-music": "9.99",
  "cc-hoodie-with-pocket": "35.00",
  "50702c3eb3244b988b06c7a610b45f52": "117.00",
};

function priceOf({ id, price }) {
  const number = Number(price?.replace(",", ".").replace(/[^\d.]/g, ""));
  return PRICES_TODAY[id] ?? (number > 0 ? number.toFixed(2) : null);
}

describe.skipIf(!present)("public exports", () => {
  it("has cases to run", () => {
    expect(expected.files.length * expected.csvSpectrum.cases.length).toBeGreaterThan(0);
  });

  it.each(expected.files)("$file gives its products", (facts) => {
    const { layout, products, findings } = read(bytesOf(facts.file), { encoding: facts.encoding });
    expect(layout).toMatchObject({ encoding: facts.encoding, delimiter: facts.delimiter });
    for (const field of ["id", "name", "price"]) expect(layout.columns[field] ?? null).toBe(facts.columns[field]);
    expect(products).toHaveLength(facts.products);
    if (facts.productIds) expect(products.map(({ id }) => id || null)).toEqual(facts.productIds);
    expect(products.filter(({ images }) => images.length === 0)).toHaveLength(facts.productsWithoutImage);
    expect(products.filter(({ name }) => !name)).toHaveLength(facts.productsWithoutName);
    expect(products.filter(({ active }) => !active)).toHaveLength(facts.inactiveProducts);
    for (const sample of facts.samples) {
      const { name, price, images } = products.find(({ id }) => id === (sample.id ?? ""));
      expect([name, price, images[0] ?? null]).toEqual([sample.name, priceOf(sample), sample.firstImage]);
    }
    const stops = findings.filter(({ action }) => action === "stop_import").map(({ field }) => field);
    expect(stops).toEqual(facts.emptyIdRows > 0 ? ["id"] : []);
  });

  it.each(expected.files.filter(({ encoding }) => encoding !== "utf-8"))("$file asks for its encoding", (facts) => {
    const catalog = read(bytesOf(facts.file));
    expect(brief(catalog)).toEqual(["null encoding stop_import"]);
    expect(catalog.findings[0].reason).toContain(facts.encoding);
  });

  it.each(expected.csvSpectrum.cases)("$csv parses to its JSON", ({ csv, json }) => {
    const { headers, rows } = readCsv(contentOf(bytesOf(csv)));
    const records = [...rows].map(({ cells }) =>
      Object.fromEntries(headers.map((header, index) => [header, cells[index]])),
    );
    // Line ends inside cells are made uniform on purpose, so that they change no video's id.
    expect(records).toEqual(JSON.parse(bytesOf(json).toString().replaceAll("\\r\\n", "\\n")));
  });
});
