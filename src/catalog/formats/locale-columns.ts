import { type Columns, type Field, OFFER_FIELDS, TEXT_FIELDS } from "../fields.ts";
import { fold, wordsOf } from "../files/headers.ts";
import { splitHeaderCurrency } from "../prices/currency.ts";

/** How a file may name a locale, folded, the most exact first: `dede`, `de`, `german`, `deutsch`. */
export function localeNames(locale: string): string[] {
  const [language = ""] = wordsOf(locale);
  const spelled = /^[a-z]{2,3}$/.test(language)
    ? ["en", language].map((reader) => new Intl.DisplayNames(reader, { type: "language" }).of(language) ?? language)
    : [];
  return [...new Set([locale, language, ...spelled].map(fold))];
}

/** Finds headers such as `name_de-DE`, `name_de` and `Name (de)` among those that no field has taken. */
export function localeColumns(
  headers: string[],
  taken: Set<number>,
  locale: string,
  namesOf: (field: Field) => string[],
): Columns {
  const suffixes = localeNames(locale);
  const candidates = suffixes.flatMap((suffix) =>
    headers.flatMap((header, index) => {
      const stem = stemBefore(suffix, header) ?? stemBefore(suffix, splitHeaderCurrency(header)?.name ?? "");
      // `id` is Indonesian, but not in `Category ID`.
      const isKey = suffix === "id" && !["name", "title", "description"].includes(stem ?? "");
      return stem && !isKey && !taken.has(index) ? [{ index, stem, suffix }] : [];
    }),
  );
  const columns: Columns = {};
  const used = new Set<number>();
  let priceSuffix: string | undefined;
  for (const field of [...TEXT_FIELDS, ...OFFER_FIELDS, "currency"] as const) {
    const names = namesOf(field).map(fold);
    const found = candidates
      .filter(({ index, stem }) => names.includes(stem) && !used.has(index))
      .sort(
        (a, b) =>
          suffixes.indexOf(a.suffix) - suffixes.indexOf(b.suffix) || names.indexOf(a.stem) - names.indexOf(b.stem),
      );
    if (field === "price") priceSuffix = found[0]?.suffix;
    // `price_de-CH` takes no former price or currency from the `_de` columns.
    const isText = TEXT_FIELDS.some((text) => text === field);
    const chosen = isText ? found : found.filter(({ suffix }) => suffix === (priceSuffix ?? suffix)).slice(0, 1);
    if (chosen.length > 0) columns[field] = chosen.map(({ index }) => index);
    for (const { index } of chosen) used.add(index);
  }
  return columns;
}

function stemBefore(suffix: string, header: string): string | undefined {
  const words = wordsOf(header);
  const length = [3, 2, 1].find((count) => count < words.length && words.slice(-count).join("") === suffix);
  return length ? words.slice(0, -length).join("") : undefined;
}
