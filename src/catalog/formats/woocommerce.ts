import type { Format } from "./format.ts";

const sku = ["SKU", "Artikelnummer", "Артикул", "Stok kodu (SKU)", "Stok kodu"];
const key = ["ID", "Kimlik"];
const rowType = ["Type", "Typ", "Тип", "Tür"];
const status = ["Published", "Veröffentlicht", "Опубликован", "Опубликовано", "Yayımlanmış", "Yayınlanmış"];
const price = ["Regular price", "Regulärer Preis", "Normaler Preis", "Базовая цена", "Обычная цена", "Normal fiyat"];

/** Headers follow the admin's language; the values of `Type` stay English. */
export const WOOCOMMERCE: Format = {
  name: "WooCommerce",
  signature: [price, [...rowType, ...status], [...sku, ...key]],
  grouping: "parent",
  roles: { variation: "variant" },
  // 2 is "pending review".
  inactive: ["2"],
  backslashEscapes: true,
  keyIsPublic: true,
  columns: {
    id: [...sku, ...key],
    sku,
    key,
    row_type: rowType,
    status,
    parent: ["Parent", "Übergeordnetes Produkt", "Übergeordnet", "Родительский", "Родитель", "Ebeveyn"],
    member_list: ["Grouped products", "Gruppierte Produkte", "Сгруппированные товары", "Gruplanmış ürünler"],
    availability: ["In stock?", "Vorrätig?", "В наличии?", "Stokta?", "Stokta mı?"],
    stock: ["Stock", "Lager", "Lagerbestand", "Bestand", "Запасы", "Stok"],
    backorders: ["Backorders allowed?", "Lieferrückstände erlaubt?", "Возможен ли предзаказ?"],
    brand: ["Brands", "Marken", "Бренды", "Markalar"],
    // An export has no "Price". Where someone added it, it is today's and the regular one is the former.
    price: ["Price", ...price],
    // Translations of these two change between versions, and one that is missed would keep an ended sale running.
    sale_start: [
      "Date sale price starts",
      "Datum…beginnt",
      "Angebotspreis…ab",
      "Дата начала…",
      "İndirim…başladığı tarih",
    ],
    sale_end: ["Date sale price ends", "Datum…endet", "Angebotspreis…bis", "Дата окончания…", "İndirim…bittiği tarih"],
    sale_price: ["Sale price", "Angebotspreis", "Акционная цена", "Цена распродажи", "İndirimli satış fiyatı"],
  },
};
