/** The width of a text, in the unit of the widths it is held against. */
export type Measure = (text: string) => number;

const IDEOGRAPH = "[\\p{Script=Han}\\p{Script=Hiragana}\\p{Script=Katakana}]";
/** After a space, after a hyphen or slash within words, and between ideographs. */
const BREAK = new RegExp(`(?<= )|(?<=\\p{L}{2}[-/])(?=\\p{L}{2})|(?<=${IDEOGRAPH}|[、。，])(?=${IDEOGRAPH})`, "u");
const VOWEL = "[aeiouyäöüıàáâèéêìíîòóôùúûаеёиоуыэюяіїє]";
/** Before the consonant that opens a syllable: right for Turkish, and mostly for German and Russian. */
const SYLLABLE = new RegExp(
  `(?<=${VOWEL}\\p{L}*)(?<!c(?=[hk])|s(?=ch)|sch(?=[lmnrw])|[pt](?=h))(?=(?:sch|ch|ck|ph|th|(?!${VOWEL}|[ьъй])\\p{L})${VOWEL}\\p{L})`,
  "iu",
);

/** The pieces between which a line may break. A number stays with its currency sign or code. */
export function wordsOf(text: string): string[] {
  return text
    .replace(/(?<=\d) (?=\p{Sc}|%|\d{3}\b|[A-Z]{2,3}\b)|(?<=\p{Sc}) (?=\d)/gu, "\u00a0")
    .split(BREAK)
    .filter(Boolean);
}

/** Fills each line in turn. A word wider than `width` gets a line to itself. */
export function wrap(words: string[], width: number, measure: Measure): string[][] {
  const lines: string[][] = [];
  let used = Number.POSITIVE_INFINITY;
  for (const word of words) {
    if (used + measure(word.trimEnd()) > width) {
      lines.push([]);
      used = 0;
    }
    lines.at(-1)?.push(word);
    used += measure(word);
  }
  return lines;
}

/** As few lines as `wrap` gives, but even in length, so that no word is left alone on the last. */
export function wrapEvenly(words: string[], width: number, measure: Measure): string[][] {
  let lines = wrap(words, width, measure);
  for (let share = 0.96; share > 0.5 && lines.length > 1; share -= 0.04) {
    const narrower = wrap(words, width * share, measure);
    if (narrower.length > lines.length) break;
    lines = narrower;
  }
  return lines;
}

/** Cuts a word that is wider than a line: between syllables if it has any, and never inside a number. */
export function breakWord(word: string, width: number, measure: Measure): string[] {
  if (measure(word.trimEnd()) <= width) return [word];
  const room = width - measure("-");
  const pieces = word
    .split(SYLLABLE)
    .flatMap((syllable) =>
      measure(syllable) <= room ? [syllable] : (syllable.match(/\p{Sc}?\d[\d.,'\u00a0]{0,20}\p{Sc}?|.\p{M}*/gu) ?? []),
    );
  const lines = wrapEvenly(pieces, room, measure).map((line) => line.join(""));
  return lines.map((line, index) => (index < lines.length - 1 ? `${line}${/\p{L}$/u.test(line) ? "-" : ""}\n` : line));
}
