import { describe, expect, it } from "vitest";
import { brief, IMG, pricesIn, read, readPrices } from "./read.ts";

const one = (headers, cells, options) => read([`sku;name;image;${headers}`, `A;Mug;${IMG};${cells}`], options);

describe("today's price, however a sheet words it", () => {
  it.each([
    ["price;discount_price", "10;8", "10.00"],
    ["price;price_sale", "10;8", "10.00"],
    ["Regular price;Final price", "10;8", "10.00"],
    ["price;new price", "8;", null],
    ["Was;Now", "10;8", "10.00"],
    ["Price old;priceEUR", "10;8", "10.00"],
    ["Price [price];Sale price [sale_price]", "10;8", "10.00"],
    ["Preis;Sonderangebotspreis", "10;8", "10.00"],
    ["List price;Variant price", "10;8", null],
    ["Preis (netto);Preis inkl. 19% MwSt.", "6,72;8", null],
    ["Price (tax excl.);Price (tax incl.)", "6.666667;€8.00", null],
    ["Цена закупки;Цена за шт.", "3;8", null],
    ["price;sale price;On sale", "8;5;No", null],
    ["price;sale price;On sale", "10;8;", "10.00"],
    ["price;sale price;salePriceEndDate", "8;5;2027-01-31", null],
    ["Preis;Aktionspreis;Angebot gültig ab", "8;5;01.04.2027", null],
    ["price;sale price;sale end", "8;5;46460", null],
    ["price;sale price;sale end", "10;8;46461", "10.00"],
    ["price;sale_price_fr;sale price;sale_end_fr", "10;5;8;2027-01-31", "10.00"],
  ])("%s of %s is 8", (headers, cells, former) => {
    expect(one(headers, cells)).toMatchObject({
      findings: headers.includes("_fr") ? [{ value: "sale_price_fr", action: "note" }] : [],
      products: [{ price: "8.00", compare_at_price: former }],
    });
  });

  it.each(["Item cost", "Price per kg", "Cost per item", "Price wholesale", "Shipping price", "Цена закупки"])(
    "is not under %s",
    (header) => expect(pricesIn(one(header, "3"))).toEqual([null]),
  );

  it("is the mapped price, where a sale price is above it", () => {
    expect(pricesIn(one("price;sale price", "10;12", { columns: { price: "price" } }))).toEqual(["10.00"]);
  });
});

describe("a sheet's discount", () => {
  it("leaves the price in doubt until the plan says what it means", () => {
    const priced = (columns) => one("price;Discount", "100;20%", { columns });
    expect(priced({}).findings).toMatchObject([{ field: "price", value: "20%", action: "skip_row" }]);
    expect([{}, { discount_percent: "Discount" }, { price: "price" }].flatMap((map) => pricesIn(priced(map)))).toEqual([
      null,
      "80.00",
      "100.00",
    ]);
  });

  it.each([
    ["price;discount", "80;0"],
    ["MRP;price;Discount %", "100;80;20% off"],
    ["UVP;Preis;Rabatt", "95;80;15"],
    ["price;sale price;discount", "100;80;20"],
  ])("is settled in %s of %s", (headers, cells) => {
    expect(one(headers, cells)).toMatchObject({ findings: [], products: [{ price: "80.00" }] });
  });
});

it.each([
  ["$1,299", "1299.00"],
  ["£1,299", "1299.00"],
  ["Rs. 1,299/-", "1299.00"],
  ["1.299 TL", "1299.00"],
  ["$1.299", null],
  ["1.299 €", null],
  ["19,90 €*", "19.90"],
  ["US $5", "5.00"],
  ["1 200 руб./шт.", "1200.00"],
  ["5 €/kg", null],
  ["1.30E+03", null],
])("the price %s is %s", (cell, price) => {
  expect(pricesIn(readPrices([cell]))).toEqual([price]);
});

it("does not go by a sign's usual thousands mark in a column that uses it for decimals", () => {
  expect(pricesIn(readPrices(["$1,299", "$7,50"]))).toEqual([null, "7.50"]);
});

it.each([
  ["status", "−1", false],
  ["status", "(1)", false],
  ["Product status", "Not active", false],
  ["is_draft", "TRUE", false],
  ["Archived", "ja", false],
  ["Archived", "0", true],
])("%s of %s makes active %s", (header, cell, active) => {
  expect(one(header, cell).products[0].active).toBe(active);
});

it("finds the photo under a header it does not know, but takes no logo or flag for it", () => {
  const file = ["sku,brand_image,has_image,Cover Image", `A,logo.png,yes,${IMG}`];
  expect(read(file).products[0].images).toEqual([IMG]);
});

it.each([
  [String.raw`["https:\/\/a.example\/1", "https://a.example/2"]`, ["https://a.example/1", "https://a.example/2"]],
  ["['a.jpg', 'b.jpg']", ["a.jpg", "b.jpg"]],
  ["[]", []],
  ["mug (1).jpg (https://a.example/1),b.jpg (https://a.example/2)", ["https://a.example/1", "https://a.example/2"]],
  [`${IMG} ! alt : Mug ! title : Mug`, [IMG]],
  ["www.shop.example/a.jpg", ["https://www.shop.example/a.jpg"]],
])("reads the images in %s", (cell, images) => {
  expect(read(["sku,images", `A,"${cell.replaceAll('"', '""')}"`]).products[0].images).toEqual(images);
});

it("takes a placeholder for no value, so that it joins no products", () => {
  const { products } = read(["sku,name,item_group_id,brand", "A,Mug,N/A,NULL", "B,\x1b[32mCup\x1b[0m,N/A,#N/A"]);
  expect(products).toMatchObject([
    { id: "A", brand: "" },
    { id: "B", name: "Cup", brand: "" },
  ]);
});

it.each([
  ["a feed that quotes nothing", ["sku\tname\tprice", 'A\t"Big pan\t5', "B\tCup\t6"], '"Big pan'],
  ["a database's backslashes", ["sku,name,price", String.raw`A,"Pan 12\", flat",5`, "B,Cup,6"], 'Pan 12", flat'],
])("reads the quotes of %s", (_, file, name) => {
  expect(read(file).products).toMatchObject([{ name, price: "5.00" }, { price: "6.00" }]);
});

it("says when a file has no header", () => {
  const catalog = read([`A,Mug,5,${IMG}`, `B,Cup,6,${IMG}`]);
  expect(brief(catalog)).toEqual(["1 id stop_import"]);
  expect(catalog.findings[0].reason).toContain("no header row");
});

it.each([
  [
    "Shopify",
    ["Handle,Title,Option1 Value,Variant Price,Image Src", "mug,Red mug,Red,10,a.jpg", "mug,Blue mug,Blue,8,b.jpg"],
    { id: "mug", name: "Red mug", price: "8.00", price_varies: true },
  ],
  [
    "BigCommerce",
    [
      "Product ID,Code,Name,Cost Price,Retail Price,Sale Price,Calculated Price,Images",
      `1,M,Mug,3.00,20.00,0.00,10.00,"Product Image File: a.jpg, Product Image URL: ${IMG}|Product Image File: b.jpg"`,
    ],
    { id: "M", price: "10.00", images: [IMG] },
  ],
  [
    "Squarespace",
    [
      "Product Type [Non Editable],Product URL,Title,SKU,Price,Sale Price,On Sale,Hosted Image URLs",
      `PHYSICAL,mug,Mug,S1,10.00,5.00,No,${IMG}`,
      ",,,S2,12.00,9.00,Yes,",
    ],
    { id: "mug", price: "9.00", compare_at_price: "12.00", skus: ["S1", "S2"] },
  ],
  [
    "Magento",
    [
      "sku,_attribute_set,name,price,special_price,special_to_date,status,image",
      "M,Default,Mug,10,8,2020-01-01,2,/a.jpg",
    ],
    { price: "10.00", active: false },
  ],
  [
    "WooCommerce",
    ["ID,Typ,Name,Angebot Enddatum,Angebotspreis,Regulärer Preis,Bilder", "1,simple,Mug,2020-01-01,8,10,a.jpg"],
    { price: "10.00" },
  ],
])("reads another kind of %s file", (format, file, product) => {
  expect(read(file)).toMatchObject({ layout: { format }, findings: [], products: [product] });
});
