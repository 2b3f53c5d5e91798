import { fold, wordsOf } from "../files/headers.ts";
import type { Table } from "../files/table.ts";
import { note, shown } from "../findings.ts";
import type { Layout } from "../formats/layout.ts";
import { SHEET } from "../formats/sheet.ts";
import { currencyIn } from "../prices/currency.ts";
import type { Finding, Product, ReadOptions } from "../product.ts";
import { isPlaceName } from "./places.ts";

const MOST_NOTES = 20;

/** For price columns that look meant for some locale, and that none reads. */
export function notesOnUnusedPrices(
  { headers, headerRow, rows }: Table,
  { format, columns, locales }: Layout,
): Finding[] {
  const lists = [columns, ...[...locales.values()].map((own) => own.columns)];
  const used = new Set(lists.flatMap((list) => Object.values(list).flat()));
  const names = [format, SHEET].flatMap(({ columns }) => [...(columns.price ?? []), ...(columns.sale_price ?? [])]);
  const prices = new Set(names.map(fold));
  const isLocalPrice = (header: string) => {
    const words = wordsOf(header);
    return words.some((_, split) => {
      const [before, after] = [words.slice(0, split), words.slice(split)];
      const isMarket = header.includes(" / ") && fold(header.split(" / ")[0] ?? "") === before.join("");
      return (
        (prices.has(before.join("")) && (isMarket || isPlaceName(after))) ||
        (split > 0 && prices.has(after.join("")) && isPlaceName(before))
      );
    });
  };
  const unused = headers.filter(
    (header, index) => !used.has(index) && isLocalPrice(header) && rows.some(({ cells }) => cells[index]),
  );
  return unused.slice(0, MOST_NOTES).map((header) => {
    const reason = `No locale of the plan uses the prices in "${shown(header)}". If one should, add it, and name its market under \`markets:\` or this column under \`columns:\`, as in \`price_fr-FR\`.`;
    return note(headerRow, "price", header, reason);
  });
}

/** For each locale that shows prices in a currency that its country does not use. */
export function notesOnCurrencies(products: Product[], { locales }: Layout, { markets }: ReadOptions): Finding[] {
  return [...locales].flatMap(([locale, { hasMarket }], place) => {
    // A plan that names no locale has this one, wherever its shop is.
    if (place === 0 && locale === "en-US" && !hasMarket) return [];
    const usual = markets?.[locale]?.currency ?? currencyIn(new Intl.Locale(locale).maximize().region);
    const currencyOf = ({ locales: { [locale]: own }, currency }: Product) =>
      own?.price === undefined ? currency : own.currency;
    const [first, ...others] = products.filter(
      (product) =>
        usual && product.active && !product.excluded?.includes(locale) && (currencyOf(product) ?? usual) !== usual,
    );
    const shown = first && currencyOf(first);
    if (!shown) return [];
    const which = others.length > 0 ? `${others.length + 1} products` : first.id;
    const reason = `${locale} shows the price of ${which} in ${shown}, and its country pays in ${usual}. Add a column such as "price_${locale} (${usual})", or say that this is meant with \`markets: { ${locale}: { currency: ${shown} } }\`.`;
    return { ...note(null, "currency", shown, reason), locale };
  });
}
