const WORDS = "kr|zł|kč|tl|lei|rs|руб|грн|euros?|dollars?";
const CODES = Intl.supportedValuesOf("currency").join("|");

/** The source of a pattern for what makes a number a price, in any text. It needs the flag `u`. */
export const CURRENCY_MARK = `(?:[\\p{Sc}円元원]|(?<!\\p{L})(?:${CODES}|${inAnyCase(WORDS)})\\.?(?!\\p{L}))`;

/** Codes count only in capitals, since "top" and "all" are words. */
function inAnyCase(words: string): string {
  return words.replace(/\p{L}/gu, (letter) => `[${letter}${letter.toUpperCase()}]`);
}
