import type { Format } from "./format.ts";

const handle = ["Handle", "URL handle"];

const SHOPIFY: Format = {
  name: "Shopify",
  signature: [
    handle,
    ["URL handle", "Variant SKU", "Variant Price", "Image Src", "Body (HTML)", "Option1 Value", "Product image URL"],
  ],
  grouping: "repeated_key",
  decimalPoint: true,
  columns: {
    id: handle,
    key: handle,
    sku: ["Variant SKU", "SKU"],
    option: ["Option1 Value", "Option2 Value", "Option3 Value"],
    name: ["Title"],
    description: ["Body (HTML)", "Description"],
    category: ["Product Category", "Type"],
    brand: ["Vendor"],
    image: ["Image Src", "Product image URL"],
    image_position: ["Image Position"],
    more_images: ["Variant Image", "Variant image URL"],
    price: ["Variant Price", "Price"],
    compare_at_price: ["Variant Compare At Price", "Compare-at price"],
    status: ["Status", "Published", "Published on online store"],
    stock: ["Variant Inventory Qty", "Inventory quantity"],
    stock_tracked: ["Variant Inventory Tracker", "Inventory tracker"],
    backorders: ["Variant Inventory Policy", "Continue selling when out of stock"],
    included: ["Included"],
  },
};

const MAGENTO: Format = {
  name: "Magento",
  signature: [
    ["sku"],
    [
      "store_view_code",
      "attribute_set_code",
      "_attribute_set",
      "product_online",
      "configurable_variations",
      "base_image",
    ],
  ],
  grouping: "parent",
  roles: { bundle: "bundle" },
  inactive: ["2"],
  decimalPoint: true,
  columns: {
    id: ["sku"],
    row_type: ["product_type"],
    store_view: ["store_view_code"],
    visibility: ["visibility"],
    variant_list: ["configurable_variations"],
    member_list: ["bundle_values", "associated_skus"],
    category: ["categories"],
    image: ["base_image", "image", "small_image"],
    price: ["price"],
    price_type: ["bundle_price_type"],
    sale_start: ["special_price_from_date", "special_from_date"],
    sale_end: ["special_price_to_date", "special_to_date"],
    status: ["product_online", "status"],
    stock: ["qty"],
    availability: ["is_in_stock"],
    stock_tracked: ["manage_stock"],
    tracked_by_default: ["use_config_manage_stock"],
    backorders: ["allow_backorders", "backorders"],
  },
};

const eitherPrice = "Price tax excluded or Price tax included";

const PRESTASHOP: Format = {
  name: "PrestaShop",
  signature: [["Active (0/1)", "Image URLs (x,y,z...)", "Categories (x,y,z...)", "Tax rules ID", eitherPrice]],
  grouping: "parent",
  decimalPoint: true,
  taxUnstated: [eitherPrice],
  columns: {
    id: ["Product ID", "ID", "Reference #"],
    sku: ["Reference #"],
    description: ["Description", "Short description", "Summary"],
    category: ["Categories (x,y,z...)"],
    image: ["Image URLs (x,y,z...)"],
    price: ["Price tax included", eitherPrice],
    tax_rule: ["Tax rules ID", "Tax rule ID"],
    discount_amount: ["Discount amount"],
    discount_percent: ["Discount percent"],
    sale_start: ["Discount from (yyyy-mm-dd)", "Discount from"],
    sale_end: ["Discount to (yyyy-mm-dd)", "Discount to"],
    status: ["Active (0/1)"],
    stock: ["Quantity"],
    backorders: ["Action when out of stock", "Out of stock action", "Out of stock"],
    orderable: ["Available for order…"],
  },
};

const SHOPWARE_6: Format = {
  name: "Shopware 6",
  signature: [["product_number"], ["price_gross", "price_net", "cover_media_url", "tax_id"]],
  grouping: "parent",
  variantsInheritPrice: true,
  decimalPoint: true,
  columns: {
    id: ["product_number"],
    key: ["id"],
    parent: ["parent_id"],
    brand: ["manufacturer_name"],
    image: ["cover_media_url"],
    price: ["price_gross"],
    compare_at_price: ["list_price_gross"],
    stock: ["available_stock", "stock"],
    // Shopware sells on at zero, but for a clearance.
    stock_tracked: ["is_closeout"],
  },
};

/** `EK` is the default customer group here, not the purchase cost. */
const SHOPWARE_5: Format = {
  name: "Shopware 5",
  signature: [["ordernumber"], ["mainnumber", "price_EK"]],
  grouping: "parent",
  parentIsItem: true,
  columns: {
    id: ["ordernumber"],
    parent: ["mainnumber"],
    description: ["description_long", "description"],
    brand: ["supplier"],
    price: ["price_EK"],
    compare_at_price: ["pseudoprice_EK"],
    stock: ["instock"],
    stock_tracked: ["laststock"],
  },
};

const bigCommerceSku = ["Product Code/SKU", "SKU"];
const bigCommerceKey = ["Product ID", "ID"];

const BIGCOMMERCE: Format = {
  name: "BigCommerce",
  signature: [
    ["Item Type", "Item"],
    ["Product Code/SKU", "Internal Image URL (Export)", "Image URL (Import)", "Is Visible"],
  ],
  grouping: "row_above",
  roles: { sku: "variant", variant: "variant", rule: "rule", image: "attachment", video: "attachment" },
  variantsInheritPrice: true,
  decimalPoint: true,
  columns: {
    id: [...bigCommerceSku, ...bigCommerceKey],
    sku: bigCommerceSku,
    key: bigCommerceKey,
    row_type: ["Item Type", "Item"],
    category: ["Category", "Categories"],
    image: ["Internal Image URL (Export)", "Image URL (Import)", "Product Image URL", "Product Image File"],
    image_position: ["Image Sort Order"],
    more_images: ["Variant Image URL"],
    price: ["Price"],
    status: ["Product Visible?", "Is Visible"],
    stock: ["Current Stock Level", "Current Stock"],
    stock_tracked: ["Track Inventory", "Inventory Tracking"],
    orderable: ["Allow Purchases?"],
  },
};

/** The "Default" export template, whose `Retail Price` is a recommendation and which has no `Price`. */
const BIGCOMMERCE_DEFAULT: Format = {
  name: "BigCommerce",
  signature: [["Product ID"], ["Code"], ["Calculated Price"]],
  grouping: "parent",
  decimalPoint: true,
  columns: {
    id: ["Code", "Product ID"],
    key: ["Product ID"],
    category: ["Category String"],
    image: ["Images", "Product Images"],
    price: ["Calculated Price"],
    status: ["Product Visible"],
    stock: ["Stock Level"],
    stock_tracked: ["Product Inventoried"],
    orderable: ["Allow Purchases"],
  },
};

const SQUARESPACE: Format = {
  name: "Squarespace",
  signature: [["Product Type [Non Editable]"]],
  grouping: "row_above",
  roles: { "": "variant" },
  parentIsItem: true,
  decimalPoint: true,
  columns: {
    id: ["Product URL", "Product ID [Non Editable]", "SKU"],
    sku: ["SKU"],
    key: ["SKU"],
    row_type: ["Product Type [Non Editable]"],
    category: ["Categories"],
    image: ["Hosted Image URLs"],
  },
};

const WIX_MEDIA = /^(?:wix:image:\/\/v1\/)?((?:\w+_)?[\da-f]{20,}[\w~]*\.\w{3,4})(?:\/.*)?$/;

const WIX: Format = {
  name: "Wix",
  signature: [["handleId"], ["fieldType"]],
  grouping: "repeated_key",
  roles: { variant: "variant" },
  variantsInheritPrice: true,
  decimalPoint: true,
  imageAddress: (image) => image.replace(WIX_MEDIA, "https://static.wixstatic.com/media/$1"),
  columns: {
    id: ["handleId"],
    key: ["handleId"],
    sku: ["sku"],
    row_type: ["fieldType"],
    category: ["collection"],
    surcharge: ["surcharge"],
    discount_amount: ["discountValue"],
    discount_mode: ["discountMode"],
    stock: ["inventory"],
  },
};

/** The rows of a product's options and variations repeat its internal id and its SKU. */
const ECWID: Format = {
  name: "Ecwid",
  signature: [["type"], ["product_name"], ["product_internal_id", "product_media_main_image_url"]],
  grouping: "repeated_key",
  roles: { product_variation: "variant", product_option: "rule", product_file: "other", category: "other" },
  variantsInheritPrice: true,
  parentIsItem: true,
  parentFillsGaps: true,
  decimalPoint: true,
  columns: {
    id: ["product_sku", "product_internal_id"],
    key: ["product_internal_id", "product_sku"],
    sku: ["product_variation_sku"],
    row_type: ["type"],
    category: ["product_category_1"],
    brand: ["product_brand"],
    image: ["product_media_main_image_url"],
    more_images: ["product_media_gallery_image_url"],
    price: ["product_price"],
    compare_at_price: ["product_compare_to_price"],
    surcharge: ["product_option_markup"],
    status: ["product_is_available"],
    stock: ["product_quantity"],
    stock_tracked: ["product_is_inventory_tracked"],
    backorders: ["product_quantity_out_of_stock_behaviour"],
  },
};

const odooPrice = ["Sales Price", "Sale Price", "Public Price", "list_price", "lst_price"];
const odooReference = ["Internal Reference", "default_code"];

const ODOO: Format = {
  name: "Odoo",
  signature: [[...odooReference, "External ID"], odooPrice],
  lacks: ["SKU", "Price", "Regular price", "Variant Price"],
  grouping: "parent",
  taxUnstated: odooPrice,
  columns: {
    id: [...odooReference, "External ID", "ID"],
    key: ["External ID", "ID", "Barcode"],
    description: ["eCommerce Description", "Sales Description", "description_sale"],
    category: ["Website Product Category", "Product Category", "categ_id"],
    link: ["Website URL"],
    image: ["Image URL", "Image", "image_1920"],
    price: odooPrice,
    compare_at_price: ["Compare to Price", "compare_list_price"],
    status: ["Active", "Can be Sold", "sale_ok", "Is Published"],
    stock: ["Quantity On Hand", "qty_available"],
    stock_tracked: ["Track Inventory", "is_storable", "Product Type"],
    backorders: ["Continue selling when out-of-stock", "allow_out_of_stock_order"],
  },
};

const BITRIX: Format = {
  name: "1C-Bitrix",
  signature: [["IE_NAME"]],
  grouping: "repeated_key",
  columns: {
    id: ["IE_XML_ID", "IE_ID"],
    key: ["IE_XML_ID", "IE_ID"],
    name: ["IE_NAME"],
    description: ["IE_DETAIL_TEXT", "IE_PREVIEW_TEXT"],
    category: ["IC_GROUP2", "IC_GROUP1", "IC_GROUP0"],
    image: ["IE_DETAIL_PICTURE"],
    more_images: ["IE_PREVIEW_PICTURE"],
    price: ["CV_PRICE_1"],
    currency: ["CV_CURRENCY_1"],
    status: ["IE_ACTIVE"],
    stock: ["CP_QUANTITY"],
    backorders: ["CP_CAN_BUY_ZERO"],
  },
};

const slug = ["URL", "Адрес"];

const OKAYCMS: Format = {
  name: "OkayCMS or Simpla",
  signature: [slug, ["Product", "Товар"], ["Variant", "Вариант"], ["Annotation", "Аннотация", "Visible", "Видим"]],
  grouping: "repeated_key",
  columns: {
    id: [...slug, "SKU", "Артикул"],
    key: slug,
    sku: ["SKU", "Артикул"],
    description: ["Description", "Описание", "Annotation", "Аннотация"],
    stock: ["Stock", "Склад"],
  },
};

export const SHOPS = [
  SHOPIFY,
  MAGENTO,
  PRESTASHOP,
  SHOPWARE_6,
  SHOPWARE_5,
  BIGCOMMERCE,
  BIGCOMMERCE_DEFAULT,
  SQUARESPACE,
  WIX,
  ECWID,
  ODOO,
  BITRIX,
  OKAYCMS,
];
