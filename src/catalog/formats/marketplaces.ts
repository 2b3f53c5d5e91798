import type { Format } from "./format.ts";

const ETSY: Format = {
  name: "Etsy",
  signature: [["TITLE"], ["CURRENCY_CODE"], ["IMAGE1"], ["MATERIALS", "VARIATION 1 TYPE"]],
  grouping: "parent",
  listsSkus: true,
  decimalPoint: true,
  columns: { id: ["SKU", "TITLE"], sku: ["SKU"], name: ["TITLE"], image: ["IMAGE"], stock: ["QUANTITY"] },
};

const label = ["CustomLabel", "Custom label (SKU)"];
const ebayColumns = {
  sku: label,
  name: ["Title"],
  brand: ["C:Brand"],
  image: ["PicURL", "Item photo URL"],
  auction: ["Format"],
  fixed_price: ["BuyItNowPrice", "Auction Buy It Now price"],
  compare_at_price: ["OriginalRetailPrice"],
  stock: ["Available quantity", "Quantity"],
};

/** Seller Hub's report of active listings, in which variations repeat the item number. */
const EBAY_REPORT: Format = {
  name: "eBay",
  signature: [["Item number"], ["Start price"], ["Variation details", "Current price"]],
  grouping: "repeated_key",
  // The listing's own row has all the choices, as in `Size=S;M`.
  roleOf: (details) => (details && !details.includes(";") ? "variant" : undefined),
  columns: {
    ...ebayColumns,
    id: ["Item number"],
    key: ["Item number"],
    row_type: ["Variation details"],
    category: ["eBay category 1 name"],
    price: ["Start price"],
    sale_price: ["Current price"],
  },
};

/** File Exchange, and Seller Hub's upload templates. */
const EBAY: Format = {
  name: "eBay",
  signature: [["StartPrice"], [...label, "PicURL"]],
  grouping: "row_above",
  roles: { variation: "variant", compatibility: "attachment" },
  inactive: ["end"],
  currencyInHeader: /^\*?Action\(.*\bCurrency=([A-Z]{3})/,
  columns: {
    ...ebayColumns,
    id: [...label, "ItemID"],
    key: ["ItemID", "Item number"],
    row_type: ["Relationship"],
    category: ["Category name"],
    price: ["StartPrice"],
    status: ["Action…"],
  },
};

const trendyolPrice = ["Trendyol'da Satılacak Fiyat (KDV Dahil)", "Trendyol'da Satılacak Fiyat"];

const TRENDYOL: Format = {
  name: "Trendyol",
  signature: [["Model Kodu"], trendyolPrice],
  grouping: "repeated_key",
  columns: {
    id: ["Model Kodu"],
    key: ["Model Kodu"],
    sku: ["Stok Kodu", "Tedarikçi Stok Kodu", "Barkod"],
    option: ["Barkod"],
    name: ["Ürün Adı"],
    category: ["Kategori İsmi", "Kategori"],
    link: ["Trendyol.com Linki"],
    price: trendyolPrice,
    compare_at_price: ["Piyasa Satış Fiyatı (KDV Dahil)", "Piyasa Satış Fiyatı"],
    stock: ["Ürün Stok Adedi"],
  },
};

export const MARKETPLACES = [ETSY, EBAY_REPORT, EBAY, TRENDYOL];
