import fc from "fast-check";
import { expect, test } from "vitest";
import { CATALOG_LIMITS } from "../../src/catalog/limits.ts";
import { brief, IMG, open, read } from "./read.ts";

const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const summaryOf = ({ products }) => Object.fromEntries(products.map(({ id, price, skus }) => [id, [price, skus]]));

/** For each format: its header, and the rows of family `n`, whose cheaper variant costs 5. */
const FAMILIES = {
  Shopify: [
    "Handle,Title,Option1 Value,Variant SKU,Variant Price,Image Src",
    (n) => [`hat-${n},Hat,S,${n}-S,9.00,${IMG}`, `hat-${n},,M,${n}-M,5.00,`],
  ],
  // Each SKU is also the next family's ID.
  WooCommerce: [
    "ID,Type,SKU,Name,Regular price,Images,Parent",
    (n) => [
      `${n},variable,${n + 1},Hat,,${IMG},`,
      `${n + 5000},variation,${n}-S,Hat,9.00,,${n + 1}`,
      `${n + 9000},variation,${n}-M,Hat,5.00,,id:${n}`,
    ],
  ],
  Magento: [
    "sku,store_view_code,product_type,name,price,base_image,configurable_variations",
    (n) => [
      `H${n},,configurable,Hat,,${IMG},"sku=${n}-S,size=S|sku=${n}-M,size=M"`,
      `H${n},de,configurable,Hut,,,`,
      `${n}-S,,simple,Hat,9.00,,`,
      `${n}-M,,simple,Hat,5.00,,`,
    ],
  ],
  feed: [
    "id,item_group_id,title,price,image_link",
    (n) => [`${n}-S,G${n},Hat,9.00 EUR,${IMG}`, `${n}-M,G${n},Hat,5.00 EUR,${IMG}`],
  ],
};

test.each(Object.entries(FAMILIES))("%s: a family is whole however far apart its rows are", (_, [header, rowsOf]) => {
  const rows = numbers(600).flatMap(rowsOf);
  const expected = summaryOf(read([header, ...rows]));
  expect(Object.values(expected)).toEqual(numbers(600).map((n) => ["5.00", [`${n}-M`, `${n}-S`]]));
  const shuffled = fc.shuffledSubarray(rows, { minLength: rows.length });
  for (const order of fc.sample(shuffled, { seed: 7, numRuns: 2 })) {
    const catalog = read([header, ...order]);
    expect(summaryOf(catalog)).toEqual(expected);
    expect(catalog.products.map(({ row }) => row)).toEqual(
      catalog.products.map(({ row }) => row).sort((a, b) => a - b),
    );
    expect(catalog.findings).toEqual([]);
  }
});

const sheet = (rows) => ["sku;name;price;image_url", ...rows];

test("what one end of a long file shows holds at the other", async () => {
  const middle = numbers(2000).map((n) => `P${n};Mug;5;${IMG}`);
  expect(read(sheet([`A;Mug;1.299;${IMG}`, ...middle, `Z;Mug;9,90;${IMG}`])).products[0].price).toBe("1299.00");
  expect(brief(read(sheet([`A;Mug;1;${IMG}`, ...middle, `A;Cup;2;${IMG}`])))).toEqual(["2003 id stop_import"]);
  const translations = ["sku,locale,name", "P2000,de,Becher", "P1,de,Tasse"];
  const { products } = await open(sheet(middle), { translations, locales: ["en-GB", "de-DE"] });
  expect([products[0], products[1999]].map(({ locales }) => locales["de-DE"].name)).toEqual(["Tasse", "Becher"]);
});

test("a letter or a line end may lie across two pieces of the file", () => {
  for (const padding of numbers(40)) {
    const lines = sheet([`A;${"x".repeat(65_436 + padding)};1;${IMG}`, `B;Größe €;2;${IMG}`, `C;Mug;oops;${IMG}`]);
    const catalog = read(lines.join("\r\n"));
    expect([catalog.products[1].name, ...brief(catalog)]).toEqual(["Größe €", "4 price skip_row"]);
  }
});

test("too many rows with one id are refused, and too many findings are counted", () => {
  const { relatedRows, findings } = CATALOG_LIMITS;
  expect(read(sheet(numbers(relatedRows + 1).map(() => "A;M;1;a.jpg"))).findings).toContainEqual(
    expect.objectContaining({ row: 2, action: "stop_import", reason: expect.stringContaining("50,001 rows") }),
  );
  const catalog = read(sheet(numbers(findings + 2).map((n) => `P${n};M;1;`)));
  expect(catalog.findings).toHaveLength(findings + 1);
  expect(catalog.findings[0].reason).toBe("The list leaves out 2 more findings of skip_row.");
});
