import { type Columns, type Field, LOCAL_FIELDS, OFFER_FIELDS, TEXT_FIELDS } from "../fields.ts";
import { fold, wordsOf } from "../files/headers.ts";
import type { Table } from "../files/table.ts";
import { shown, stop } from "../findings.ts";
import { splitPriceHeader, usualCurrencyOf } from "../prices/currency.ts";
import type { Finding, Market, ReadOptions } from "../product.ts";

/** The columns that a locale has of its own. */
export interface LocaleLayout {
  columns: Columns;
  /** Those of no field, by the header that templates know them by: `usp` for `usp_de`. */
  others: Map<string, number[]>;
  /** What its shoppers pay in, where the plan or a market's header says so. */
  currency?: string;
  /** The file has columns for its market, filled or not. */
  hasMarket: boolean;
}

/** A file's headers once the catalog's own fields have taken theirs. */
interface Headers {
  table: Table;
  taken: Set<number>;
  namesOf(field: Field): string[];
  mappings: Map<string | undefined, Columns>;
}

interface Candidate {
  index: number;
  stem: string;
  suffix: string;
}

/** `Price / DE` is for Germany, not for all who speak German. */
const OF_A_COUNTRY = /(?:Price|Included) \/ [A-Z]{2}$/;

/** How a file may name a locale, folded, the most exact first: `dede`, `de`, `german`, `deutsch`. */
export function localeNames(locale: string): string[] {
  const [language = ""] = wordsOf(locale);
  const spelled = /^[a-z]{2,3}$/.test(language)
    ? ["en", language].map((reader) => new Intl.DisplayNames(reader, { type: "language" }).of(language) ?? language)
    : [];
  return [...new Set([locale, language, ...spelled].map(fold))];
}

/** How a shop may name the locale's market, folded. */
export function marketNames(locale: string, market: Market | undefined, ownLocale: string): string[] {
  const { region } = new Intl.Locale(locale);
  if (market?.name || !region) return market?.name ? [fold(market.name)] : [];
  const names = ["en", ownLocale, locale].flatMap((reader) =>
    (["long", "short"] as const).map((style) => new Intl.DisplayNames(reader, { type: "region", style }).of(region)),
  );
  return [...new Set([...names, region, ...(region === "US" ? ["USA"] : [])].map((name) => fold(name ?? region)))];
}

export function localeLayouts(headers: Headers, { locales = [], markets }: ReadOptions, findings: Finding[]) {
  const layouts = locales.map((locale, place): [string, LocaleLayout] => {
    const market = markets?.[locale];
    const suffixes = marketNames(locale, market, locales[0] ?? locale);
    // Only Shopify's slash marks a country as a market. The plan may name one in any header.
    const inMarket = candidatesOf(headers, suffixes, (header) => market?.name !== undefined || header.includes("/"));
    const named = [...inMarket, ...candidatesOf(headers, localeNames(locale), (header) => !OF_A_COUNTRY.test(header))];
    const own = named.filter((one) => named.find(({ index }) => index === one.index) === one);
    const filled = own.filter(({ index }) => headers.table.rows.isFilled(index));
    // A market with no prices of its own is, for the first locale, the shop's home market.
    const candidates = own.filter((one) => place > 0 || !inMarket.includes(one) || filled.includes(one));
    const found = fieldsAmong(candidates, headers);
    const columns = withMapped(found, headers.mappings, locale);
    const hasMarketPrice = inMarket.some(({ index }) => index === columns.price?.[0]);
    if (market?.name && inMarket.length === 0 && !columns.price && !isTaken(headers, suffixes)) {
      const reason = `The plan's \`markets:\` gives ${locale} this market, but the file has no column such as "Price / ${shown(market.name)}".`;
      findings.push(stop(headers.table.headerRow, "markets", market.name, reason));
    }
    const currency = market?.currency ?? (hasMarketPrice ? usualCurrencyOf(locale) : undefined);
    return [locale, { columns, others: othersAmong(candidates, headers), currency, hasMarket: inMarket.length > 0 }];
  });
  return new Map(layouts);
}

function isTaken({ table, taken }: Headers, suffixes: string[]): boolean {
  return [...taken].some((index) => suffixes.some((suffix) => stemBefore(suffix, table.headers[index] ?? "")));
}

/** The free headers that end in one of the suffixes, such as `name_de-DE`, `Name (de)` or `Price / Canada`. */
function candidatesOf({ table, taken }: Headers, suffixes: string[], mayBe: (header: string) => boolean): Candidate[] {
  return suffixes.flatMap((suffix) =>
    table.headers.flatMap((header, index) => {
      if (taken.has(index) || !mayBe(header)) return [];
      const stem = stemBefore(suffix, header) ?? stemBefore(suffix, splitPriceHeader(header)?.name ?? "");
      // `id` is Indonesian, but not in `Category ID`.
      const isKey = suffix === "id" && !["name", "title", "description"].includes(stem ?? "");
      return stem && !isKey ? [{ index, stem, suffix }] : [];
    }),
  );
}

function fieldsAmong(candidates: Candidate[], { namesOf }: Headers): Columns {
  const columns: Columns = {};
  const suffixes = [...new Set(candidates.map(({ suffix }) => suffix))];
  const used = new Set<number>();
  let priceSuffix: string | undefined;
  for (const field of LOCAL_FIELDS) {
    const names = namesOf(field).map(fold);
    const found = candidates
      .filter(({ index, stem }) => names.includes(stem) && !used.has(index))
      .sort(
        (a, b) =>
          suffixes.indexOf(a.suffix) - suffixes.indexOf(b.suffix) || names.indexOf(a.stem) - names.indexOf(b.stem),
      );
    if (field === "price") priceSuffix = found[0]?.suffix;
    // `price_de-CH` takes no former price or currency from the `_de` columns.
    const standsAlone = field === "included" || TEXT_FIELDS.some((text) => text === field);
    const chosen = standsAlone ? found : found.filter(({ suffix }) => suffix === (priceSuffix ?? suffix)).slice(0, 1);
    if (chosen.length > 0) columns[field] = chosen.map(({ index }) => index);
    for (const { index } of chosen) used.add(index);
  }
  return columns;
}

function withMapped(found: Columns, mappings: Headers["mappings"], locale: string): Columns {
  const mapped = { ...mappings.get(new Intl.Locale(locale).language), ...mappings.get(locale) };
  const kept = { ...found };
  // The sale and former prices that were found belong to the price that was found.
  if (mapped.price && found.price) for (const field of [...OFFER_FIELDS, "currency"] as const) delete kept[field];
  return { ...kept, ...mapped };
}

function othersAmong(candidates: Candidate[], { table: { headers }, namesOf }: Headers): LocaleLayout["others"] {
  const fields = new Set(candidates.length > 0 ? LOCAL_FIELDS.flatMap(namesOf).map(fold) : []);
  const others: LocaleLayout["others"] = new Map();
  for (const { index, stem } of candidates.filter(({ stem }) => !fields.has(stem))) {
    const name = headers.find((header) => fold(header) === stem) ?? startOf(headers[index] ?? "", stem);
    others.set(name, [...(others.get(name) ?? []), index]);
  }
  return others;
}

/** The header as far as it spells `stem`. */
function startOf(header: string, stem: string): string {
  const ends = [...header.matchAll(/[\p{L}\p{N}\p{M}]+/gu)].map(({ 0: word, index }) => index + word.length);
  return header.slice(
    0,
    ends.find((end) => fold(header.slice(0, end)) === stem),
  );
}

function stemBefore(suffix: string, header: string): string | undefined {
  const words = wordsOf(header);
  const length = [5, 4, 3, 2, 1].find((count) => count < words.length && words.slice(-count).join("") === suffix);
  return length ? words.slice(0, -length).join("") : undefined;
}
