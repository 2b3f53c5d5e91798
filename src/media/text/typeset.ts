import { createRequire } from "node:module";
import { oncePerKey } from "../../base/memoize.ts";

const RIGHT_TO_LEFT_SCRIPTS = ["Arab", "Hebr", "Syrc", "Thaa", "Nkoo", "Adlm", "Rohg"];
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc\u200f]/;
/** Scripts that put no space between words, and may break only there. */
const UNSPACED = /[\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+/gu;
/** A space within an amount. It must not break the line or, in Hebrew, swap the halves of 1 299. */
const WITHIN_AMOUNT = /(?<=\p{Nd}) (?=[%\p{Sc}]|\p{Nd}{3}(?!\p{Nd}))/gu;
/** Shorter words fit a headline whole, and look better so. */
const LONG_WORD = /\p{L}{15,}/gu;
const SHORTEST_PART = 5;
/** Controls, and the overrides and isolates that could turn a price's digits around. */
const UNWANTED = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069\ufdd0-\ufdef]/gu;

const [SOFT_HYPHEN, WORD_BREAK] = ["\u00ad", "\u200b"];
const ISOLATE = { leftToRight: "\u2066", rightToLeft: "\u2067", byFirstLetter: "\u2068", end: "\u2069" };

export function isRightToLeft(locale: string): boolean {
  return RIGHT_TO_LEFT_SCRIPTS.includes(new Intl.Locale(locale).maximize().script ?? "");
}

const hyphenatorFor = oncePerKey((language): ((word: string) => string) | undefined => {
  try {
    return createRequire(import.meta.url)(`hyphen/${language}/index.js`).hyphenateSync;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "MODULE_NOT_FOUND") return undefined;
    throw error;
  }
});

function hyphenated(word: string, language: string): string {
  let length = 0;
  return (hyphenatorFor(language)?.(word) ?? word)
    .split(SOFT_HYPHEN)
    .map((part) => {
      const mayBreak = length >= SHORTEST_PART && word.length - length >= SHORTEST_PART;
      length += part.length;
      return mayBreak ? SOFT_HYPHEN + part : part;
    })
    .join("");
}

/** Gives a function that marks where a text may break, and keeps its direction apart from the text around it. */
export function typesetter(locale: string): (text: string, isFragment?: boolean) => string {
  const { language } = new Intl.Locale(locale);
  const rightToLeft = isRightToLeft(locale);
  const words = (run: string) => Array.from(new Intl.Segmenter(locale, { granularity: "word" }).segment(run));
  return (written, isFragment) => {
    const text = written
      .replace(UNWANTED, "")
      .replace(WITHIN_AMOUNT, "\u00a0")
      .replace(UNSPACED, (run) =>
        words(run)
          .map(({ segment }) => segment)
          .join(WORD_BREAK),
      )
      .replace(LONG_WORD, (word) => hyphenated(word, language));
    // Kept apart, the pieces of 19.50 would be laid out from the right, as 50.19.
    if (isFragment) return text;
    // Without this, "−30%" in a Hebrew video would be drawn as "30%−".
    if (!RIGHT_TO_LEFT.test(text)) return rightToLeft ? ISOLATE.leftToRight + text + ISOLATE.end : text;
    return (rightToLeft ? ISOLATE.rightToLeft : ISOLATE.byFirstLetter) + text + ISOLATE.end;
  };
}
