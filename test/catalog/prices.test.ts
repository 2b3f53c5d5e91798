import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseAmount } from "../../src/catalog/prices/amount.ts";
import { brief, IMG, pricesIn, read, readPrices } from "./read.ts";

const seeded = { seed: 20270315, numRuns: 300 };

it.each([
  ["7,5", "7.50", null],
  ["1.299,90", "1299.90", null],
  ["1 299,90", "1299.90", null],
  ["1'299.90 CHF", "1299.90", "CHF"],
  ["₹1,29,999.00", "129999.00", "INR"],
  ["1.299.000", "1299000.00", null],
  ["19,- €", "19.00", "EUR"],
  ["₺20,00", "20.00", "TRY"],
  ["1500 руб.", "1500.00", "RUB"],
  ["usd 4.5", "4.50", "USD"],
  ["19.9000", "19.90", null],
  ["19.899999999999999", "19.90", null],
  ["0,125", "0.125", null],
  ["１９．９０", "19.90", null],
  ["1,299 JPY", "1299.00", "JPY"],
])("reads %s", (cell, price, currency) => {
  expect(readPrices([cell])).toMatchObject({ findings: [], products: [{ price, currency }] });
});

it.each([
  "",
  "0",
  "0,00",
  "-5",
  "ask us",
  "from 10",
  "10-20",
  "10 20",
  "2 for 5",
  "1,2,3",
  "12,34.56",
  "1.299.90",
  "19⁹⁹",
  "15%",
  "5k",
  "4,04E+12",
  "4006381333931",
  "01.05.2027",
  "€5 USD",
  "1,299",
  "1.299",
])("gives no price for %j", (cell) => {
  const catalog = readPrices([cell]);
  expect(catalog.findings).toMatchObject([{ row: 2, product: "P0", field: "price", value: cell, action: "skip_row" }]);
  expect(pricesIn(catalog)).toEqual([null]);
  expect(brief(readPrices([cell], { needsPrice: false }))).toEqual(["2 price note"]);
});

describe("a mark before three digits", () => {
  it.each([
    [["1,299", "19.90"], "1299.00"],
    [["1.299", "19,90"], "1299.00"],
    [["1,299", "7,5", "1.299,90"], null],
    [["1,299", "19.90", "19,90"], null],
    [["1,299", "20"], null],
    [["12,500 TND", "7,5 TND"], "12.50"],
    [["12,500 TND", "19.90 EUR"], null],
  ])("in %j is %s", (cells, price) => {
    expect(pricesIn(readPrices(cells))[0]).toBe(price);
  });

  it("is settled by a shop that always writes a point", () => {
    expect(pricesIn(read(["Handle,Title,Variant Price", "a,Mug,12.500"], { currency: "KWD" }))).toEqual(["12.50"]);
  });

  it("has a message whose two spellings are both read", () => {
    expect(readPrices(["1,290"]).findings[0].reason).toContain("Write 1290 for the one, or 1,2900 for the other");
    expect(pricesIn(readPrices(["1290", "1,2900"]))).toEqual(["1290.00", "1.29"]);
  });
});

describe("properties", () => {
  const cents = fc.integer({ min: 1, max: 99_999_999_999 });
  const locale = fc.constantFrom("en-US", "de-DE", "de-CH", "fr-FR", "ru-RU", "tr-TR", "en-IN", "pt-BR");

  it("reads what any locale writes", () => {
    fc.assert(
      fc.property(cents, locale, fc.constantFrom("EUR", "TRY", "RUB"), (amount, tag, currency) => {
        const cell = (amount / 100).toLocaleString(tag, { style: "currency", currency });
        expect(readPrices([cell]).products[0]).toMatchObject({ price: (amount / 100).toFixed(2), currency });
      }),
      { ...seeded, numRuns: 150 },
    );
  });

  it("gives the right price or none, whatever else is in the column", () => {
    const written = fc.tuple(
      fc.oneof(
        fc.integer({ min: 1, max: 9_999_999 }),
        fc.integer({ min: 1, max: 9999 }).map((n) => n * 100),
      ),
      locale,
    );
    fc.assert(
      fc.property(fc.array(written, { minLength: 1, maxLength: 5 }), (column) => {
        const prices = pricesIn(readPrices(column.map(([amount, tag]) => (amount / 100).toLocaleString(tag))));
        for (const [index, [amount]] of column.entries())
          expect([null, (amount / 100).toFixed(2)]).toContain(prices[index]);
      }),
      { ...seeded, numRuns: 150 },
    );
  });

  it("makes decimal text or nothing of any cell, and reads that text back", () => {
    const cell = fc.string({ unit: fc.constantFrom(..."0011259.,' -€k"), maxLength: 12 });
    fc.assert(
      fc.property(cell, (text) => {
        const amount = parseAmount(text);
        if (!amount) return;
        expect(amount.value).toMatch(/^(0|[1-9]\d*)\.\d\d(\d*[1-9])?$/);
        const again = parseAmount(amount.value);
        expect(again.doubt?.value ?? again.value).toBe(amount.value);
      }),
      { ...seeded, numRuns: 3000 },
    );
  });
});

describe("currencies", () => {
  const one = (headers, cells, options) => read([`sku;name;image;${headers}`, `A;Mug;${IMG};${cells}`], options);

  it.each([
    ["price", "$5", undefined, null],
    ["price", "$5", "CAD", "CAD"],
    ["price;currency", "5 kr;NOK", "SEK", "NOK"],
    ["price", "5 €", "USD", "EUR"],
    ["Fiyat;Para Birimi", "5;TL", undefined, "TRY"],
    ["Preis (€)", "5", undefined, "EUR"],
    ["Цена, руб.", "5", undefined, "RUB"],
    ["price_usd;price_eur", "6;5", "EUR", "EUR"],
  ])("%s of %s, with %s in the plan, is in %s", (headers, cells, planned, currency) => {
    expect(one(headers, cells, { currency: planned })).toMatchObject({
      findings: headers.includes("_usd") ? [{ value: "price_usd", action: "note" }] : [],
      products: [{ price: "5.00", currency }],
    });
  });

  it.each([
    ["price", "$5"],
    ["price;currency", "5 €;USD"],
    ["price;currency", "5;coins"],
    ["price;sale price", "5 EUR;4 USD"],
  ])("refuses %s of %s in a euro plan", (headers, cells) => {
    expect(one(headers, cells, { currency: "EUR" })).toMatchObject({
      findings: [{ action: "skip_row" }],
      products: [{ price: null }],
    });
  });

  it.each([
    "Cost",
    "Cost price",
    "Purchase price",
    "Wholesale price",
    "EKPreis",
    "EK",
    "Alış Fiyatı",
    "Закупочная цена",
  ])("never takes %s for the price", (header) => {
    expect(pricesIn(one(header, "3"))).toEqual([null]);
    expect(pricesIn(one(`${header};Preis`, "3;5"))).toEqual(["5.00"]);
  });

  it("shows a price without tax only when the plan asks for it", () => {
    expect(one("Nettopreis", "10").findings[0].reason).toContain("without tax");
    expect(pricesIn(one("Nettopreis;Bruttopreis", "10;11,90"))).toEqual(["11.90"]);
    expect(pricesIn(one("Nettopreis", "10", { columns: { price: "Nettopreis" } }))).toEqual(["10.00"]);
  });

  it("keeps the file's sale price away from another price list", () => {
    const { products } = one("price;sale price;Export", "10;8;12", { columns: { price: "Export" } });
    expect(products).toMatchObject([{ price: "12.00", compare_at_price: null }]);
  });
});

describe("sales, on 15 March 2027 at noon", () => {
  const sale = (cells) => read(["sku;name;image;price;sale price;sale start;sale end", `A;Mug;${IMG};${cells}`]);

  it.each([
    ["", "", "8.00"],
    ["2027-03-01", "2027-03-15", "8.00"],
    ["2027-03-16", "", "10.00"],
    ["", "2027-03-15 11:59:59", "10.00"],
    ["", "2027-03-15T11:30-0100", "8.00"],
    ["", "3/15/27, 1:00 PM", "8.00"],
    ["01.03.2027", "02.04.2027", "8.00"],
    ["1 Mar 2027", "March 14, 2027", "10.00"],
    ["01/02/2027", "05/06/2027", "8.00"],
    ["", "02/04/2027", null],
    ["", "2027-02-30", null],
    ["soon", "", null],
  ])("from %j to %j the price is %s", (start, end, price) => {
    const catalog = sale(`10;8;${start};${end}`);
    expect(catalog.products[0]).toMatchObject({ price, compare_at_price: price === "8.00" ? "10.00" : null });
    // The readings of the last such sale will disagree from May on.
    const coming = end === "05/06/2027" ? ["2 sale_dates note"] : [];
    expect(brief(catalog)).toEqual(price ? coming : ["2 sale_dates skip_row"]);
  });

  it("takes a sale price of zero for none, and doubts one that is unreadable or above the price", () => {
    expect(["10;0;;", "10;tbd;;", "10;12;;"].flatMap((cells) => pricesIn(sale(cells)))).toEqual(["10.00", null, null]);
  });

  it("keeps a former price only above the price", () => {
    const { products } = read(["sku,price,compare at price", "A,10,12", "B,10,10", "C,10,0"]);
    expect(products.map((product) => product.compare_at_price)).toEqual(["12.00", null, null]);
  });
});
