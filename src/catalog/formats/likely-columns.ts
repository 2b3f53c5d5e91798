import { looksLikeImage } from "../cells/images.ts";
import type { Field } from "../fields.ts";
import { spacedWordsOf, wordSet, wordSetsOf } from "../files/headers.ts";
import type { Table } from "../files/table.ts";
import { splitPriceHeader } from "../prices/currency.ts";
import { SHEET } from "./sheet.ts";

// These are held against a header's words, which have no case or accents.
const SALE =
  /(?:^| )(?:sale|special|promo|offer|discount|deal|(?:sonder)?angebot|aktion|rabatt|акци|скидк|распродаж|indirim|kampanya)/;
const START = /(?:^| )(?:from|ab|von)(?: |$)|start|begin|начал|basla/;
const END = /(?:^| )(?:to|bis|till?|until|end(?:s|e|et|dat\w+)?)(?: |$)|sende|expir|окончан|конец|bit[it]i/;
const IN_A_LOCALE = / (?!to|ab|at|on)[a-z]{2}$/;
const PHOTO = /image|img|photo|picture|thumb|media|bild|foto|изображен|картин|фото|gorsel|resim/;
const OTHER_PHOTO = /brand|logo|manufacturer|category|swatch|chart|video|social|seller|vendor|hersteller|marka|бренд/;
const ROWS_SAMPLED = 200;

/** The columns that would be a field's if their header were worded as the tables word it. */
export function likelyColumnFinder({ headers, rows }: Table): (field: Field, taken: Set<number>) => number[] {
  const all = headers.map((header, index) => ({
    index,
    words: spacedWordsOf(header).join(" "),
    sets: [header, splitPriceHeader(header)?.name ?? header].flatMap(wordSetsOf),
  }));
  const sample = Array.from({ length: Math.min(rows.length, ROWS_SAMPLED) }, (_, index) => rows.at(index));
  const holdsImages = (index: number) => sample.some(({ cells }) => looksLikeImage(cells[index] ?? ""));
  const isAbout = (field: Field, words: string, index: number) => {
    if (field === "image") return PHOTO.test(words) && !OTHER_PHOTO.test(words) && holdsImages(index);
    // A sale's end that is missed would keep the sale running.
    const edge = field === "sale_start" ? START : field === "sale_end" ? END : undefined;
    return edge?.test(words) && SALE.test(words) && !IN_A_LOCALE.test(words);
  };

  return (field, taken) => {
    const free = all.filter(({ index }) => !taken.has(index));
    const reworded = (SHEET.columns[field] ?? [])
      .map(wordSet)
      .map((name) => free.filter(({ sets }) => sets.includes(name)))
      .find((found) => found.length > 0);
    return (reworded ?? free.filter(({ words, index }) => isAbout(field, words, index))).map(({ index }) => index);
  };
}
