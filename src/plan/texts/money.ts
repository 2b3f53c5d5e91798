import Big from "big.js";
import { cached } from "../../base/memoize.ts";

export const DECIMAL = /^-?\d+(\.\d+)?$/;

const MAX_INTL_DIGITS = 20;

/** By `LOCALE CURRENCY DIGITS`. Making a formatter takes far longer than using one. */
const formatterFor = cached((key) => {
  const [locale = "en", currency, digits] = key.split(" ");
  // Without "en", a locale that ICU lacks would be written as this machine's own is.
  return new Intl.NumberFormat([locale, "en"], {
    style: "currency",
    currency,
    minimumFractionDigits: Number(digits),
    maximumFractionDigits: Number(digits),
  });
});

const minorDigitsOf = cached(
  (currency) =>
    new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions().maximumFractionDigits ?? 2,
);

/** Decimal text is a shop's price and is never rounded. A number is a template's arithmetic, and is rounded half up. */
export function formatMoney(amount: string | number, currency: string, locale: string): string {
  const usual = minorDigitsOf(currency);
  const exact = typeof amount === "string" ? new Big(amount) : new Big(amount.toPrecision(15)).round(usual);
  const decimal = exact.toFixed();
  const needed = decimal.split(".")[1]?.length ?? 0;
  const digits = needed > usual ? Math.min(Math.max(needed, 2), MAX_INTL_DIGITS) : usual;
  return alikeOnEveryNode(formatterFor(`${locale} ${currency} ${digits}`).format(decimal as `${number}`), locale);
}

/** ICU's versions disagree on spaces and apostrophes, and the text is part of an id: another one would be bought again. */
function alikeOnEveryNode(text: string, locale: string): string {
  return text.replace(/\s/g, "\u00a0").replace(/['’]/g, /^fr-CH\b/.test(locale) ? "\u00a0" : "’");
}
