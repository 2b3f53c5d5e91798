import currencyOfCountry from "country-to-currency";
import { fold } from "../files/headers.ts";

let names: Set<string> | undefined;

function placeNames(): Set<string> {
  const [regions, languages] = (["region", "language"] as const).map((type) => new Intl.DisplayNames("en", { type }));
  const all = Object.entries(currencyOfCountry).flatMap(([region, currency]) => {
    const { language } = new Intl.Locale("und", { region }).maximize();
    return [region, currency, language, regions?.of(region) ?? region, languages?.of(language) ?? language];
  });
  // ALL is Albania's currency, and TOP Tonga's.
  const alsoWords = ["all", "top", "cup", "to", "in", "is", "as", "by", "no", "id", "pe"];
  return new Set(
    [...all, "UK", "USA", "EU", "Europe", "International"].map(fold).filter((name) => !alsoWords.includes(name)),
  );
}

/** Whether a header's words name a country, a language, a locale or a currency. */
export function isPlaceName(words: string[]): boolean {
  names ??= placeNames();
  const known = names;
  return known.has(words.join("")) || (words.length <= 3 && words.every((word) => known.has(word)));
}
