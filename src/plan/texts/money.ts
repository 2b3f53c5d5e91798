import Big from "big.js";

export const DECIMAL = /^-?\d+(\.\d+)?$/;

const MAX_INTL_DIGITS = 20;

const formatters = new Map<string, Intl.NumberFormat>();

function formatter(locale: string, currency: string, digits?: number): Intl.NumberFormat {
  const key = `${locale} ${currency} ${digits}`;
  let format = formatters.get(key);
  if (!format) {
    // Without "en", a locale that ICU lacks would be written as this machine's own is.
    format = new Intl.NumberFormat([locale, "en"], {
      style: "currency",
      currency,
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
    });
    formatters.set(key, format);
  }
  return format;
}

const minorDigits = new Map<string, number>();

function minorDigitsOf(currency: string): number {
  const digits = minorDigits.get(currency) ?? formatter("en", currency).resolvedOptions().maximumFractionDigits ?? 2;
  minorDigits.set(currency, digits);
  return digits;
}

/** Decimal text is a shop's price and is never rounded. A number is a template's arithmetic, and is rounded half up. */
export function formatMoney(amount: string | number, currency: string, locale: string): string {
  const usual = minorDigitsOf(currency);
  const exact = typeof amount === "string" ? new Big(amount) : new Big(amount.toPrecision(15)).round(usual);
  const decimal = exact.toFixed();
  const needed = decimal.split(".")[1]?.length ?? 0;
  return (
    formatter(locale, currency, needed > usual ? Math.min(Math.max(needed, 2), MAX_INTL_DIGITS) : usual)
      .format(decimal as `${number}`)
      // ICU versions disagree on these characters, and the text is part of an id.
      .replace(/\s/g, "\u00a0")
      .replaceAll("'", "’")
  );
}
