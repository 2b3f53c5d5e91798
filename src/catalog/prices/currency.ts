/** Signs, in lower case and without dots or spaces, by the currencies that they can mean. */
const SIGNS: [codes: string, signs: string][] = [
  ["EUR", "€ euro euros евро avro"],
  ["GBP", "£"],
  ["TRY", "₺ tl ytl türklirası"],
  ["RUB", "₽ р руб рубль рублей rur RUR"],
  ["UAH", "₴ грн"],
  ["KZT", "₸ тг тенге"],
  ["PLN", "zł"],
  ["CZK", "kč"],
  ["HUF", "ft"],
  ["RON", "lei"],
  ["CHF", "fr sfr"],
  ["INR", "₹"],
  ["IDR", "rp"],
  ["MYR", "rm"],
  ["KRW", "₩ 원"],
  ["VND", "₫ đ"],
  ["THB", "฿"],
  ["PHP", "₱"],
  ["ILS", "₪"],
  ["NGN", "₦"],
  ["AZN", "₼"],
  ["JPY", "円"],
  ["BRL", "r$"],
  ["USD", "us$ $us usd$ usdollar"],
  ["CAD", "c$ ca$ $ca"],
  ["AUD", "a$ au$"],
  ["NZD", "nz$"],
  ["HKD", "hk$"],
  ["SGD", "s$"],
  ["MXN", "mx$"],
  ["TWD", "nt$"],
  ["USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP BRL JMD TTD BBD BSD BZD BMD FJD NAD XCD", "$ dollar dollars"],
  ["SEK NOK DKK ISK", "kr"],
  ["JPY CNY", "¥ ￥"],
  ["INR PKR LKR NPR MUR", "rs ₨"],
];

const MEANINGS = new Map<string, string[]>([
  ...Intl.supportedValuesOf("currency").map((code): [string, string[]] => [code, [code]]),
  ...SIGNS.flatMap(([codes, signs]) => signs.split(" ").map((sign): [string, string[]] => [sign, codes.split(" ")])),
]);

/** The ISO 4217 codes that a sign or code can stand for. */
export function currenciesOf(sign: string): string[] | undefined {
  const exact = MEANINGS.get(sign);
  if (exact) return exact;
  const plain = sign.replace(/[. ]/g, "").toLowerCase();
  return MEANINGS.get(plain) ?? MEANINGS.get(plain.toUpperCase());
}

/** Splits `Price (EUR)`, `price_eur`, `priceUSD`, `EUR price`, `Preis in €` or `Цена, руб.` into the name and the currency's sign. */
export function splitHeaderCurrency(header: string): { name: string; sign: string } | undefined {
  const spaced = header
    .replace(/(?<=\p{Ll})(?=\p{Lu}|\p{Sc})/u, " ")
    .replace(/^(USD|EUR|GBP|CHF|INR|RUB)[ _](.+)/i, "$2 $1");
  const [, name, sign] = /^(.{1,100}?)(?: in| в)?[\s_,([/-]+([\p{L}\p{Sc}]{1,6})\.?[)\]]?$/u.exec(spaced) ?? [];
  // `price_fr` is French, not in francs.
  return name && sign && currenciesOf(sign) && !/^(?!tl|rs)[a-z]{2}$/i.test(sign) ? { name, sign } : undefined;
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
