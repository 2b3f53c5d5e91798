import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { brief, IMG, pricesIn, read } from "./read.ts";

const SHOPIFY = [
  "Handle,Title,Body (HTML),Type,Variant SKU,Variant Price,Variant Compare At Price,Cost per item,Image Src,Image Position,Status",
  "cap,Cap,<p>Soft</p>,Hats,C-S,12.00,,3,2.jpg,2,Active",
  "cap,,,,'007,10.00,15.00,3,1.jpg,1,",
  "cap,,,,,,,,3.jpg,3,",
  "old,Old cap,,Hats,,5.00,,,4.jpg,1,archived",
];

const WOO_ROWS = [
  String.raw`1,variable,tee,Tee,1,<p>Warm &amp; dry</p>\n<p>Wool</p>,,,"a.jpg, b.jpg",`,
  '2,variation,tee-s,Tee S,1,,"17,5",20,s.jpg,tee',
  "3,variation,,Tee M,1,,,22,m.jpg,id:1",
  "4,variation,tee-l,Tee L,0,,,5,l.jpg,tee",
  `5,"simple, virtual",,Song,1,,,2,${IMG},`,
  "6,simple,plan,Draft,'-1,,,,,",
];
const WOO = ["ID,Type,SKU,Name,Published,Description,Sale price,Regular price,Images,Parent", ...WOO_ROWS];

const FEED = [
  "id,item_group_id,title,image link,price,sale_price,sale_price_effective_date,availability,pause,google_product_category",
  "T-M,T,Tee M,m.jpg,20.00 USD,,,out_of_stock,,212",
  "T-L,T,Tee L,l.jpg,22.00 USD,18.00 USD,2027-03-01T00:00-0800/2027-03-31T23:59-0800,in_stock,,212",
  "B-1,B,Bag,b.jpg,30.00 USD,9.00 USD,2026-01-01/2026-02-01,in_stock,,Bags",
  "P,,Paused,p.jpg,1.00 USD,,,in_stock,ads,",
];

const MAGENTO = [
  "sku,store_view_code,product_type,name,categories,visibility,product_online,price,special_price,base_image,configurable_variations,associated_skus",
  "H-S,,simple,Hoodie S,,Not Visible Individually,1,40.0000,,/h/s.jpg,,",
  "H-M,,simple,Hoodie M,,Not Visible Individually,1,45.0000,,/h/m.jpg,,",
  "H-L,,simple,Hoodie L,,Not Visible Individually,2,9.0000,,/h/l.jpg,,",
  'H,,configurable,Hoodie,"Default Category,Default Category/Tops","Catalog, Search",1,,,/h/h.jpg,"sku=H-S,size=S|sku=H-M,size=M|sku=H-L,size=L",',
  "H,shop_de,configurable,Kapuzenpulli,,,,,,,,",
  "H,de_ch,configurable,Lismer,,,,,,,,",
  "W,,simple,Weight,,Not Visible Individually,1,7,,/w.jpg,,",
  "SET,,grouped,Weights,,Catalog,1,,,/set.jpg,,W=2.0000",
  "KIT,,bundle,Kit,,Catalog,1,50,80,/kit.jpg,,",
];

describe("Shopify", () => {
  it("makes one product of a handle's rows", () => {
    expect(read(SHOPIFY)).toMatchObject({
      layout: { format: "Shopify" },
      findings: [],
      products: [
        {
          id: "cap",
          name: "Cap",
          description: "Soft",
          category: "Hats",
          price: "10.00",
          compare_at_price: "15.00",
          price_varies: true,
          skus: ["007", "C-S"],
          images: ["1.jpg", "2.jpg", "3.jpg"],
          active: true,
        },
        { id: "old", active: false, skus: ["old"] },
      ],
    });
  });

  it("reads the newer header", () => {
    const catalog = read([
      "Title,URL handle,SKU,Price,Compare-at price,Product image URL,Published on online store",
      `Cap,cap,C,5,6,${IMG},FALSE`,
    ]);
    expect(catalog.products).toMatchObject([
      { id: "cap", skus: ["C"], price: "5.00", compare_at_price: "6.00", active: false },
    ]);
  });

  it("misses no name on variant rows", () => {
    const file = ["Handle,Title,Variant SKU,Image Src", "cap,Cap,C-S,1.jpg", "cap,,C-M,", "cap,,,2.jpg"];
    const catalog = read(file, { needsPrice: false });
    expect(catalog.products).toMatchObject([{ images: ["1.jpg", "2.jpg"], skus: ["C-M", "C-S"] }]);
    expect(brief(catalog)).toEqual(["2 price note"]);
  });

  it("stops at two titles under one handle", () => {
    expect(brief(read([...SHOPIFY, "cap,Other cap,,,,9.00,,,9.jpg,,"]))).toEqual(["6 id stop_import"]);
  });

  it("has no lowest price while one variant's is unreadable", () => {
    const catalog = read([...SHOPIFY, "cap,,,,C-L,tbd,,,,,"]);
    expect(catalog.findings).toMatchObject([{ row: 6, product: "cap", action: "skip_row" }]);
    expect(catalog.products[0].price).toBeNull();
  });
});

describe("WooCommerce", () => {
  it.each([
    WOO[0],
    "ID,Typ,Artikelnummer,Name,Veröffentlicht,Beschreibung,Angebotspreis,Regulärer Preis,Bilder,Übergeordnetes Produkt",
    "ID,Тип,Артикул,Имя,Опубликован,Описание,Акционная цена,Базовая цена,Изображения,Родительский",
    "Kimlik,Tür,Stok kodu (SKU),İsim,Yayımlanmış,Açıklama,İndirimli satış fiyatı,Normal fiyat,Görseller,Ebeveyn",
  ])("reads %s", (header) => {
    expect(read([header, ...WOO_ROWS])).toMatchObject({
      layout: { format: "WooCommerce" },
      findings: [],
      products: [
        {
          id: "tee",
          description: "Warm & dry\nWool",
          category: "",
          price: "17.50",
          compare_at_price: "20.00",
          price_varies: true,
          skus: ["3", "tee-s"],
          images: ["a.jpg", "b.jpg", "m.jpg", "s.jpg"],
        },
        { id: "5", price: "2.00" },
        { id: "plan", active: false },
      ],
    });
  });

  it.each([
    "Datum, an dem Angebotspreis endet",
    "Datum, an dem der Angebotspreis endet",
    "Дата окончания действия скидки",
  ])("ends a sale by %s", (header) => {
    expect(pricesIn(read([`ID;Type;Regular price;Sale price;${header}`, "1;simple;10;8;2027-01-31"]))).toEqual([
      "10.00",
    ]);
  });

  it("reports a variation whose parent is missing", () => {
    const catalog = read([...WOO, "7,variation,x-s,X,1,,,5,x.jpg,x"]);
    expect(brief(catalog)).toEqual(["8 parent skip_row"]);
    expect(catalog.products).toHaveLength(3);
  });

  it("finds the parent of a variation that repeats its SKU", () => {
    expect(read([...WOO, "7,variation,tee,Tee XL,1,,,9,,tee"])).toMatchObject({
      findings: [],
      products: [{ price: "9.00" }, {}, {}],
    });
  });

  it("ignores a sale price above the regular one, as the shop does", () => {
    expect(pricesIn(read([WOO[0], "1,simple,a,A,1,,12,10,a.jpg,"]))).toEqual(["10.00"]);
  });
});

describe("feeds", () => {
  it("groups items, and keeps their ids for the platform", () => {
    expect(read(FEED)).toMatchObject({
      findings: [],
      products: [
        {
          id: "T",
          name: "Tee L",
          category: "",
          price: "18.00",
          compare_at_price: "22.00",
          currency: "USD",
          skus: ["T-L", "T-M"],
        },
        { id: "B-1", category: "Bags", price: "30.00", skus: ["B-1"] },
        { id: "P", active: false },
      ],
    });
  });

  it.each([
    ["repeated", "T-M"],
    ["empty", ""],
  ])("stops at an item whose id is %s", (_, id) => {
    expect(brief(read([...FEED, `${id},T,Tee,x.jpg,20.00 USD,,,in_stock,,`]))).toEqual(["6 id stop_import"]);
  });
});

describe("Magento", () => {
  it("joins variants, sets and store views", () => {
    expect(read(MAGENTO, { locales: ["en-US", "de-DE"] })).toMatchObject({
      findings: [],
      products: [
        {
          id: "H",
          name: "Hoodie",
          category: "Tops",
          price: "40.00",
          price_varies: true,
          skus: ["H-M", "H-S"],
          locales: { "de-DE": { name: "Kapuzenpulli" } },
        },
        { id: "SET", price: "7.00", skus: ["SET"] },
        { id: "KIT", price: "40.00", compare_at_price: "50.00" },
      ],
    });
  });

  it("gives a store view's price to its locale", () => {
    const { products } = read([...MAGENTO, "H-M,shop_de,simple,,,,,,35,,,"], { locales: ["en-US", "de-DE"] });
    expect(products[0]).toMatchObject({
      price: "40.00",
      locales: { "de-DE": { price: "35.00", compare_at_price: "45.00" } },
    });
  });
});

describe("PrestaShop", () => {
  const file = (price) => [
    `Product ID;Active (0/1);Name *;${price};Tax rules ID;Wholesale price;Discount amount;Discount percent;Discount to (yyyy-mm-dd);Reference #;Image URLs (x,y,z...)`,
    `1;1;Mug;19.99;1;4;;15;2027-12-31;R1;${IMG}`,
    `2;1;Cup;10;0;4;2.5;;0000-00-00;R2;${IMG}`,
  ];

  it("applies discounts, and notes a header that leaves tax open", () => {
    const catalog = read(file("Price tax excluded or Price tax included"));
    expect(catalog.products).toMatchObject([
      { id: "1", price: "16.99", compare_at_price: "19.99", skus: ["R1"] },
      { price: "7.50" },
    ]);
    expect(brief(catalog)).toEqual(["1 price note"]);
  });

  it("takes a price without tax only where no tax applies", () => {
    expect(pricesIn(read(file("Price tax excluded")))).toEqual([null, "7.50"]);
  });
});

it.each([
  [
    "Shopware 6",
    [
      "id;parent_id;product_number;name;price_net;price_gross;cover_media_url",
      "aa;;SW1;Mug;8.403361;10;a.jpg",
      "bb;aa;SW1.1;;;;",
      "cc;aa;SW1.2;;10.08;12;",
    ],
    { id: "SW1", price: "10.00", price_varies: true, skus: ["SW1.1", "SW1.2"] },
  ],
  [
    "Shopware 5",
    [
      "ordernumber;mainnumber;name;price_EK;pseudoprice_EK;imageUrl",
      "SW1.1;SW1;Mug;14.95;0;",
      "SW1;SW1;Mug;9,99;12;a.jpg",
    ],
    { id: "SW1", price: "9.99", compare_at_price: "12.00", skus: ["SW1", "SW1.1"] },
  ],
  [
    "BigCommerce",
    [
      "Item,ID,Name,SKU,Price,Sale Price,Is Visible,Internal Image URL (Export),Image Sort Order",
      "Product,1,Mug,M,10,0,TRUE,,",
      "Variant,1,,M-S,,,,,",
      "Variant,2,,M-L,12,9,,,",
      "Image,1,,,,,,b.jpg,1",
      "Image,2,,,,,,a.jpg,0",
    ],
    { id: "M", price: "9.00", compare_at_price: "12.00", skus: ["M-L", "M-S"], images: ["a.jpg", "b.jpg"] },
  ],
  [
    "BigCommerce",
    [
      "Item Type,Product ID,Product Name,Product Code/SKU,Price,Cost Price,Product Image File - 1",
      "Product,1,Mug,M,10,2,a.jpg",
      "  SKU,7,[S]Size=L,M-L,,,",
      "  Rule,8,,M-L,[ADD]2.00,,",
    ],
    { id: "M", name: "Mug", price: "12.00", price_varies: false, skus: ["M-L"] },
  ],
  [
    "Wix",
    [
      "handleId,fieldType,name,productImageUrl,sku,price,surcharge,discountMode,discountValue",
      "p1,Product,Mug,a.jpg;b.jpg,,20,,PERCENT,10",
      "p1,Variant,,,M-S,,-2,,",
      "p1,Variant,,,M-L,,3,,",
    ],
    { id: "p1", price: "16.20", compare_at_price: "18.00", skus: ["M-L", "M-S"], images: ["a.jpg", "b.jpg"] },
  ],
  [
    "Amazon",
    [
      "TemplateType=Home\tVersion=1",
      "SKU\tProduct Name\tPrice\tMain Image URL\tParent SKU",
      "item_sku\titem_name\tstandard_price\tmain_image_url\tparent_sku",
      "M\tMug\t\ta.jpg\t",
      "M-S\tMug S\t8\t\tM",
    ],
    { id: "M", row: 4, price: "8.00", skus: ["M-S"] },
  ],
  [
    "1C-Bitrix",
    [
      "IE_XML_ID;IE_NAME;IE_DETAIL_PICTURE;CV_PRICE_1;CV_CURRENCY_1;IP_PROP1",
      "16;Чайник;/a.jpg;1500.00;RUB;x",
      "16;Чайник;/a.jpg;1500.00;RUB;y",
    ],
    { id: "16", price: "1500.00", currency: "RUB", images: ["/a.jpg"] },
  ],
  [
    "OkayCMS or Simpla",
    [
      "Товар;Вариант;Артикул;Цена;Старая цена;Видим;Изображения;Адрес",
      "Чайник;1 л;K1;900;1000;1;a.jpg;kettle",
      "Чайник;2 л;K2;1200;;1;a.jpg;kettle",
    ],
    { id: "kettle", link: "", price: "900.00", compare_at_price: "1000.00", skus: ["K1", "K2"] },
  ],
])("reads %s", (format, file, product) => {
  expect(read(file)).toMatchObject({ layout: { format }, findings: [], products: [product] });
});

it("gives the same products whatever the row order, header case and unused columns", () => {
  const hashed = (file) =>
    read(file, { locales: ["en-US", "de-DE"] })
      .products.map(({ row, columns, ...rest }) => rest)
      .sort((a, b) => a.id.localeCompare(b.id));
  const shuffled = fc
    .constantFrom(SHOPIFY, WOO, FEED, MAGENTO)
    .chain(([header, ...rows]) =>
      fc.tuple(fc.constant([header, ...rows]), fc.shuffledSubarray(rows, { minLength: rows.length }), fc.nat()),
    );
  fc.assert(
    fc.property(shuffled, ([file, rows, salt]) => {
      const changed = [`Shelf,${file[0].toUpperCase()}`, ...rows.map((row, index) => `${salt % (index + 2)},${row}`)];
      expect(hashed(changed)).toEqual(hashed(file));
    }),
    { seed: 20270315, numRuns: 60 },
  );
});

it("never throws, however a file is mangled", () => {
  const edit = fc.tuple(fc.nat(), fc.nat(12), fc.constantFrom("", '"', ",", ";", "\n", "\0", "<p", "-", "1,000", "\\"));
  fc.assert(
    fc.property(fc.constantFrom(SHOPIFY, WOO, FEED, MAGENTO), fc.array(edit, { maxLength: 6 }), (file, edits) => {
      const text = edits.reduce(
        (text, [at, length, insert]) =>
          text.slice(0, at % text.length) + insert + text.slice((at % text.length) + length),
        file.join("\n"),
      );
      const { products, findings } = read(text, { locales: ["en-US", "de-DE"] });
      expect(products.length + findings.length).toBeGreaterThan(0);
    }),
    { seed: 20270315, numRuns: 120 },
  );
});
