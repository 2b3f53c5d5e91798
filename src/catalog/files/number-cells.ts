import Big from "big.js";

/* A workbook keeps a number apart from how it is shown. The text of such a cell is what its author typed. */

export const DAY_MS = 86_400_000;
/** A date is kept as the days since this time. */
export const SPREADSHEET_DAY_0 = Date.UTC(1899, 11, 30);
/** A spreadsheet keeps this many digits of a number. */
const DIGITS_KEPT = 15;
/** As Excel has it. */
const LONGEST_FORMAT = 255;
const LITERALS = /"([^"]*)"|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|\\(.)|[_*].|(\p{Sc})/gu;

/** Those that a workbook names by number alone (ECMA-376 part 1, 18.8.30), as far as they differ from plain digits. */
export function builtInFormat(id: number): string {
  if ((id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58)) return "yyyy-mm-dd";
  return id === 9 || id === 10 ? "0%" : [2, 4, 7, 8, 39, 40, 43, 44].includes(id) ? "0.00" : "";
}

/** `firstDay` is the time of the workbook's day 0. */
export function numberReader(format: string, firstDay: number): (stored: string) => string {
  const [positive = ""] = format.slice(0, LONGEST_FORMAT).split(";");
  const masked = positive.replace(LITERALS, (literal) => " ".repeat(literal.length));
  const pattern = masked.replace(/general| /gi, "");
  // Such as "€", "ab " or "/kg", which say what the number is.
  const numberAt = masked.search(/[0#]|general/i);
  const [before, after] = [positive.slice(0, Math.max(0, numberAt)), positive.slice(Math.max(0, numberAt))].map(
    (part) => [...part.matchAll(LITERALS)].flatMap((found) => found.slice(1)).join(""),
  );
  const worded = (digits: string) =>
    /[\p{L}\p{Sc}]/u.test(`${before}${after}`) ? `${before}${digits}${after}`.trim() : digits;
  // A formula's result is rounded as it is shown. Fewer decimals would hide cents that were typed.
  const decimals = /\.(0{2,})(?!#)/.exec(pattern)?.[1]?.length;

  return (stored) => {
    const value = Number(stored);
    if (stored === "" || !Number.isFinite(value)) return stored;
    if (/[ydh]/i.test(pattern) && Math.abs(value) < 3e6)
      return new Date(firstDay + Math.round(value * 86_400) * (DAY_MS / 86_400))
        .toISOString()
        .replace(/(?:T00:00:00)?\.000Z$/, "")
        .replace("T", " ");
    // Its last digits are lost, and this is how such an id is known.
    if (Math.abs(value) >= 10 ** DIGITS_KEPT && !/^\d*[1-9]$/.test(stored)) return value.toExponential().toUpperCase();
    const exact = new Big(/^\d+$/.test(stored) ? stored : value.toPrecision(DIGITS_KEPT));
    if (pattern.includes("%")) return `${exact.times(100).toFixed()}%`;
    const digits = (decimals ? exact.round(decimals) : exact).toFixed();
    return worded(/^0+$/.test(pattern) && /^\d+$/.test(digits) ? digits.padStart(pattern.length, "0") : digits);
  };
}
