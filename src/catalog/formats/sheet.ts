import type { Format } from "./format.ts";

const list = (...lines: string[]) => lines.flatMap((line) => line.split(", "));

const TODAYS_PRICE = "Final price, New price, Now price, Now, Our price, Endpreis, Neuer Preis, Новая цена, Yeni fiyat";

/** Hand-made lists and stock programs, in English, German, Russian and Turkish. No purchase cost belongs here. */
export const SHEET: Format = {
  name: "Sheet",
  signature: [],
  grouping: "shared_parent",
  columns: {
    id: list(
      "SKU, Product SKU, Item SKU, SKU ID, SKU code, Artikelnummer, Artikel-Nr, Art-Nr, Артикул",
      "Stok kodu, Stok kodu (SKU), Ürün kodu",
      "ID, Product ID, Item ID, Product code, Item code, Product number, Product no, Item number, Item no",
      "Article number, Article no, Stock code, Part number, Reference, Ref, Code",
      "Hauptartikelnr, Hauptartikelnummer, Produktnummer, Produkt-Nr, Produkt-ID, Artikel-ID, Bestellnummer",
      "Код товара, ID товара, Код, Ürün ID, Ürün no, Kod, Kimlik",
      "Barcode, EAN, GTIN, UPC, ISBN, Штрихкод, Barkod, Handle, Slug, ASIN, MPN",
    ),
    parent: list("item_group_id, Parent SKU, Vaterartikel, Vaterartikelnummer, Родительский артикул", "Ana ürün kodu"),
    name: list(
      "Name, Product name, Title, Product title, Item name, Item title, Post title",
      "Artikelname, Produktname, Artikelbezeichnung, Produktbezeichnung, Bezeichnung, Titel, Artikeltext1, Artikeltext",
      "Наименование, Название, Наименование товара, Название товара, Имя, Товар, Номенклатура",
      "Ürün adı, Ürün ismi, Stok adı, İsim, Başlık, Adı, Ad",
      "Product, Item, Produkt, Artikel, Ürün",
    ),
    description: list(
      "Description, Product description, Item description, Long description, Desc, Body (HTML), Post content",
      "Beschreibung, Artikelbeschreibung, Produktbeschreibung, Langtext, Описание, Описание товара, Полное описание",
      "Açıklama, Ürün açıklaması",
      "Short description, Kurzbeschreibung, Kurztext, Краткое описание, Короткое описание, Аннотация, Kısa açıklama",
    ),
    category: list(
      "Category, Categories, Product category, Category name, Product type",
      "Kategorie, Kategorien, Artikelgruppe, Warengruppe, Produktart, Produkttyp",
      "Категория, Категории, Раздел, Группа, Kategori, Kategoriler, Kategori adı",
    ),
    brand: list(
      "Brand, Brands, Brand name, Manufacturer, Vendor, Marke, Hersteller, Бренд, Производитель, Marka, Üretici",
    ),
    link: list(
      "Link, Product URL, Product link, URL, Permalink, Produktlink, Produkt-URL, Deeplink",
      "Ссылка, Ссылка на товар, Ürün linki, Ürün URL",
    ),
    image: list(
      "Image URL, Image URLs, Image link, Image src, Main image URL, Main image, Product image URL, Product image",
      "Image, Images, Image path, Image file, Img URL, Img, Photo URL, Photo, Photos, Picture URL, Picture, Pictures",
      "Bild-URL, Bildlink, Bild, Bilder, Bildname, Bilddatei, Produktbild, Artikelbild, Foto",
      "Ссылка на изображение, Ссылка на фото, Ссылка на картинку, URL изображения, Изображение, Изображения, Фото, Фотография, Картинка",
      "Görsel URL, Görsel linki, Ürün görseli, Görsel, Görseller, Resim URL, Resim linki, Ürün resmi, Resim, Resimler",
      "Fotoğraf, Thumbnail",
    ),
    more_images: list(
      "Additional image link, Additional images, More images, Gallery, Weitere Bilder, Дополнительные изображения",
    ),
    price: list(
      "Price incl tax, Price (tax incl.), Price with tax, Price incl VAT, Price inc VAT, Price tax included, Gross price, Price gross",
      "VK brutto, Brutto-VK, Bruttopreis, Preis brutto, Verkaufspreis brutto, Preis inkl MwSt, Цена с НДС",
      "KDV dahil fiyat, KDV dahil satış fiyatı, Fiyat (KDV dahil), Satış fiyatı (KDV dahil)",
      "Selling price, Sales price, Current price, Verkaufspreis, VK-Preis, Цена продажи, Розничная цена, Satış fiyatı",
      "Price, Product price, Item price, Preis, VK, Цена, Цена товара, Ürün fiyatı, Fiyat, Fiyatı",
      "Regular price, Retail price, Unit price, List price, Regulärer Preis, Einzelpreis, Базовая цена, Normal fiyat",
      "Birim fiyat, Birim fiyatı",
      // Beside one of the above, these are the sale price.
      TODAYS_PRICE,
    ),
    net_price: list(
      "Net price, Price net, Price excl tax, Price excl VAT, Price ex VAT, Price tax excluded, Price (tax excl.), Price without tax",
      "VK netto, Netto-VK, Nettopreis, Preis netto, Verkaufspreis netto, Netto, Цена без НДС",
      "KDV hariç fiyat, Fiyat (KDV hariç)",
    ),
    sale_price: list(
      "Sale price, Special price, Discounted price, Offer price, Promo price, Promotional price, Promotion price",
      "Discount price, Price after discount, Reduced price, Deal price, Clearance price",
      "Angebotspreis, Aktionspreis, Sonderpreis, Sonderangebotspreis, Rabattpreis, Reduzierter Preis, Sale-Preis",
      "Акционная цена, Цена со скидкой, Цена по акции, Скидочная цена, Цена распродажи",
      "İndirimli fiyat, İndirimli fiyatı, İndirimli satış fiyatı, Kampanyalı fiyat, Kampanya fiyatı",
      TODAYS_PRICE,
    ),
    sale_start: list(
      "Sale start, Sale starts, Sale start date, Sale from, Date sale price starts, Aktion von, Angebot von",
      "Начало акции, İndirim başlangıç tarihi",
    ),
    sale_end: list(
      "Sale end, Sale ends, Sale end date, Sale to, Sale until, Date sale price ends, Aktion bis, Angebot bis",
      "Окончание акции, İndirim bitiş tarihi",
    ),
    sale_period: list("sale_price_effective_date, Sonderangebotszeitraum, Срок действия скидки"),
    sale_switch: list("On sale, Is on sale, Im Angebot"),
    open_discount: list(
      "Discount, Discount %, Discount percent, Discount percentage, Discount pct, Discount rate, Discount amount",
      "Rabatt, Rabatt %, Rabatt in %, Скидка, Скидка %, İndirim, İndirim %, İndirim oranı",
    ),
    compare_at_price: list(
      "Compare at price, Old price, Former price, Original price, Was price, Was, Regular price, Compare price",
      "Alter Preis, Streichpreis, Stattpreis, Старая цена, Цена до скидки, Eski fiyat, Orijinal fiyat, Orjinal fiyat",
    ),
    currency: list("Currency, Currency code, Währung, Waehrung, Валюта, Para birimi, Döviz, Döviz cinsi"),
    status: list(
      "Status, Active, Is active, Published, Enabled, Visible, Aktiv, Veröffentlicht",
      "Статус, Активен, Активность, Опубликован, Видим, Durum, Aktif, Post status",
    ),
    stock: list(
      "Stock, Stock quantity, Stock qty, Stock level, Inventory, Inventory quantity, Available quantity, Quantity, Qty",
      "Lagerbestand, Bestand, Остаток, Остатки, Количество, Stok, Stok adedi, Stok miktarı, Miktar",
    ),
    availability: list(
      "Availability, Stock status, In stock, Is in stock, Available, Verfügbarkeit, Verfügbar, Auf Lager, Lieferbar",
      "Наличие, В наличии, Stok durumu, Stokta",
    ),
    stock_tracked: list("Track inventory, Track stock, Manage stock"),
    backorders: list("Backorders, Backorder, Allow backorders, Backorders allowed"),
    sold_out: list("Sold out, Out of stock, Ausverkauft, Нет в наличии, Tükendi"),
    retired: list(
      "Draft, Is draft, Archived, Is archived, Deleted, Is deleted, Discontinued, Hidden, Disabled, Inactive",
    ),
  },
};
