import { describe, expect, it } from "vitest";
import { productIn } from "../../src/plan/locale.ts";
import { brief, IMG, open, read } from "./read.ts";

const shown = ({ products }, locale) =>
  products.map((product) => {
    const { price, compare_at_price, currency } = productIn(product, locale);
    return product.excluded?.includes(locale)
      ? "not sold"
      : [price, currency, compare_at_price].filter(Boolean).join(" ");
  });

describe("Shopify's markets", () => {
  const shopify = (market, ...rows) => [
    `Handle,Title,Option1 Value,Variant Price,Variant Compare At Price,Image Src,Included / ${market},Price / ${market},Compare At Price / ${market}`,
    ...rows,
  ];
  const options = { currency: "USD", locales: ["en-US", "en-CA"] };

  it("give a locale its country's price, former price and currency", () => {
    const rows = [
      `mug,Mug,One,20.00,25.00,${IMG},true,29.00,`,
      `cup,Cup,One,5,,${IMG},true,7,9`,
      `pot,Pot,One,5,,${IMG},FALSE,,`,
    ];
    const catalog = read(shopify("Canada", ...rows), options);
    expect(shown(catalog, "en-US")).toEqual(["20.00 USD 25.00", "5.00 USD", "5.00 USD"]);
    expect([shown(catalog, "en-CA"), catalog.findings]).toEqual([["29.00 CAD", "7.00 CAD 9.00", "not sold"], []]);
  });

  it("never lend the home price to a market in another currency", () => {
    const rows = [`mug,Mug,One,20,,${IMG},true,,`, `cup,Cup,S,5,,${IMG},true,,`, "cup,,L,9,,,,12,"];
    const catalog = read(shopify("Canada", ...rows), options);
    expect(brief(catalog)).toEqual(["2 price skip_locale", "3 price skip_locale"]);
    expect(catalog.products.map(({ locales }) => locales["en-CA"].price)).toEqual([null, null]);
    const meant = read(shopify("Canada", ...rows), { ...options, markets: { "en-CA": { currency: "USD" } } });
    expect([shown(meant, "en-CA"), meant.findings]).toEqual([["20.00 USD", "5.00 USD"], []]);
  });

  it("are named in the plan where they are no country, and are a finding until then", () => {
    const file = shopify("Europe", `mug,Mug,One,39.00,,${IMG},true,45.00,`);
    const british = { currency: "GBP", locales: ["en-GB", "de-DE"] };
    expect(read(file, british).findings).toMatchObject([
      { action: "note", value: "Price / Europe" },
      { action: "note", locale: "de-DE", value: "GBP" },
    ]);
    const named = read(file, { ...british, markets: { "de-DE": { name: "Europe", currency: "EUR" } } });
    expect([shown(named, "de-DE"), named.findings]).toEqual([["45.00 EUR"], []]);
    expect(brief(read(file, { ...british, markets: { "de-DE": { name: "Europa" } } }))).toEqual([
      "1 markets stop_import",
    ]);
  });

  it("are for a country, not for a language, and an empty one of the first locale is a finding", () => {
    const swiss = read(shopify("DE", `mug,Mug,One,39,,${IMG},true,25,`), {
      currency: "CHF",
      locales: ["fr-CH", "de-CH"],
    });
    expect(shown(swiss, "de-CH")).toEqual(["39.00 CHF"]);
    const german = read(shopify("Germany", `mug,Mug,One,39,,${IMG},true,,`), { currency: "GBP", locales: ["de-DE"] });
    expect(german.findings).toMatchObject([{ locale: "de-DE", value: "GBP" }]);
  });

  it("leave the other locales alone where the first one's has no price", () => {
    const rows = [`mug,Mug,One,20,,${IMG},true,,`, `cup,Cup,One,5,,${IMG},true,7,`];
    const catalog = read(shopify("Canada", ...rows), { currency: "USD", locales: ["en-CA", "en-US"] });
    expect([brief(catalog), shown(catalog, "en-US")]).toEqual([["2 price skip_locale"], ["20.00 USD", "5.00 USD"]]);
  });
});

describe("a locale's columns", () => {
  const options = { currency: "EUR", locales: ["en-IE", "de-DE"] };

  it.each(["price_at", "Price Germany", "DE price", "Price (CHF)"])("%s is not used, and is a finding", (header) => {
    expect(read([`sku,name,price,image,${header}`, `A,Mug,5,${IMG},6`], options).findings).toMatchObject([
      { value: header },
    ]);
  });

  it("have the catalog's sale dates, unless they have their own", () => {
    const header = "sku,name,image,price,sale_price,sale_start,sale_end,price_de,sale_price_de";
    const [product] = read([header, `A,Mug,${IMG},100,60,11/26/2027,12/01/2027,110,66`], options).products;
    const later = product.later.map(({ from, locales }) => [
      new Date(from).toISOString().slice(0, 10),
      locales["de-DE"].price,
    ]);
    expect([product.locales["de-DE"].price, ...later]).toEqual([
      "110.00",
      ["2027-11-26", "66.00"],
      ["2027-12-02", "110.00"],
    ]);
    expect(brief(read([header, `A,Mug,${IMG},100,6O,2027-11-26,,110,66`], options))).toEqual(["2 sale_price note"]);
  });

  it("can be mapped in the plan", () => {
    const columns = { "price_de-DE": "Preis", name_de: "Titel" };
    const catalog = read(["sku,name,price,image,Preis,Titel", `A,Mug,5,${IMG},6,Tasse`], { ...options, columns });
    expect(catalog.products).toMatchObject([
      { name: "Mug", price: "5.00", locales: { "de-DE": { name: "Tasse", price: "6.00" } } },
    ]);
  });

  it("include those of one's own", () => {
    const [product] = read(
      ["sku,name,USP,USP (de),care_en,care_de", "A,Mug,Light,Leicht,Wash,Spülen"],
      options,
    ).products;
    expect(productIn(product, "en-IE").columns).toMatchObject({ USP: "Light", care: "Wash" });
    expect(productIn(product, "de-DE").columns).toMatchObject({ USP: "Leicht", care: "Spülen" });
  });
});

describe("a file of translations", () => {
  const catalog = [
    "Handle,Title,Body (HTML),Variant Price,Image Src,usp",
    `mug,Mug,Big,5,${IMG},Light`,
    `cup,Cup,Small,6,${IMG},`,
  ];
  const options = { currency: "EUR", locales: ["en-IE", "de-DE", "de-AT"] };

  it("may be Shopify's, which is joined by handle, or else by title", async () => {
    const translations = [
      "Type,Identification,Field,Locale,Market,Status,Default content,Translated content",
      "PRODUCT,'1,title,de,Austria,,Mug,Häferl",
      "PRODUCT,'1,title,de,,,Mug,Becher",
      "PRODUCT,'1,body_html,de,,,Big,<ul><li>Groß</li></ul>",
      "PRODUCT,'1,handle,de,,,mug,",
      "PRODUCT,'2,title,de,,,Cup,Tasse",
      "COLLECTION,'1,title,de,,,Mugs,Alle Becher",
    ];
    expect(await open(catalog, { ...options, translations })).toMatchObject({
      findings: [],
      products: [
        {
          locales: { "de-DE": { name: "Becher", description: "Groß", bullets: ["Groß"] }, "de-AT": { name: "Häferl" } },
        },
        { locales: { "de-DE": { name: "Tasse" } } },
      ],
    });
  });

  it("may be a sheet of id, locale and fields", async () => {
    const translations = [
      "ID;Locale;Title;usp;price",
      "mug;de_DE;Becher;Leicht;7,50",
      "mug;de;Krug;;",
      "pot;de;Topf;;",
    ];
    const { products, findings } = await open(catalog, { ...options, translations });
    expect(productIn(products[0], "de-DE")).toMatchObject({
      name: "Becher",
      price: "7.50",
      columns: { usp: "Leicht" },
    });
    expect(productIn(products[0], "de-AT")).toMatchObject({ name: "Krug", price: "5.00" });
    expect(findings).toMatchObject([{ field: "translations", value: "pot", action: "note" }]);
  });

  it("is joined by the column that it names, and gives prices only where the catalog does not", async () => {
    const woo = (more = "") => [
      `ID,Type,SKU,Name,Regular price,Images${more}`,
      `7,simple,12,Mug,5,${IMG}`,
      `12,simple,C,Cup,6,${IMG}`,
    ];
    const translations = ["ID,locale,name,Price (CHF)", "12,de,Tasse,9"];
    const { products } = await open(woo(), { ...options, translations });
    expect(products.map(({ locales }) => locales["de-DE"])).toMatchObject([
      {},
      { name: "Tasse", price: "9.00", currency: "CHF" },
    ]);
    expect(brief(await open(woo(",price_de"), { ...options, translations }))).toContain(
      "null translations stop_import",
    );
  });

  it.each([["name,text\na,b"], ['id,locale,name\nmug,de,"Becher'], [""]])(
    "stops the import where it is %j",
    async (text) => {
      expect(brief(await open(catalog, { ...options, translations: Buffer.from(text) }))).toEqual([
        "null translations stop_import",
      ]);
    },
  );
});
