import { describe, expect, it } from "vitest";
import { starterPlan } from "../../src/plan/starter.ts";
import { brief, IMG, read } from "./read.ts";

const FEED = "id,item_group_id,title,availability,price,image_link";
const offers = ({ products }) =>
  products.map(
    ({ id, price, price_varies, sold_out }) =>
      `${id} ${price_varies ? "from " : ""}${price}${sold_out ? " sold out" : ""}`,
  );

it("prices a product by the variants that can be bought, or by all when none can", () => {
  const rows = [
    ["T-S,T,Shirt,out_of_stock,9.00", "T-M,T,Shirt,in_stock,39.00"],
    ["U-S,U,Shorts,in stock,29.00", "U-M,U,Shorts,out of stock,8.00"],
    ["V-S,V,Vest,out_of_stock,5.00", "V-M,V,Vest,out_of_stock,6.00"],
    ["W-S,W,Wrap,preorder,5.00", "W-M,W,Wrap,backorder,6.00"],
  ];
  const catalog = read([FEED, ...rows.flat().map((row) => `${row} EUR,${IMG}`)]);
  expect(offers(catalog)).toEqual(["T 39.00", "U 29.00", "V from 5.00 sold out", "W from 5.00"]);
  expect(catalog.products[0].columns.availability).toBe("in_stock");
});

describe("a cheap variant counts only while it can be bought", () => {
  const shopify = (headers) => (cheap, dear) => [
    `Handle,Title,Option1 Value,Variant Price,Image Src,${headers}`,
    `a,Mug,S,5,${IMG},${cheap}`,
    `a,,L,9,,${dear}`,
    `a,,,,${IMG}?2,,,`,
  ];
  const family =
    (header, parent, ...variants) =>
    (cheap, dear, own = "") => [
      header,
      `${parent},${own || ",".repeat(cheap.split(",").length - 1)}`,
      `${variants[0]},${cheap}`,
      `${variants[1]},${dear}`,
    ];
  const FILES = {
    Shopify: shopify("Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy"),
    "newer Shopify": shopify("Inventory tracker,Inventory quantity,Continue selling when out of stock"),
    WooCommerce: family(
      "Type,SKU,Name,Regular price,Images,Parent,In stock?,Stock",
      `variable,a,Mug,,${IMG},`,
      "variation,S,Mug,5,,a",
      "variation,L,Mug,9,,a",
    ),
    Magento: family(
      "sku,name,price,base_image,configurable_variations,qty,is_in_stock",
      `a,Mug,,${IMG},sku=S|sku=L`,
      "S,Mug,5,,",
      "L,Mug,9,,",
    ),
    Shopware: family(
      "id,parent_id,product_number,name,price_gross,cover_media_url,stock,is_closeout",
      `1,,a,Mug,9,${IMG}`,
      "2,1,S,,5,",
      "3,1,L,,9,",
    ),
    BigCommerce: family(
      "Item,SKU,Name,Price,Image URL (Import),Inventory Tracking,Current Stock",
      `Product,a,Mug,9,${IMG}`,
      "Variant,S,,5,",
      "Variant,L,,9,",
    ),
    Wix: family(
      "handleId,fieldType,name,productImageUrl,price,surcharge,inventory",
      `a,Product,Mug,${IMG},5,`,
      "a,Variant,,,,",
      "a,Variant,,,,4",
    ),
    sheet: family("SKU,Parent SKU,Name,Preis,Bild,Lagerbestand", `a,,Mug,,${IMG}`, "S,a,Mug,5,", "L,a,Mug,9,"),
  };

  it.each([
    ["Shopify", ["shopify,0,deny", "shopify,3,deny"], "9.00"],
    ["Shopify", ["shopify,-2,deny", "shopify,0,deny"], "from 5.00 sold out"],
    ["Shopify", [",0,deny", "shopify,3,deny"], "from 5.00"],
    ["Shopify", ["shopify,0,continue", "shopify,0,deny"], "5.00"],
    ["newer Shopify", ["shopify,0,DENY", "shopify,0,CONTINUE"], "9.00"],
    ["WooCommerce", ["0,0", "1,"], "9.00"],
    ["WooCommerce", ["backorder,0", "0,"], "5.00"],
    ["Magento", ["0,0", "4,1", "0,1"], "9.00"],
    ["Magento", ["4,1", "4,1", "0,0"], "from 5.00 sold out"],
    ["Shopware", ["0,", "2,", "0,1"], "9.00"],
    ["Shopware", ["0,", "2,", "0,0"], "from 5.00"],
    ["BigCommerce", [",0", ",2", "variant,0"], "9.00"],
    ["BigCommerce", [",0", ",0", "product,7"], "from 5.00"],
    ["BigCommerce", [",0", ",0", "none,0"], "from 5.00"],
    ["Wix", ["OutOfStock", "InStock"], "9.00"],
    ["sheet", ["-4", "1.200"], "9.00"],
    ["sheet", ["ausverkauft", ""], "9.00"],
  ])("%s with %j is %s", (format, cells, offer) => {
    const catalog = read(FILES[format](...cells));
    expect([offers(catalog), catalog.findings]).toEqual([[`a ${offer}`], []]);
  });
});

it("says once that it does not understand a word, and takes it for in stock", () => {
  const catalog = read([FEED, `A,,Mug,ask us,1,${IMG}`, `B,,Mug,ask us,1,${IMG}`]);
  expect([offers(catalog), brief(catalog)]).toEqual([["A 1.00", "B 1.00"], ["2 stock note"]]);
});

it("skips a product whose price depends on a stock word that is not understood", () => {
  const rows = [
    ["T-S,T,Shirt,elfogyott,9.00", "T-M,T,Shirt,raktáron,39.00"],
    ["U-S,U,Shorts,in stock,9.00", "U-M,U,Shorts,elfogyott,39.00"],
    ["V-S,V,Vest,raktáron,5.00", "V-M,V,Vest,raktáron,6.00"],
    ["W-S,W,Wrap,ships in 3 days,5.00", "W-M,W,Wrap,in stock,6.00"],
    ["X-S,X,Sock,Uitverkocht,5.00", "X-M,X,Sock,Op voorraad,6.00"],
  ];
  const catalog = read([FEED, ...rows.flat().map((row) => `${row} EUR,${IMG}`)]);
  expect(brief(catalog)).toEqual(["2 stock skip_row", "3 stock note"]);
  expect(offers(catalog).slice(-4)).toEqual(["U from 9.00", "V from 5.00", "W from 5.00", "X 6.00"]);
});

it.each([
  ["two such words", ["elfogyott,9 EUR,,,", "nincs,9 EUR,,,"], "skip_row"],
  ["a count of none amid words", ["0 in stock,9 EUR,,,"], "skip_row"],
  ["a date beside the word", ["Out of stock until 12 May,9 EUR,,,"], "skip_row"],
  ["another locale's price", ["elfogyott,39 EUR,9 EUR,,"], "skip_row"],
  ["a sale to come", ["elfogyott,39 EUR,,9 EUR,2027-04-01/2027-04-09"], "skip_row"],
  ["a sale that stays dearer", ["elfogyott,59 EUR,,49 EUR,2027-04-01/2027-04-09"], undefined],
])("weighs an unknown stock word with %s", (_, doubtful, action) => {
  const header =
    "id,item_group_id,title,image_link,availability,price,price_de-DE,sale_price,sale_price_effective_date";
  const rows = [...doubtful, "in stock,39 EUR,39 EUR,,"].map((row, at) => `T${at},T,Shirt,${IMG},${row}`);
  const { findings } = read([header, ...rows], { locales: ["en-US", "de-DE"] });
  expect(findings.find((finding) => finding.action !== "note")?.action).toBe(action);
});

it("is in a starting plan where the file has stock, unless that would leave nothing", () => {
  const whereFor = (...rows) =>
    starterPlan("a", read(rows))
      .match(/^(?:# )?where: [^#]*/m)[0]
      .trim();
  expect(whereFor(FEED, `A,,Mug,in stock,1,${IMG}`)).toBe("where: product.in_stock");
  expect(whereFor(FEED, `A,,Mug,out of stock,1,${IMG}`)).toBe("# where: product.in_stock");
  expect(whereFor("sku,name", "A,Mug")).toBe("# where: product.price > 10");
});

it.each([
  [
    "a BigCommerce rule",
    [
      "Item Type,Product Code/SKU,Product Name,Price,Track Inventory,Current Stock Level",
      "Product,a,Mug,20,by option,",
      "SKU,S,,,,0",
      "SKU,L,,,,3",
      "Rule,S,,[FIXED]9,,",
      "Rule,L,,[FIXED]39,,",
    ],
  ],
  [
    "Ecwid's own row",
    [
      "type,product_internal_id,product_sku,product_name,product_price,product_option_markup,product_is_inventory_tracked,product_quantity",
      "product,1,a,Mug,9,,false,",
      "product_option,1,a,,,0,,",
      "product_option,1,a,,,0,,",
      "product_variation,1,a,,9,,true,0",
      "product_variation,1,a,,39,,true,2",
    ],
  ],
  [
    "eBay's row of all choices",
    [
      "Item number,Title,Variation details,Available quantity,Start price",
      "a,Mug,Size=S;L,4,9",
      "a,Mug,Size=S,0,9",
      "a,Mug,Size=L,4,39",
    ],
  ],
  [
    "Magento's unmanaged stock",
    ["sku,name,price,base_image,is_in_stock,manage_stock,use_config_manage_stock", "a,Mug,39,,0,0,0"],
  ],
])("%s does not bring back a sold-out price, or hide one that can be paid", (_, file) => {
  expect(offers(read(file))).toEqual(["a 39.00"]);
});
