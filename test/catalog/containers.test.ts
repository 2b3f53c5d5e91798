import { gzipSync } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { atomOf, rssAround, rssOf, workbookOf, ymlOf, zipOf } from "./containers.ts";
import { brief, IMG, open } from "./read.ts";

const TSV = `id\ttitle\tprice\timage_link\nMUG-1\tMug\t12.50 EUR\t${IMG}\n`;
const item = (fields) => `<item><g:id>MUG-1</g:id><g:image_link>${IMG}</g:image_link>${fields}</item>`;
const MUG = item("<title>Mug</title><g:price>12.50 EUR</g:price>");

it("one catalog gives the same products in every kind of file", async () => {
  const word = fc.constantFrom("Mug", "Größe", "Чайник", "كوب", "杯", "R&D", "a<b", '12"', "it's", "😀", "1,5;", "007");
  const text = fc.array(word, { minLength: 1, maxLength: 4 }).map((words) => `A ${words.join(" ")}`);
  const cents = fc.integer({ min: 100, max: 999_999 }).map((amount) => `${(amount / 100).toFixed(2)} EUR`);
  const row = fc.record({
    id: fc.constantFrom("007", "4006381333931", "12345678901234567890", "A&B", "é-"),
    item_group_id: fc.constantFrom("", "G1", "G2"),
    title: text,
    description: fc.array(text, { maxLength: 3 }).map((lines) => lines.join("\n")),
    product_type: text,
    availability: fc.constantFrom("in_stock", "out_of_stock"),
    price: cents,
    sale_price: fc.constantFrom("", "0.99 EUR"),
    link: fc.constant("https://shop.example/p?a=1&b=2"),
    image_link: fc.constant(`${IMG}?w=1&h=2`),
  });
  const property = fc.asyncProperty(fc.array(row, { minLength: 1, maxLength: 6 }), async (drawn) => {
    const rows = drawn.map((one, place) => ({ ...one, id: one.id + place }));
    const table = [Object.keys(rows[0]), ...rows.map(Object.values)];
    const plain = [stringify(table), stringify(table, { delimiter: "\t" }), rssOf(rows), atomOf(rows), ymlOf(rows)];
    const files = [...plain.map((file) => Buffer.from(file)), await workbookOf(["Products", table])];
    const packed = files.flatMap((file) => [gzipSync(file), zipOf({ "export/products": file })]);
    const catalogs = await Promise.all([...files, ...packed].map(async (file) => open(await file)));
    const [first, ...others] = catalogs.map(({ products, findings }) => ({
      products: products.map(({ row, columns, ...product }) => product),
      findings,
    }));
    expect(first.findings).toEqual([]);
    for (const other of others) expect(other).toEqual(first);
  });
  await fc.assert(property, { seed: 14, numRuns: 25 });
});

describe("XML", () => {
  it("reads an item's own price, not that of its shipping", async () => {
    const shipping = "<g:shipping><g:country>DE</g:country><g:price>3.90 EUR</g:price></g:shipping>";
    const { products } = await open(
      rssAround(item(`<g:title>Mug &amp; saucer</g:title>${shipping}<g:price>12.50 EUR</g:price>`)),
    );
    expect(products).toMatchObject([{ id: "MUG-1", name: "Mug & saucer", price: "12.50", currency: "EUR" }]);
  });

  it("takes what shops really write", async () => {
    const fields = `<title>Shop's title</title><g:title><![CDATA[Mug & cup]]></g:title><link>https://shop.example/?a=1&b=2</link>
      <description><ul><li>Big&nbsp;one</li><li>Blue\v</li></ul></description><g:price>5 EUR</g:price>
      <additional_image_link>${IMG}?2</additional_image_link><additional_image_link>${IMG}?3</additional_image_link>`;
    expect(await open(`\n\n${rssAround(item(fields))}`)).toMatchObject({
      findings: [],
      products: [
        {
          name: "Mug & cup",
          link: "https://shop.example/?a=1&b=2",
          bullets: ["Big one", "Blue"],
          images: [IMG, `${IMG}?2`, `${IMG}?3`],
        },
      ],
    });
  });

  it("keeps a reference that two pieces share", async () => {
    for (let shift = 0; shift < 6; shift++) {
      const file = rssAround(item(`<title>A &amp; B</title><g:price>5 EUR</g:price>`));
      const padded = file.replace("<item>", `${" ".repeat(65_536 - file.indexOf("&amp;") - shift)}<item>`);
      expect((await open(padded)).products[0].name).toBe("A & B");
    }
  });

  it("gives no price where an item has two", async () => {
    const catalog = await open(rssAround(item("<title>Mug</title><g:price>5 EUR</g:price><g:price>6 EUR</g:price>")));
    expect(brief(catalog)).toEqual(["1 price skip_row"]);
  });

  it("reads YML in the encoding that it declares, with a name in parts", async () => {
    const offer = `<offer id="1" available="true"><typePrefix>\xd7\xe0\xe9\xed\xe8\xea</typePrefix><vendor>Acme</vendor><model>X1</model>
      <price>1990</price><oldprice>2490</oldprice><currencyId>RUR</currencyId><picture>${IMG}</picture>
      <param name="Sale price">1</param><param name="Volume">2</param></offer>`;
    const file = `<?xml version="1.0" encoding="windows-1251"?><yml_catalog><shop><offers>${offer}</offers></shop></yml_catalog>`;
    expect((await open(Buffer.from(file, "latin1"))).products).toMatchObject([
      {
        name: "Чайник Acme X1",
        price: "1990.00",
        compare_at_price: "2490.00",
        currency: "RUB",
        columns: { Volume: "2" },
      },
    ]);
  });

  it("is stopped where it is cut off, and lists the items before", async () => {
    const catalog = await open(rssAround(MUG + MUG).slice(0, -40));
    expect([brief(catalog), catalog.products.length]).toEqual([["null file stop_import"], 1]);
  });
});

describe("a workbook", () => {
  const header = ["sku", "name", "price", "image_url"];
  const readRows = async (rows, headers = header) => open(await workbookOf(["Products", [headers, ...rows]]));

  it("keeps ids as they were typed", async () => {
    const ids = ["007", { value: 42, format: "00000" }, 4006381333931, 102.85];
    const { products } = await readRows(ids.map((id) => [id, "Mug", 12.5, IMG]));
    expect(products.map(({ id }) => id)).toEqual(["007", "00042", "4006381333931", "102.85"]);
    expect(products[0]).toMatchObject({ name: "Mug", price: "12.50", row: 2 });
    expect(brief(await readRows([[12345678901234500000, "Mug", 1, IMG]]))).toEqual(["2 id skip_row"]);
  });

  it("reads amounts, shares and dates by their formats", async () => {
    const date = (text) => ({ value: new Date(text), format: "dd/mm/yyyy" });
    const rows = [
      ["A", "Mug", { value: 19.9 * 1.19, format: '#,##0.00 "€"' }, IMG],
      ["B", "Mug", { value: 1299, format: "#,##0" }, IMG, { value: 0.1, format: "0%" }, date("2027-03-15")],
      ["C", "Mug", { value: 19.9, format: "0" }, IMG, { value: 0.1, format: "0%" }, date("2027-03-04")],
    ];
    const file = await workbookOf(["Products", [[...header, "Off", "Sale end"], ...rows]]);
    expect((await open(file, { columns: { discount_percent: "Off" } })).products).toMatchObject([
      { price: "23.68", currency: "EUR" },
      { price: "1169.10" },
      { price: "19.90" },
    ]);
  });

  it.each([
    [548.625, '"¥"#,##0'],
    [149.875, '"₺"#,##0'],
    [100, '0.00" € netto"'],
    [100, '0.00" €/kg"'],
    [100, '"ab "0.00" €"'],
  ])("gives no price for %s shown as %s", async (value, format) => {
    expect(brief(await readRows([["A", "Mug", { value, format }, IMG]]))).toEqual(["2 price skip_row"]);
  });

  it("does not take a formula with no result for an empty cell", async () => {
    const catalog = await readRows(
      [["A", "Mug", 100, IMG, { type: "Formula", value: "C2*0.6" }]],
      [...header, "sale_price"],
    );
    expect(brief(catalog)).toEqual(["2 sale_price skip_row"]);
  });

  it("finds the sheet of products, and says when there are others", async () => {
    const sheet = (id) => [["Spring"], header, [id, "Mug", 1, IMG]];
    const catalog = await open(
      await workbookOf(["Help", [["Read", "this"]]], ["Mugs", sheet("A")], ["Cups", sheet("B")]),
    );
    expect(catalog).toMatchObject({ products: [{ id: "A", row: 3 }], findings: [{ action: "note", value: "Cups" }] });
  });
});

describe("a packed file", () => {
  it("is read beside what archivers and shops add", async () => {
    const zip = await zipOf({ "__MACOSX/._feed.tsv": "x", "feed.tsv.gz": gzipSync(TSV), "photos/a.jpg": "x" });
    expect((await open(zip)).products).toMatchObject([{ id: "MUG-1", price: "12.50", currency: "EUR" }]);
  });
});

describe("one finding says why nothing is read", () => {
  const manyTimes = (text, times) => Buffer.concat(Array(times).fill(gzipSync(text)));
  it.each([
    [
      "declares entities",
      () => `<!DOCTYPE rss [<!ENTITY x SYSTEM "file:///etc/hostname">]><rss><channel>${MUG}</channel></rss>`,
    ],
    ["nested beyond", () => `<rss>${"<a>".repeat(1000)}`],
    ["limit of 5 MB", () => rssAround(item(`<title>${"x".repeat(6e6)}</title>`))],
    [
      "limit of 2000 columns",
      () => rssAround(item(Array.from({ length: 2001 }, (_, at) => `<c${at}>1</c${at}>`).join(""))),
    ],
    ["not UTF-8", () => Buffer.from(rssAround(item("<title>Gr\xf6\xdfe</title>")), "latin1")],
    ["limit of 500 MB", () => manyTimes("sku,name\n".repeat(1e6), 60)],
    ["damaged or cut off", () => gzipSync(TSV).subarray(0, -6)],
    ["packed too many times", () => gzipSync(gzipSync(gzipSync(gzipSync(TSV))))],
    ["several files", () => zipOf({ "a.csv": TSV, "b.csv": TSV })],
    ["holds no catalog", () => zipOf({ "a.jpg": "x", "b.jpg": "x" })],
    ["ODS", () => zipOf({ mimetype: "x", "content.xml": "<a/>" })],
  ])("%s", async (cause, file) => {
    const { products, findings } = await open(await file());
    expect([products, findings]).toMatchObject([
      [],
      [{ action: "stop_import", reason: expect.stringContaining(cause) }],
    ]);
  });
});
