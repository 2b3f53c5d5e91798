import { expect, test } from "vitest";
import { addToCensus, noCensus } from "../../src/catalog/census.ts";
import { parsePlan, usesPrice } from "../../src/plan/plan.ts";
import { starterPlan } from "../../src/plan/starter.ts";
import { expand, product } from "./fixtures.ts";

const catalogOf = (...rows) => ({
  layout: null,
  census: rows.map(product).reduce(addToCensus, noCensus()),
  findings: [],
});

test("makes one free video of a product, in the file's currency", () => {
  const text = starterPlan("shop", catalogOf({}));
  expect(parsePlan(text)).toMatchObject({ catalog: "shop", currency: "EUR", locales: ["en-US"] });
  expect(expand(text)).toMatchObject({ purchases: [], videos: [{ captions: { price: "€19.90" } }], findings: [] });
});

test.each([
  ["Mütze aus Wolle mit Bommel", "de-DE", "Jetzt kaufen"],
  ["Bonnet pour les enfants", "fr-FR", "Acheter"],
  ["Lorem ipsum et netus et fames", "en-US", "Shop now"],
  ["Чайник электрический", "ru-RU", "Купить"],
  ["Işıklı ağaç", "tr-TR", "Hemen al"],
])("speaks the language of %s", (name, locale, cta) => {
  const fields = { name, description: "", locales: {} };
  expect(expand(starterPlan("shop", catalogOf(fields)), fields).videos).toMatchObject([{ locale, captions: { cta } }]);
});

test.each([{ currency: null }, { price: null }])("shows no price, and skips no row, with %j", (fields) => {
  const text = starterPlan("shop", catalogOf(fields));
  expect(usesPrice(parsePlan(text))).toBe(false);
  expect(expand(text, fields).videos).toHaveLength(1);
});

test("gives no row a currency that only others name", () => {
  expect(parsePlan(starterPlan("shop", catalogOf({}, { currency: null }))).currency).toBeUndefined();
});

test.each([
  ['products: "export" (1)', "products-export-1"],
  ["007", "007"],
  ["Ürünler", "Ürünler"],
  ["…", "catalog"],
  ["x".repeat(200), "x".repeat(64)],
])("names the catalog after %s", (name, catalog) => {
  expect(parsePlan(starterPlan(name)).catalog).toBe(catalog);
});

test("every commented setting works once uncommented", () => {
  const text = starterPlan("shop", catalogOf({ currency: null })).replace(/^( *)# ( *[a-z-]+:( |$))/gm, "$1$2");
  expect(parsePlan(text)).toMatchObject({ budget: "20", currency: "USD", platforms: ["meta", "google", "tiktok"] });
  const { purchases: clips, videos } = expand(text);
  expect([clips.length, videos.length, videos[0].captions.price]).toEqual([1, 2, "€19.90"]);
});
