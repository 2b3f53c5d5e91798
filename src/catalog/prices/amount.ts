import Big from "big.js";
import { meaningOf } from "./currency.ts";
import { withoutWords } from "./price-words.ts";

export type DecimalMark = "." | ",";

/** A price cell, taken apart. */
interface Amount {
  /** Decimal text. In a cell like `1,299` the mark is taken for a thousands mark. */
  value: string;
  /** For a cell like `1,299`: its mark, and the value if that is the decimal mark. */
  doubt?: { mark: DecimalMark; value: string };
  /** The decimal mark that this cell alone proves. */
  proves?: DecimalMark;
  /** As written before and after the number. */
  signs: string[];
}

const LONGEST_CELL = 80;
/** Longer numbers are barcodes in the wrong column. */
const MOST_DIGITS = 11;
const CLEAN = /^[1-9]\d{0,8}\.\d\d$/;
/** Only these are folded: NFKC would also turn 19⁹⁹ into 1999. */
const FULL_WIDTH = /[\uff01-\uff5e]+/g;
const ARABIC = /[\u0660-\u0669\u06f0-\u06f9\u066b\u066c]/g;
/** Sweden writes `19:90` and `199:-`. */
const COLON = /(?<=\d):(?=[-–—]|\d\d(?!\d))/;
const CELL = /^(\D*?)\s*((?:(?<!\p{L})[.,])?\d(?:[\d.,'’\s]*\d)?)([.,][-–—]{1,2})?\s*(\D*)$/u;
/** Groups of three, or India's twos and a three, with one kind of mark. */
const GROUPED = /^[1-9]\d{0,2}([.,'’\s])(?:\d{3}\1)*\d{3}$|^[1-9]\d?(,)(?:\d\d,)+\d{3}$/;

export function parseAmount(cell: string): Amount | undefined {
  if (CLEAN.test(cell)) return { value: cell, signs: [], proves: "." };
  if (cell.length > LONGEST_CELL) return undefined;
  const parts = CELL.exec(withoutWords(inLatinDigits(cell)).replace(COLON, ","));
  if (!parts) return undefined;
  const [, before, digits = "", dash, after] = parts;
  const signs = [before, after].flatMap((sign) => sign || []);
  if (!signs.every(meaningOf)) return undefined;
  // German shops write `19,-` for a whole price.
  const number = dash ? `${digits}${dash[0]}00` : digits;

  const at = Math.max(number.lastIndexOf("."), number.lastIndexOf(","));
  const mark = number[at] as DecimalMark | undefined;
  if (!mark || number.indexOf(mark) < at) {
    const value = decimalText(number, "");
    return value ? { value, signs, proves: mark && (mark === "." ? "," : ".") } : undefined;
  }
  const whole = number.slice(0, at);
  const fraction = number.slice(at + 1);
  const value = /^\d+$/.test(fraction) && decimalText(whole, fraction);
  if (!value) return undefined;
  if (fraction.length === 3 && /^[1-9]\d{0,2}$/.test(whole)) {
    return { value: `${whole}${fraction}.00`, doubt: { mark, value }, signs };
  }
  return { value, signs, proves: mark };
}

function inLatinDigits(cell: string): string {
  const latin = (sign: string) => ({ "\u066b": ".", "\u066c": "'" })[sign] ?? String(sign.charCodeAt(0) % 16);
  return cell
    .replace(FULL_WIDTH, (wide) => wide.normalize("NFKC"))
    .replace(ARABIC, latin)
    .replace(/\p{Cf}/gu, "");
}

/** At least two decimals and no more than it needs, so that one number has one text. */
function decimalText(whole: string, fraction: string): string | undefined {
  if (!/^\d*$/.test(whole) && !GROUPED.test(whole)) return undefined;
  const units = whole.replace(/^0+|\D/g, "") || "0";
  if (units.length > MOST_DIGITS) return undefined;
  if (fraction.length <= 2) return `${units}.${fraction.padEnd(2, "0")}`;
  // Six decimals drop the noise of binary fractions, as in 19.899999999999999.
  return priceText(new Big(`${units}.${fraction}`), 6);
}

export function priceText(value: Big, decimals: number): string {
  return value
    .round(decimals)
    .toFixed(6)
    .replace(/0{1,4}$/, "");
}
