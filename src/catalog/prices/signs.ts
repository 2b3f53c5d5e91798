import currencyOfCountry from "country-to-currency";

/** What a currency's sign or name can stand for. */
export interface Meaning {
  codes: string[];
  /** The one that it means unless the file or the plan says another. `$` and `kr` have none. */
  usual?: string;
}

/** Abbreviations that shops write and that Intl does not have, or has for a smaller currency too. */
const ABBREVIATIONS = {
  TRY: "tl ytl",
  RUB: "р руб рубль рублей rur",
  UAH: "грн",
  KZT: "тг",
  CHF: "fr sfr",
  VND: "đ",
  USD: "$us usd$ usdollar",
  CAD: "c$ $ca",
  AUD: "au$",
  SGD: "s$",
  "CNY TWD": "元",
  "INR PKR LKR NPR MUR": "rs",
  KRW: "원",
};
/** English writes these for one currency, but shops in other countries write them for their own. */
const SHARED = ["$", "¥"];
/** Amounts for which languages have different forms of a noun. */
const PLURALS = [1, 2, 5];

/** Without dots, spaces and marks of direction. One Latin letter keeps its case, since `5 g` is no price. */
export function signKey(sign: string): string {
  const plain = sign.normalize("NFKC").replace(/[.\s\p{Cf}]/gu, "");
  return /^[a-z]$/i.test(plain) ? plain : plain.toLowerCase();
}

function written(locale: string, currency: string, currencyDisplay: "symbol" | "narrowSymbol" | "name"): string[] {
  const format = new Intl.NumberFormat(locale, {
    style: "currency",
    currency,
    currencyDisplay,
    maximumFractionDigits: 0,
  });
  return (currencyDisplay === "name" ? PLURALS : [1]).flatMap((amount) =>
    format.formatToParts(amount).flatMap(({ type, value }) => (type === "currency" && value !== currency ? value : [])),
  );
}

/** Each currency's signs and names as English and its own countries write them. It takes some 50 ms to ask. */
export function knownSigns(): Map<string, Meaning> {
  const meanings = new Map<string, Meaning>();
  const add = (sign: string, code: string, isUsual = false) => {
    const meaning = meanings.get(signKey(sign)) ?? { codes: [] };
    if (!meaning.codes.includes(code)) meaning.codes.push(code);
    if (isUsual && !SHARED.includes(sign)) meaning.usual ??= code;
    meanings.set(signKey(sign), meaning);
  };
  const settle = () => {
    for (const [key, meaning] of meanings)
      if (meaning.codes.length === 1 && !/^[a-z$¥]$/i.test(key)) meaning.usual ??= meaning.codes[0];
  };
  for (const [codes, signs] of Object.entries(ABBREVIATIONS))
    for (const code of codes.split(" ")) for (const sign of signs.split(" ")) add(sign, code, codes === code);

  const uses = Object.entries(currencyOfCountry).flatMap(([country, code]) => {
    const { language } = new Intl.Locale("und", { region: country }).maximize();
    return [`en ${code}`, `${language}-${country} ${code}`, `${language} EUR`];
  });
  const pairs = [...new Set(uses)].map((use) => use.split(" ") as [locale: string, code: string]);
  for (const [locale, code] of pairs) {
    for (const sign of written(locale, code, "symbol")) add(sign, code, locale === "en");
    // At home, E£ is £ and R$ may be $.
    for (const sign of written(locale, code, "narrowSymbol"))
      for (const form of [sign, ...(sign.match(/[$£]/) ?? [])]) add(form, code);
  }
  settle();
  for (const [locale, code] of pairs)
    for (const name of written(locale, code, "name"))
      for (const sign of [name, ...name.split(" ").slice(-1)]) add(sign, code);
  settle();
  return meanings;
}
