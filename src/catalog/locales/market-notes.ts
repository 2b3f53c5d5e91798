import { fold, wordsOf } from "../files/headers.ts";
import type { Table } from "../files/table.ts";
import { note, shown } from "../findings.ts";
import type { Layout } from "../formats/layout.ts";
import { SHEET } from "../formats/sheet.ts";
import { usualCurrencyOf } from "../prices/currency.ts";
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
  const unused = headers.filter((header, index) => !used.has(index) && isLocalPrice(header) && rows.isFilled(index));
  return unused.slice(0, MOST_NOTES).map((header) => {
    const reason = `No locale of the plan uses the prices in "${shown(header)}". If one should, add it, and name its market under \`markets:\` or this column under \`columns:\`, as in \`price_fr-FR\`.`;
    return note(headerRow, "price", header, reason);
  });
}

/** Finds the locales that show prices in a currency that their country does not use. */
export class CurrencyNotes {
  readonly #locales: { locale: string; usual: string; count: number; first?: { id: string; currency: string } }[];

  constructor({ locales }: Layout, { markets }: ReadOptions) {
    this.#locales = [...locales].flatMap(([locale, { hasMarket }], place) => {
      // A plan that names no locale has this one, wherever its shop is.
      if (place === 0 && locale === "en-US" && !hasMarket) return [];
      const usual = markets?.[locale]?.currency ?? usualCurrencyOf(locale);
      return usual ? { locale, usual, count: 0 } : [];
    });
  }

  add({ id, active, excluded, locales, currency: shared }: Product): void {
    for (const one of this.#locales) {
      const own = locales[one.locale];
      const currency = own?.price === undefined ? shared : own.currency;
      if (!active || !currency || currency === one.usual || excluded?.includes(one.locale)) continue;
      one.count++;
      one.first ??= { id, currency };
    }
  }

  get notes(): Finding[] {
    return this.#locales.flatMap(({ locale, usual, count, first }) => {
      if (!first) return [];
      const which = count > 1 ? `${count} products` : first.id;
      const reason = `${locale} shows the price of ${which} in ${first.currency}, and its country pays in ${usual}. Add a column such as "price_${locale} (${usual})", or say that this is meant with \`markets: { ${locale}: { currency: ${first.currency} } }\`.`;
      return { ...note(null, "currency", first.currency, reason), locale };
    });
  }
}
