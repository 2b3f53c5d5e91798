import type { Prices } from "../../catalog/product.ts";
import { formatMoney } from "./money.ts";

/** How each language marks the lowest of several prices. */
const FROM: Record<string, string> = {
  bg: "от {}",
  cs: "od {}",
  da: "fra {}",
  de: "ab {}",
  el: "από {}",
  en: "from {}",
  es: "desde {}",
  fi: "alkaen {}",
  fr: "à partir de {}",
  it: "da {}",
  ja: "{}から",
  ko: "{}부터",
  nb: "fra {}",
  nl: "vanaf {}",
  no: "fra {}",
  pl: "od {}",
  pt: "a partir de {}",
  ro: "de la {}",
  ru: "от {}",
  sk: "od {}",
  sv: "från {}",
  tr: "{} ve üzeri",
  uk: "від {}",
  zh: "{}起",
};

function indexOfAmount(text: string, amount: string): number {
  let at = text.indexOf(amount);
  while (at >= 0 && (/\d[.,]?$/.test(text.slice(0, at)) || /^[.,]?\d/.test(text.slice(at + amount.length)))) {
    at = text.indexOf(amount, at + 1);
  }
  return at;
}

/** Where a text shows the product's price, through `money` or bare beside a sign, and how it would write another. */
function findPrice(text: string, { price, currency }: Prices, locale: string) {
  if (price === null) return undefined;
  if (currency !== null) {
    const shown = formatMoney(price, currency, locale);
    const at = indexOfAmount(text, shown);
    if (at >= 0) return { at, shown, write: (amount: string) => formatMoney(amount, currency, locale) };
  }
  const at = indexOfAmount(text, price);
  if (at < 0) return undefined;
  const before = /([A-Z]*\p{Sc}\s?|\b[A-Z]{3}\s?)?$/u.exec(text.slice(0, at))?.[0] ?? "";
  const after = /^(\s?\p{Sc}|\s?[A-Z]{2,3}\b)?/u.exec(text.slice(at + price.length))?.[0] ?? "";
  const write = (amount: string) => before + amount + after;
  return { at: at - before.length, shown: write(price), write };
}

/** The former price, written as the caption writes the present one. Empty unless the caption shows that very price. */
export function formerPriceFor(caption: string, pricing: Prices, locale: string): string {
  if (pricing.compare_at_price === null) return "";
  return findPrice(caption, pricing, locale)?.write(pricing.compare_at_price) ?? "";
}

/** Puts the locale's "from" on the price in a caption, unless it is there. Any figure in the price caption counts. */
export function markAsLowest(caption: string, pricing: Prices, locale: string, isPriceCaption: boolean): string {
  const whole = isPriceCaption && /\p{Nd}/u.test(caption) ? { at: 0, shown: caption } : undefined;
  const found = findPrice(caption, pricing, locale) ?? whole;
  if (!found) return caption;
  const marked = (FROM[locale.split("-")[0] ?? ""] ?? "{}+").split("{}").join(found.shown);
  if (caption.toLowerCase().includes(marked.toLowerCase())) return caption;
  return caption.slice(0, found.at) + marked + caption.slice(found.at + found.shown.length);
}
