import { imagesOf, isEmbeddedImage } from "../cells/images.ts";
import { idText } from "../cells/text.ts";
import { saysNo } from "../cells/words.ts";
import type { Family } from "../families/grouping.ts";
import { damageTo } from "../families/id-checks.ts";
import { type Item, skusIn } from "../families/items.ts";
import { type Columns, TEXT_FIELDS } from "../fields.ts";
import type { Row } from "../files/rows.ts";
import { cellOf } from "../files/table.ts";
import { type Flaw, flaw, isFlaw } from "../findings.ts";
import type { Layout } from "../formats/layout.ts";
import type { LocaleLayout } from "../locales/locale-columns.ts";
import { itemsOnSale, type Priced, pricedItems } from "../prices/pricing.ts";
import { NO_PRICE, type PricesInTime, ProductPricer } from "../prices/product-prices.ts";
import type { Finding, LocalFields, Prices, Product, ReadOptions } from "../product.ts";
import { bulletsOf, localColumnsOf, lostLetters, otherColumnsReader, type TextField, textReader } from "./row-texts.ts";
import { Stock } from "./stock.ts";

type ReadText = (row: Row) => string;

interface Locale extends LocaleLayout {
  tag: string;
  texts: { field: (typeof TEXT_FIELDS)[number]; read: ReadText }[];
}

/** Makes products of their rows and reports what is wrong with each. What is the same for every row is done once. */
export class ProductBuilder {
  readonly #layout: Layout;
  /** The first locale's columns, and then the catalog's. */
  readonly #sources: Columns[];
  readonly #findings: Finding[];
  readonly #needsPrice: boolean;
  readonly #noPrice: Prices;
  readonly #texts: Record<TextField, ReadText>;
  readonly #otherColumns: ReturnType<typeof otherColumnsReader>;
  readonly #stock: Stock;
  readonly #pricer: ProductPricer;
  readonly #locales: Locale[];
  /** By locale: the columns that say whether a product is sold in its market. */
  readonly #inclusions: [locale: string, indexes: number[]][];

  constructor(items: Iterable<Item>, layout: Layout, options: ReadOptions, findings: Finding[]) {
    const { format, columns } = layout;
    const [[, own] = [], ...others] = layout.locales;
    const text = (field: TextField) => textReader(field, this.#sources, format);
    this.#layout = layout;
    this.#sources = [own?.columns ?? {}, columns];
    this.#findings = findings;
    this.#needsPrice = options.needsPrice ?? true;
    this.#noPrice = { ...NO_PRICE, currency: options.currency?.toUpperCase() ?? null };
    this.#texts = {
      name: text("name"),
      description: text("description"),
      category: text("category"),
      brand: text("brand"),
      link: text("link"),
    };
    this.#stock = new Stock(layout, findings);
    this.#otherColumns = otherColumnsReader(layout, this.#stock.indexes, options.columnsRead);
    this.#pricer = new ProductPricer(items, layout, options);
    this.#locales = others.map(([tag, local]) => ({
      tag,
      ...local,
      texts: TEXT_FIELDS.flatMap((field) =>
        local.columns[field] ? [{ field, read: textReader(field, [local.columns], format) }] : [],
      ),
    }));
    this.#inclusions = [...layout.locales].flatMap(([tag, { columns }]) =>
      columns.included ? [[tag, columns.included]] : [],
    );
  }

  build(family: Family): Product {
    const { head, others, members } = family;
    const onSale = itemsOnSale(family);
    const active = head.active && onSale.length > 0;
    const misshapen = head.misshapen ?? (others.find(isMisshapen) ?? members?.find(isMisshapen))?.misshapen;
    const listed = pricedItems(family, onSale);
    const buyable = misshapen ? listed : this.#stock.buyable(family, listed);
    const priced = misshapen ? undefined : this.#pricer.price(family, buyable.length > 0 ? buyable : listed);
    const prices = !priced || isFlaw(priced.own) ? this.#noPrice : priced.own;
    const pictured = others.length === 0 ? onSale : [head, ...others.filter((item) => item.active || !active)];
    const product: Product = {
      id: family.id,
      row: head.number,
      name: this.#texts.name(head),
      description: this.#texts.description(head),
      category: this.#texts.category(head),
      brand: this.#texts.brand(head),
      link: this.#texts.link(head),
      price: prices.price,
      compare_at_price: prices.compare_at_price,
      price_varies: prices.price_varies,
      currency: prices.currency,
      images: imagesOf(pictured, this.#layout),
      active,
      skus: family.id ? [family.id] : [],
      columns: this.#otherColumns(head, buyable.includes(head) ? head : (buyable[0] ?? head)),
      locales: {},
    };
    this.#addSkus(product, family, onSale);
    if (!priced) {
      this.#report(product, misshapen, "skip_row");
      return product;
    }
    const bullets = bulletsOf(head, product.description, this.#sources, this.#layout.format);
    const excluded = this.#inclusions.flatMap(([tag, indexes]) => (saysNo(cellOf(head, indexes)) ? tag : []));
    if (listed.length > 1) product.variants = listed.length;
    if (bullets) product.bullets = bullets;
    if (buyable.length === 0 && listed.length > 0) product.sold_out = true;
    if (excluded.length > 0) product.excluded = excluded;
    if (priced.later) product.later = priced.later;
    if (priced.price_until) product.price_until = priced.price_until;
    this.#checkTextsAndImages(product, head);
    this.#checkPrices(product, priced);
    this.#checkStock(product, family, buyable, priced);
    for (const [place, locale] of this.#locales.entries())
      product.locales[locale.tag] = this.#localFields(product, head, locale, priced.locales[place]);
    return product;
  }

  #checkPrices(product: Product, { own, locales, coming }: PricesInTime): void {
    if (isFlaw(own)) this.#reportOwnPrice(product, own, locales);
    else if (coming && this.#needsPrice)
      this.#report(product, { ...coming, reason: `A later price gets no video. ${coming.reason}` }, "note");
  }

  /** A price must not come from a variant that may be sold out. */
  #checkStock(product: Product, family: Family, buyable: Item[], priced: PricesInTime): void {
    if (!this.#needsPrice || product.price === null) return;
    const doubt = this.#stock.doubtsAbout(buyable).find(({ others }) => {
      const without = this.#pricer.price(family, others);
      return !isFlaw(without.own) && this.#amountsOf(without) !== this.#amountsOf(priced);
    });
    const reason = 'This is not understood, and the price depends on it. Write a number, "in stock" or "out of stock".';
    if (doubt) this.#report(product, flaw(doubt.item.number, "stock", doubt.word, reason), "skip_row");
  }

  /** What is asked in each locale, now and at each later change, as a text to compare. */
  #amountsOf({ own, locales, later = [] }: PricesInTime): string {
    const amounts = (shared: Priced, local: Priced[]) =>
      [shared, ...local].map((one = shared) => (isFlaw(one) ? "" : one?.price)).join();
    const periods = [
      { from: 0, asked: amounts(own, locales) },
      ...later.map((then) => ({
        from: then.from,
        asked: amounts(
          then,
          this.#locales.map(({ tag }) => then.locales[tag]),
        ),
      })),
    ];
    return JSON.stringify(periods.filter(({ asked }, at) => asked !== periods[at - 1]?.asked));
  }

  /** Where the first locale alone lacks a price, as when its market does, the other locales go on. */
  #reportOwnPrice(product: Product, found: Flaw, others: Priced[]): void {
    const [own] = this.#layout.locales.keys();
    const isOwnLocales = this.#sources[0]?.price && others.length > 0 && others.every((one) => one && !isFlaw(one));
    if (!this.#needsPrice) this.#report(product, found, "note");
    else if (!isOwnLocales) this.#report(product, found, "skip_row");
    else {
      this.#report(product, found, "skip_locale", own);
      product.locales[own ?? ""] = { ...NO_PRICE };
    }
  }

  #addSkus(product: Product, { head, others }: Family, onSale: Item[]): void {
    const { format, columns } = this.#layout;
    if (format.keyIsPublic && columns.key)
      product.shop_ids = [
        ...new Set([head, ...onSale].flatMap((item) => idText(cellOf(item, columns.key)) || [])),
      ].sort();
    const mayLack = columns.sku ?? (format.grouping === "repeated_key" || format.listsSkus);
    if (mayLack && !format.parentIsItem && ![head, ...onSale].some((item) => cellOf(item, columns.sku)))
      product.lacks_sku = true;
    if (product.lacks_sku && format.listsSkus) {
      const reason = "This listing has no SKU, so its id is made from its title. A new title makes it a new product.";
      this.#report(product, flaw(head.number, "id", product.id, reason), "note");
    }
    if (others.length === 0 && head.sku === product.id && !format.listsSkus) return;
    const skus = new Set<string>();
    for (const item of onSale) {
      for (const sku of format.listsSkus ? skusIn(cellOf(item, columns.sku)) : [item.sku]) {
        const damage = sku !== product.id && damageTo(sku);
        if (damage) this.#report(product, flaw(item.number, "sku", sku, `Feeds leave this SKU out. ${damage}`), "note");
        else if (sku) skus.add(sku);
      }
    }
    if (skus.size > 0) product.skus = [...skus].sort();
  }

  #checkTextsAndImages(product: Product, head: Item): void {
    const { columns } = this.#layout;
    if (!product.name) {
      const reason = this.#sources.some(({ name }) => name)
        ? "The product has no name. Fill it in."
        : "The file has no name column. Name yours in the plan, as in `columns: { name: Modell }`.";
      this.#report(product, flaw(head.number, "name", cellOf(head, columns.name), reason), "skip_row");
    }
    if (product.images.length === 0) {
      const cell = cellOf(head, columns.image);
      this.#report(product, flaw(head.number, "image", cell, whyNoImage(cell, columns)), "skip_row");
    }
    this.#report(product, lostLetters(head, "id", product.id) ?? lostLetters(head, "name", product.name), "skip_row");
    this.#report(product, lostLetters(head, "brand", product.brand), "note");
    this.#report(product, lostLetters(head, "category", product.category), "note");
    this.#report(product, lostLetters(head, "description", product.description), "note");
  }

  #localFields(product: Product, head: Item, locale: Locale, priced: Priced): Partial<LocalFields> {
    const { tag, texts, columns, others } = locale;
    const fields: Partial<LocalFields> = {};
    for (const { field, read } of texts) {
      const text = read(head);
      if (!text) continue;
      fields[field] = text;
      this.#report(product, lostLetters(head, field, text), field === "name" ? "skip_locale" : "note", tag);
    }
    const bullets = bulletsOf(head, fields.description ?? "", [columns], this.#layout.format);
    if (bullets) fields.bullets = bullets;
    if (others.size > 0) fields.columns = localColumnsOf(head, locale);
    if (!isFlaw(priced)) return priced ? Object.assign(fields, priced) : fields;
    this.#report(product, priced, this.#needsPrice ? "skip_locale" : "note", tag);
    return Object.assign(fields, NO_PRICE);
  }

  /** Nothing is made of an inactive product, or for a market that does not sell it, so nothing there needs a person. */
  #report(
    { id, active, excluded }: Product,
    found: Flaw | undefined,
    action: Finding["action"],
    locale?: string,
  ): void {
    if (!found || !active || (locale && excluded?.includes(locale))) return;
    const finding: Finding = { row: found.row, field: found.field, value: found.value, reason: found.reason, action };
    if (id) finding.product = id;
    if (locale) finding.locale = locale;
    this.#findings.push(finding);
  }
}

function isMisshapen(item: Item): boolean {
  return item.misshapen !== undefined;
}

function whyNoImage(cell: string, columns: Columns): string {
  if (isEmbeddedImage(cell))
    return "The cell holds the picture itself. Give its URL or path: in Odoo, https://SHOP/web/image/product.template/ID/image_1920.";
  return (columns.image ?? columns.more_images)
    ? "The product has no image. Give a photo's URL or path."
    : "The file has no image column. Add `image_url`, or name yours in the plan, as in `columns: { image: Ansicht }`.";
}
