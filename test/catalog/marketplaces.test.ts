import { describe, expect, it } from "vitest";
import { brief, IMG, read } from "./read.ts";

it("Etsy lists a listing's SKUs in one cell, or has none", () => {
  const many = Array.from({ length: 15 }, (_, size) => `TEE-ORGANIC-BLACK-SIZE-${size}`);
  const catalog = read([
    "TITLE,DESCRIPTION,PRICE,CURRENCY_CODE,QUANTITY,TAGS,MATERIALS,IMAGE1,IMAGE2,SKU",
    `Clay jug,Thrown,24.00,USD,3,jug,clay,${IMG},${IMG}?2,`,
    `Clay dish,Glazed,31.00,USD,0,dish,clay,${IMG},,DISH-1`,
    `Hat,Soft,19.00,USD,9,hat,,${IMG},,"HAT-S,HAT-M"`,
    `Top,Soft,24.00,USD,9,top,,${IMG},,"${many}"`,
  ]);
  expect(catalog.products).toMatchObject([
    { id: "clay-jug", price: "24.00", currency: "USD", images: [IMG, `${IMG}?2`] },
    { id: "DISH-1", skus: ["DISH-1"], sold_out: true },
    { id: "HAT-S", skus: ["HAT-M", "HAT-S"] },
    { skus: many.toSorted() },
  ]);
  expect(catalog.findings).toMatchObject([{ row: 2, action: "note", reason: expect.stringContaining("new title") }]);
});

describe("eBay", () => {
  it("has its currency in a header, its variations below their listing, and auctions", () => {
    const catalog = read([
      "#INFO,Version=1.0.0",
      "*Action(SiteID=US|Country=US|Currency=USD|Version=1193),CustomLabel,*Category,*Title,PicURL,*Format,*StartPrice,*Quantity,Relationship",
      `Add,LAMP-1,112581,Lamp,${IMG}|${IMG}?2,FixedPrice,45.00,2,`,
      `Add,TEE,1,Tee,${IMG},FixedPrice,,,`,
      `,TEE-S,,,Red=${IMG}?red,,9.00,0,Variation`,
      ",TEE-M,,,,,12.00,4,Variation",
      `Add,VASE,1,Vase,${IMG},Auction,0.99,1,`,
      `End,OLD,1,Old,${IMG},FixedPrice,5.00,1,`,
    ]);
    expect(catalog.products).toMatchObject([
      { id: "LAMP-1", price: "45.00", currency: "USD", category: "", images: [IMG, `${IMG}?2`] },
      { id: "TEE", price: "12.00", skus: ["TEE-M", "TEE-S"], images: [IMG, `${IMG}?red`] },
      { id: "VASE", price: null },
      { id: "OLD", active: false },
    ]);
    expect(brief(catalog)).toEqual(["7 price skip_row"]);
  });

  it("repeats the item number in its report of listings", () => {
    const catalog = read([
      "Item number,Title,Variation details,Custom label (SKU),Available quantity,Format,Currency,Start price,Photo",
      `11,Tee,Size=S;M,,4,FIXED_PRICE,GBP,,${IMG}`,
      "11,Tee,Size=S,S,0,FIXED_PRICE,GBP,9.00,",
      "11,Tee,Size=M,M,4,FIXED_PRICE,GBP,12.00,",
    ]);
    expect(catalog).toMatchObject({
      findings: [],
      products: [{ id: "11", price: "12.00", currency: "GBP", skus: ["M", "S"] }],
    });
  });
});

it("Ecwid has rows for options, variations and categories", () => {
  const catalog = read([
    "type,product_internal_id,product_sku,product_name,product_price,product_compare_to_price,product_is_available,product_media_main_image_url,product_option_markup,product_variation_sku",
    `product,101,HAT,Hat,20.00,25.00,true,${IMG},,`,
    "product_option,101,HAT,,,,,,,",
    "product_variation,101,HAT,,22.00,,,,,HAT-L",
    `product,102,OLD,Old hat,9.00,,false,${IMG},,`,
    `product,103,BAG,Bag,30.00,,true,${IMG},,`,
    "product_option,103,BAG,,,,,,-10%,",
    "category,,,,,,,,,",
  ]);
  expect(catalog).toMatchObject({
    findings: [],
    products: [
      { id: "HAT", price: "20.00", price_varies: true, compare_at_price: "25.00", skus: ["HAT", "HAT-L"] },
      { id: "OLD", active: false },
      { id: "BAG", price: "27.00", price_varies: true },
    ],
  });
});

it("Odoo's cost is never read, and a picture in a cell is named as that", () => {
  const catalog = read([
    "Internal Reference,Name,Sales Price,Cost,Product Category,Image",
    `DESK-1,Desk,320.0,180.0,All / Furniture,${IMG}`,
    `DESK-2,Desk,,180.0,All,iVBORw0KGgo${"A".repeat(100)}`,
  ]);
  expect(catalog.products).toMatchObject([{ id: "DESK-1", price: "320.00", compare_at_price: null }, { price: null }]);
  expect(brief(catalog)).toEqual(["1 price note", "3 image skip_row", "3 price skip_row"]);
  expect(catalog.findings[1].reason).toContain("picture itself");
});

it("Trendyol's variants share a model code", () => {
  const catalog = read([
    "Barkod;Model Kodu;Para Birimi;Ürün Adı;Piyasa Satış Fiyatı (KDV Dahil);Trendyol'da Satılacak Fiyat (KDV Dahil);Ürün Stok Adedi;Stok Kodu;Görsel 1",
    `8690000000011;TS-1;TRY;Tişört S;499,90;349,90;5;TS-1-S;${IMG}`,
    `8690000000028;TS-1;TRY;Tişört M;499,90;349,90;5;TS-1-M;${IMG}`,
  ]);
  expect(catalog).toMatchObject({
    findings: [],
    products: [
      { id: "TS-1", price: "349.90", compare_at_price: "499.90", currency: "TRY", skus: ["TS-1-M", "TS-1-S"] },
    ],
  });
});

it("Wix's media names are addresses, and other names stay paths", () => {
  const name = "aa11bb_0123456789abcdef0123456789abcdef~mv2.jpg";
  const { products } = read([
    "handleId,fieldType,name,productImageUrl,price",
    `p1,Product,Candle,${name};own.jpg,18.0`,
  ]);
  expect(products[0].images).toEqual([`https://static.wixstatic.com/media/${name}`, "own.jpg"]);
});

it("WooCommerce's numbers are kept for its plugins' ids, and a missing SKU is known", () => {
  const { products } = read([
    "ID,Type,SKU,Name,Regular price,Parent",
    "7,variable,,Mug,,",
    "8,variation,,Mug,5,id:7",
    "9,simple,C,Cup,5,",
  ]);
  expect(products.map(({ shop_ids, lacks_sku }) => [shop_ids, lacks_sku])).toEqual([
    [["7", "8"], true],
    [["9"], undefined],
  ]);
});

it("a sheet with an External ID and a Sale Price is no Odoo export", () => {
  const catalog = read(["SKU,External ID,Name,Price,Sale Price,Sale end", "A,77,Mug,100,60,2026-11-29"]);
  expect(catalog.products).toMatchObject([{ id: "A", price: "100.00" }]);
});

it("Trendyol's barcodes are the SKUs where it has no stock codes", () => {
  const header = "Barkod;Model Kodu;Ürün Adı;Trendyol'da Satılacak Fiyat;Görsel 1";
  expect(read([header, `81;T;Tişört S;5;${IMG}`, `82;T;Tişört M;5;${IMG}`])).toMatchObject({
    findings: [],
    products: [{ skus: ["81", "82"] }],
  });
});
