import currencyOfCountry from "country-to-currency";
import { knownSigns, type Meaning, signKey } from "./signs.ts";

const CODES = new Map(Intl.supportedValuesOf("currency").map((code) => [code, { codes: [code], usual: code }]));
const PRICE_WORD = /pri[cx]|preis|цена|f[iİ]yat|netto|brutto|vk|was|now/i;

let signs: Map<string, Meaning> | undefined;

/** The ISO 4217 codes that a sign, a name or a code can stand for. */
export function meaningOf(sign: string): Meaning | undefined {
  const code = CODES.get(sign) ?? CODES.get(sign.replace(/\.$/, "").toUpperCase());
  if (code) return code;
  signs ??= knownSigns();
  return signs.get(sign) ?? signs.get(signKey(sign));
}

/** What the locale's country pays in. */
export function usualCurrencyOf(locale: string): string | undefined {
  const { region = "" } = new Intl.Locale(locale).maximize();
  return (currencyOfCountry as Record<string, string>)[region];
}

/** Splits `Price (EUR)`, `price_eur`, `priceUSD`, `EUR price`, `Preis in €` or `Цена, руб.` into the name and the currency's sign. */
export function splitHeaderCurrency(header: string): { name: string; sign: string } | undefined {
  const spaced = header
    .replace(/(?<=\p{Ll})(?=\p{Lu}|\p{Sc})/u, " ")
    .replace(/^(USD|EUR|GBP|CHF|INR|RUB)[ _](.+)/i, "$2 $1");
  const [, name, sign] = /^(.{1,100}?)(?: in| в)?[\s_,([/-]+([\p{L}\p{Sc}]{1,6})\.?[)\]]?$/u.exec(spaced) ?? [];
  // `price_fr` is French, not in francs.
  return name && sign && !/^(?!tl|rs)[a-z]{1,2}$/i.test(sign) && meaningOf(sign) ? { name, sign } : undefined;
}

/** The same for a header that may be anything. Most files then need no sign looked up. */
export function splitPriceHeader(header: string): ReturnType<typeof splitHeaderCurrency> {
  return PRICE_WORD.test(header) ? splitHeaderCurrency(header) : undefined;
}

const THOUSANDS_MARKS: [sign: RegExp, mark: string][] = [
  [/^(?:(?:US ?)?\$|£|₹|Rs\.?)$/i, ","],
  [/^(?:₺|TL|R\$)$/i, "."],
];

/** The thousands mark of those who write this sign. The euro is written both ways, and so is any ISO code. */
export function thousandsMarkOf(sign: string): string | undefined {
  return THOUSANDS_MARKS.find(([written]) => written.test(sign))?.[1];
}

// Listed here, not asked of Intl, whose answers change between Node versions: prices are hashed into ids.
const NO_DECIMALS = new Set(["JPY", "KRW", "VND", "CLP", "ISK", "PYG", "UGX", "XAF", "XOF", "IDR"]);
const THREE_DECIMALS = new Set(["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"]);

export function decimalsOf(currency: string | null): number {
  if (currency === null) return 2;
  return NO_DECIMALS.has(currency) ? 0 : THREE_DECIMALS.has(currency) ? 3 : 2;
}
