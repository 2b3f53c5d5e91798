import Big from "big.js";
import { currenciesOf } from "./currency.ts";

export type DecimalMark = "." | ",";

/** A price cell, taken apart. */
export interface Amount {
  /** Decimal text. In a cell like `1,299` the mark is taken for a thousands mark. */
  value: string;
  /** For a cell like `1,299`: its mark, and the value if that is the decimal mark. */
  doubt?: { mark: DecimalMark; value: string };
  /** The decimal mark that this cell alone proves. */
  proves?: DecimalMark;
  /** As written before and after the number. */
  signs: string[];
}

const LONGEST_CELL = 60;
/** Longer numbers are barcodes in the wrong column. */
const MOST_DIGITS = 11;
const CLEAN = /^[1-9]\d{0,8}\.\d\d$/;
/** Only these are folded: NFKC would also turn 19⁹⁹ into 1999. */
const FULL_WIDTH = /[\uff01-\uff5e]+/g;
const CELL =
  /^([\p{L}\p{Sc}]+\.?|[A-Z]{2,3} \$)?\s*([.,]?\d(?:[\d.,'’\s]*\d)?)([.,][-–—]{1,2})?\s*([\p{L}\p{Sc}]+\.?)?$/u;
/** A footnote's star, India's `/-`, and "for one". A price per kilo or per month is not the product's. */
const TRAILER = /\s?(?:\*{1,2}|\/-|each|\/ ?(?:шт|Stk|Stück|adet|pc)\.?)$/i;
/** Groups of three, or India's twos and a three, with one kind of mark. */
const GROUPED = /^[1-9]\d{0,2}([.,'’\s])(?:\d{3}\1)*\d{3}$|^[1-9]\d?(,)(?:\d\d,)+\d{3}$/;

export function parseAmount(cell: string): Amount | undefined {
  if (CLEAN.test(cell)) return { value: cell, signs: [], proves: "." };
  if (cell.length > LONGEST_CELL) return undefined;
  const parts = CELL.exec(cell.replace(FULL_WIDTH, (wide) => wide.normalize("NFKC")).replace(TRAILER, ""));
  if (!parts) return undefined;
  const [, before, digits = "", dash, after] = parts;
  const signs = [before, after].filter((sign) => sign !== undefined);
  if (!signs.every(currenciesOf)) return undefined;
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
