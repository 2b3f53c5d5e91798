import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { paragraphs } from "../../src/catalog/cells/text.ts";
import { brief, IMG, read } from "./read.ts";

const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
const first = (header, cell) => read([`sku,name,${header}`, `A,Mug,${quoted(cell)}`]).products[0];

it.each([
  ["<h2>Warm &amp; dry</h2><ul><li>Wool</li><li>Silk</li></ul>", "Warm & dry\nWool\nSilk"],
  ['<p>See <a href="https://x.example">this</a><img src="a.png" alt="photo"></p><style>p{}</style>', "See this"],
  ["<table><tr><td>Size</td><td>M</td></tr><tr><td>Fit</td><td>Slim</td></tr></table>", "Size M\nFit Slim"],
  ["One<br>two&nbsp;three", "One\ntwo three"],
  ["Fits size <M>, 3 < 5 & more", "Fits size <M>, 3 < 5 & more"],
  ["Size <M> &amp; up\nSoft", "Size <M> & up\nSoft"],
  ["C:\\new", "C:\\new"],
])("turns the description %j into text", (cell, text) => {
  expect(first("description", cell).description).toBe(text);
});

it("reads an editor's plain HTML as the parser does", () => {
  const words = fc.constantFrom("Warm", " dry ", "  ", "\n", "\t", "&amp;", "&nbsp;", " & ", "&#39;", "<br>", "<br />");
  const wrapped = (tags, content) =>
    fc
      .tuple(fc.constantFrom(...tags), fc.constantFrom("", ' class="a b"'), fc.array(content, { maxLength: 4 }))
      .map(([tag, attribute, parts]) => `<${tag}${attribute}>${parts.join("")}</${tag}>`);
  const inline = fc.oneof(words, wrapped(["span", "strong", "a"], words));
  const html = wrapped(["div"], fc.oneof(inline, wrapped(["p", "h2", "li"], inline)));
  fc.assert(
    // A comment sends the cell to the parser.
    fc.property(html, (cell) => void expect(paragraphs(cell)).toBe(paragraphs(`${cell}<!---->`))),
    { seed: 20270315, numRuns: 500 },
  );
});

it("survives markup nested without end", () => {
  expect(first("description", `Hello${"<div>".repeat(200_000)}`).description).toBe("Hello");
});

it.each([
  [
    "https://a.example/w_100,h_100/a.jpg, https://a.example/b",
    ["https://a.example/w_100,h_100/a.jpg", "https://a.example/b"],
  ],
  ["red, large.jpg;photos/b.PNG|c.webp", ["red, large.jpg", "photos/b.PNG", "c.webp"]],
  ["//cdn.example/a.jpg", ["https://cdn.example/a.jpg"]],
  [`=IMAGE("${IMG}")`, [IMG]],
  ["no_selection", []],
])("reads the images in %j", (cell, images) => {
  expect(first("images", cell).images).toEqual(images);
});

it("orders numbered image columns by their number", () => {
  expect(read(["sku,Image 10,Image 2,Image 1", "A,c.jpg,b.jpg,a.jpg"]).products[0].images).toEqual([
    "a.jpg",
    "b.jpg",
    "c.jpg",
  ]);
});

describe("locales", () => {
  const locales = ["en-US", "de-DE"];
  const local = (headers, cells, options = {}) =>
    read([`sku,image,name,price,old price,${headers}`, `A,${IMG},Hat,$20,$25,${cells}`], { locales, ...options });

  it.each(["name_de-DE", "name_de_DE", "name_de", "Name (de)", "Title [DE]", "Name German"])("reads %s", (header) => {
    expect(local(header, "Mütze").products[0].locales).toEqual({ "de-DE": { name: "Mütze" } });
  });

  it("prefers the exact locale, and takes no other region's", () => {
    expect(local("name_de,name_de-DE", "Hut,Mütze").products[0].locales["de-DE"].name).toBe("Mütze");
    expect(local("name_de-AT", "Haube").products[0].locales["de-DE"]).toEqual({});
  });

  it("takes the first locale's columns for the catalog's own", () => {
    const catalog = read(["sku,image,name_en,name_de,price_en", `A,${IMG},Hat,Mütze,5`], { locales });
    expect(catalog).toMatchObject({ findings: [], products: [{ name: "Hat", price: "5.00" }] });
  });

  it("gives a locale's price its own former price and currency", () => {
    expect(local("price_de,currency_de", '"18,50",EUR', { currency: "USD" }).products[0]).toMatchObject({
      price: "20.00",
      compare_at_price: "25.00",
      currency: "USD",
      locales: { "de-DE": { price: "18.50", compare_at_price: null, price_varies: false, currency: "EUR" } },
    });
  });

  it("does not put a locale's currency on the catalog's price", () => {
    expect(local("price_de,currency_de", ",EUR").products[0].locales["de-DE"]).toEqual({});
  });

  it("does not read price_fr as francs", () => {
    const { products } = read(["sku,price,price_fr", "A,5,6"], { locales: ["de-DE", "fr-FR"], currency: "EUR" });
    expect(products[0].locales["fr-FR"]).toMatchObject({ price: "6.00", currency: "EUR" });
  });

  it.each(["ask us", "0", '"1,299"'])("skips the locale whose price is %s", (cell) => {
    const catalog = local("price_de", cell);
    expect(catalog.findings).toMatchObject([{ product: "A", locale: "de-DE", action: "skip_locale" }]);
    expect(catalog.products[0].locales["de-DE"].price).toBeNull();
  });

  it("does not lend the catalog's currency to a locale's price", () => {
    const catalog = read(["sku,name,image,price,price_de", `A,Hat,${IMG},20 USD,18`], { locales });
    expect(brief(catalog)).toEqual(["2 currency skip_locale"]);
  });
});
