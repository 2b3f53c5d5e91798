import { discountPercentOf, type LocalFields, type Prices, type Product } from "../catalog/product.ts";
import type { Plan } from "./schema.ts";

export const TRANSLATED_FIELDS = ["name", "description", "category"] as const;
/** Those that cannot be had without the price. */
export const PRICE_FIELDS = ["price", "compare_at_price", "discount_percent"];
/** All that shapes how a price is shown. */
export const PRICING_FIELDS = [...PRICE_FIELDS, "price_varies", "currency"];

/** The locale of the catalog's own texts and prices. */
export function ownLocale(plan: Plan): string {
  return plan.locales[0] as string;
}

/** The usual spelling of a locale such as `de_de`; undefined for what is no locale. */
export function canonicalLocale(tag: string): string | undefined {
  if (!/^[a-z]{2,3}([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?$/i.test(tag)) return undefined;
  return Intl.getCanonicalLocales(tag.replaceAll("_", "-"))[0];
}

/** Whether one text serves both: en-US and en-GB, but not zh-CN and zh-TW. */
export function sameLanguage(first: string, second: string): boolean {
  const [a, b] = [new Intl.Locale(first).maximize(), new Intl.Locale(second).maximize()];
  return a.language === b.language && a.script === b.script;
}

/** The text for this very locale, else the most general one in its language. */
export function textFor(value: string | Record<string, string>, locale: string): string | undefined {
  if (typeof value === "string") return value;
  if (value[locale] !== undefined) return value[locale];
  // Sorted, so that the order of keys in the plan changes no id.
  const [nearest] = Object.keys(value)
    .filter((tag) => sameLanguage(tag, locale))
    .sort();
  return nearest && value[nearest];
}

/** A locale's own price never mixes with the base's former price, nor the base price with a locale's currency. */
export function pricingIn(product: Product, locale: string): Prices {
  const local = product.locales[locale];
  const source = local?.price === undefined ? product : local;
  return {
    price: source.price ?? null,
    compare_at_price: source.compare_at_price ?? null,
    price_varies: source.price_varies ?? product.price_varies,
    currency: source.currency ?? product.currency,
  };
}

export interface ProductView extends Required<LocalFields>, Pick<Product, "id" | "brand"> {
  in_stock: boolean;
  discount_percent: number;
}

/** All that a template can see of a product. What the locale lacks is the catalog's own. */
export function productIn(product: Product, locale: string): ProductView {
  const [local, prices] = [product.locales[locale], pricingIn(product, locale)];
  const filled = local?.columns && Object.entries(local.columns).filter(([, cell]) => cell);
  return {
    id: product.id,
    name: local?.name || product.name,
    description: local?.description || product.description,
    category: local?.category || product.category,
    link: local?.link || product.link,
    brand: product.brand,
    bullets: (local?.description ? local.bullets : product.bullets) ?? [],
    columns: filled ? { ...product.columns, ...Object.fromEntries(filled) } : product.columns,
    in_stock: !product.sold_out,
    discount_percent: discountPercentOf(prices),
    ...prices,
  };
}

export const BLANK_PRODUCT: ProductView = {
  id: "",
  name: "",
  description: "",
  price: "1.00",
  compare_at_price: null,
  price_varies: false,
  currency: "USD",
  category: "",
  brand: "",
  link: "",
  in_stock: true,
  discount_percent: 0,
  bullets: [],
  columns: {},
};
