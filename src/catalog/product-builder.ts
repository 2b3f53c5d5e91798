import { type Columns, TEXT_FIELDS } from "./fields.ts";
import { cellOf, type Row } from "./files/table.ts";
import { type Flaw, flaw } from "./findings.ts";
import type { Layout } from "./formats/layout.ts";
import type { Family } from "./grouping.ts";
import { damageTo } from "./id-checks.ts";
import { imagesOf } from "./images.ts";
import type { Item } from "./items.ts";
import { isFlaw, type PriceList } from "./prices/offer.ts";
import { moneyReader } from "./prices/price-cells.ts";
import { itemsOnSale, missingPrice, type Priced, type Prices, pricesOf } from "./prices/pricing.ts";
import type { Finding, LocalFields, Product, ReadOptions } from "./product.ts";
import { lostLetters, otherColumnsReader, type TextField, textReader } from "./product-texts.ts";

type ReadText = (row: Row) => string;

interface Locale {
  tag: string;
  texts: { field: (typeof TEXT_FIELDS)[number]; read: ReadText }[];
  prices: PriceList | undefined;
}

const NO_PRICE: Prices = { price: null, compare_at_price: null, price_varies: false, currency: null };

/** Makes products of their rows and reports what is wrong with each. What is the same for every row is done once. */
export class ProductBuilder {
  readonly #columns: Columns;
  readonly #findings: Finding[];
  readonly #needsPrice: boolean;
  readonly #noPrice: Prices;
  readonly #texts: Record<TextField, ReadText>;
  readonly #otherColumns: (row: Row) => Record<string, string>;
  readonly #basePrices: PriceList;
  /** Where the file has prices under the first locale's name. */
  readonly #ownPrices: PriceList | undefined;
  readonly #hasNames: boolean;
  readonly #locales: Locale[];
  /** Of the product being built. */
  #priceUntil = Number.POSITIVE_INFINITY;

  constructor(items: Item[], layout: Layout, options: ReadOptions, findings: Finding[]) {
    const { format, headers, columns, priceIsMapped } = layout;
    const changesAt = (time: number) => {
      this.#priceUntil = Math.min(this.#priceUntil, time);
    };
    const priceList = (own: Columns): PriceList => {
      const read = moneyReader(items, own, layout, options.currency);
      return { format, headers, columns: own, read, now: options.now, changesAt, priceIsMapped };
    };
    const [[, own] = ["", {} as Columns], ...others] = layout.locales;
    const text = (field: TextField) => textReader(field, [own, columns], format);
    this.#columns = columns;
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
    this.#otherColumns = otherColumnsReader(layout);
    this.#basePrices = priceList(columns);
    this.#ownPrices = own.price && priceList(own);
    this.#hasNames = Boolean(columns.name ?? own.name);
    this.#locales = others.map(([tag, local]) => ({
      tag,
      texts: TEXT_FIELDS.flatMap((field) =>
        local[field] ? [{ field, read: textReader(field, [local], format) }] : [],
      ),
      prices: (local.price ?? local.sale_price) && priceList(local),
    }));
  }

  build(family: Family): Product {
    const { head, others, members } = family;
    this.#priceUntil = Number.POSITIVE_INFINITY;
    const onSale = itemsOnSale(family);
    const active = head.active && onSale.length > 0;
    const misshapen = head.misshapen ?? (others.find(isMisshapen) ?? members?.find(isMisshapen))?.misshapen;
    const base = misshapen ?? pricesOf(family, onSale, this.#basePrices);
    const own = misshapen ? undefined : localPrices(family, onSale, this.#ownPrices, base);
    const priced =
      own ?? base ?? missingPrice(family, onSale, (!this.#columns.price && this.#ownPrices) || this.#basePrices);
    const prices = isFlaw(priced) ? this.#noPrice : priced;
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
      images: imagesOf(pictured, this.#columns),
      active,
      skus: family.id ? [family.id] : [],
      columns: this.#otherColumns(head),
      locales: {},
    };
    if (others.length > 0 || head.sku !== family.id) this.#addSkus(product, onSale);
    if (misshapen) {
      this.#report(product, misshapen, "skip_row");
      return product;
    }
    this.#checkTextsAndImages(product, head);
    if (isFlaw(priced)) this.#report(product, priced, this.#needsPrice ? "skip_row" : "note");
    for (const locale of this.#locales) {
      // A price under the first locale's name is not the one that the other locales share.
      const local = localPrices(family, onSale, locale.prices, priced) ?? (own && base);
      product.locales[locale.tag] = this.#localFields(product, head, locale, local);
    }
    if (Number.isFinite(this.#priceUntil)) product.price_until = this.#priceUntil;
    return product;
  }

  #addSkus(product: Product, onSale: Item[]): void {
    const skus = new Set<string>();
    for (const { sku, number } of onSale) {
      const damage = sku !== product.id && damageTo(sku);
      if (damage) this.#report(product, flaw(number, "sku", sku, `Feeds leave this SKU out. ${damage}`), "note");
      else if (sku) skus.add(sku);
    }
    if (skus.size > 0) product.skus = [...skus].sort();
  }

  #checkTextsAndImages(product: Product, head: Item): void {
    const columns = this.#columns;
    if (!product.name) {
      const reason = this.#hasNames
        ? "The product has no name. Fill it in."
        : "The file has no name column. Name yours in the plan, as in `columns: { name: Modell }`.";
      this.#report(product, flaw(head.number, "name", cellOf(head, columns.name), reason), "skip_row");
    }
    if (product.images.length === 0) {
      const reason =
        (columns.image ?? columns.more_images)
          ? "The product has no image. Give a photo's URL or path."
          : "The file has no image column. Add `image_url`, or name yours in the plan, as in `columns: { image: Ansicht }`.";
      this.#report(product, flaw(head.number, "image", cellOf(head, columns.image), reason), "skip_row");
    }
    this.#report(product, lostLetters(head, "id", product.id) ?? lostLetters(head, "name", product.name), "skip_row");
    this.#report(product, lostLetters(head, "brand", product.brand), "note");
    this.#report(product, lostLetters(head, "category", product.category), "note");
    this.#report(product, lostLetters(head, "description", product.description), "note");
  }

  #localFields(product: Product, head: Item, { tag, texts }: Locale, priced: Priced): Partial<LocalFields> {
    const fields: Partial<LocalFields> = {};
    for (const { field, read } of texts) {
      const text = read(head);
      if (!text) continue;
      fields[field] = text;
      this.#report(product, lostLetters(head, field, text), field === "name" ? "skip_locale" : "note", tag);
    }
    if (!isFlaw(priced)) return priced ? Object.assign(fields, priced) : fields;
    this.#report(product, priced, this.#needsPrice ? "skip_locale" : "note", tag);
    return Object.assign(fields, NO_PRICE);
  }

  /** Nothing is made of an inactive product, so nothing about it needs a person. */
  #report({ id, active }: Product, found: Flaw | undefined, action: Finding["action"], locale?: string): void {
    if (!found || !active) return;
    const finding: Finding = { row: found.row, field: found.field, value: found.value, reason: found.reason, action };
    if (id) finding.product = id;
    if (locale) finding.locale = locale;
    this.#findings.push(finding);
  }
}

function isMisshapen(item: Item): boolean {
  return item.misshapen !== undefined;
}

/** Only an empty cell leaves a locale with the catalog's price, and its own price never borrows that one's currency. */
function localPrices(family: Family, onSale: Item[], list: PriceList | undefined, shared: Priced): Priced {
  if (!list) return undefined;
  const priced = pricesOf(family, onSale, list);
  if (!priced) {
    return onSale.some((item) => cellOf(item, list.columns.price)) ? missingPrice(family, onSale, list) : undefined;
  }
  if (isFlaw(priced) || priced.currency || isFlaw(shared) || !shared?.currency) return priced;
  const reason = `This locale's price names no currency, and may not be in ${shared.currency}. Write its code beside the number, or set the plan's \`currency:\`.`;
  return flaw(family.head.number, "currency", priced.price ?? "", reason);
}
