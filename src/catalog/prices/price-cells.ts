import Big from "big.js";
import { isNothing, unguarded } from "../cells/text.ts";
import type { Columns } from "../fields.ts";
import type { Row } from "../files/rows.ts";
import { cellOf } from "../files/table.ts";
import { type Flaw, flaw } from "../findings.ts";
import { headerAt, type Layout } from "../formats/layout.ts";
import { type DecimalMark, parseAmount } from "./amount.ts";
import { decimalsOf, meaningOf, splitHeaderCurrency, thousandsMarkOf } from "./currency.ts";
import { saysWithoutTax } from "./price-words.ts";

export interface Money {
  value: string;
  /** Null when neither the file nor the plan settles it. */
  currency: string | null;
}

export type MoneyField =
  | "price"
  | "sale_price"
  | "compare_at_price"
  | "net_price"
  | "discount_amount"
  | "discount_percent"
  | "surcharge"
  | "fixed_price";

/** Reads a row's amount: undefined for an empty cell. `cell` stands in for the row's own. */
export type ReadMoney = (row: Row, field: MoneyField, cell?: string) => Money | Flaw | undefined;

const EXPONENT = /^\d[.,\d]*E[+-]\d+$/i;

/** For the columns of one price list, whose cells together may prove the decimal mark. */
export function moneyReader(
  rows: Iterable<Row>,
  columns: Columns,
  layout: Layout,
  planCurrency: string | undefined,
): ReadMoney {
  const headerSign = (field: MoneyField) => splitHeaderCurrency(headerAt(layout, columns[field]?.[0] ?? -1))?.sign;
  const headerSigns: Partial<Record<MoneyField, string>> = {
    sale_price: headerSign("sale_price"),
    compare_at_price: headerSign("compare_at_price"),
  };
  const priceSign = headerSign("price") ?? (columns === layout.columns ? layout.currency : undefined);
  const planned = planCurrency?.toUpperCase();
  let proven: { mark: DecimalMark | undefined } | undefined;

  return (row, field, cell = cellOf(row, columns[field])) => {
    if (cell === "") return undefined;
    const fail = (reason: string) => flaw(row.number, field === "net_price" ? "price" : field, cell, reason);
    const amount = parseAmount(unguarded(field === "discount_percent" ? cell.replace(/ ?% ?/, "") : cell));
    if (!amount) return isNothing(cell) ? undefined : fail(whyUnreadable(cell));

    const { doubt, value, signs } = amount;
    const usualMark = doubt && thousandsMarkOf(signs[0] ?? "");
    const currencyCell = cellOf(row, columns.currency);
    if (currencyCell && !meaningOf(currencyCell)) {
      return flaw(row.number, "currency", currencyCell, "This is not a currency. Write its code, such as EUR.");
    }
    const inHeader = headerSigns[field] ?? priceSign;
    if (currencyCell) signs.push(currencyCell);
    if (inHeader) signs.push(inHeader);
    const meant = signs.length > 0 ? commonMeanings(signs) : undefined;
    if (meant?.length === 0) return fail(`The row gives this price two currencies: ${signs.join(" and ")}. Keep one.`);
    const currency = meant ? currencyAmong(meant, signs, planned) : (planned ?? null);
    if (meant && planned && !currency)
      return fail(
        `"${signs[0]}" cannot be the plan's currency, ${planned}. Write the code, such as ${exampleOf(meant)}.`,
      );
    if (!doubt) return { value, currency };

    const decimals = decimalsOf(currency);
    // In a workbook it may be a number, whose point never marks thousands.
    const mayMarkThousands = doubt.mark === "," || layout.container !== "workbook";
    if (decimals === 0 && mayMarkThousands) return { value, currency };
    proven ??= { mark: provenMark(rows, columns, layout) };
    // Three decimals on a euro price are more likely a slip than a price, whatever the other cells say.
    if (proven.mark === doubt.mark && decimals === 3) return { value: doubt.value, currency };
    const marksThousands = proven.mark ? proven.mark !== doubt.mark : usualMark === doubt.mark;
    if (marksThousands && mayMarkThousands && decimals === 2) return { value, currency };
    const asDecimals = new Big(doubt.value).toFixed(4).replace(".", doubt.mark);
    const fix = `Write ${Number(value)} for the one, or ${asDecimals} for the other.`;
    return fail(`This price is ambiguous: its "${doubt.mark}" may mark thousands or decimals. ${fix}`);
  };
}

function whyUnreadable(cell: string): string {
  if (saysWithoutTax(cell))
    return "This price is without tax, so it is not what a shopper pays. Export prices with tax.";
  if (EXPONENT.test(cell)) return "A spreadsheet wrote this with an exponent, which may round it. Write it out.";
  return "This cannot be read as a price. Write one number, such as 19.90 or 19,90 €.";
}

function commonMeanings(signs: string[]): string[] {
  return signs.map((sign) => meaningOf(sign)?.codes ?? []).reduce((a, b) => a.filter((code) => b.includes(code)));
}

function currencyAmong(meant: string[], signs: string[], planned: string | undefined): string | null {
  if (planned && meant.includes(planned)) return planned;
  return signs.map((sign) => meaningOf(sign)?.usual).find((usual) => usual && meant.includes(usual)) ?? null;
}

function exampleOf(meant: string[]): string | undefined {
  return meant.includes("USD") ? "USD" : meant[0];
}

function provenMark(rows: Iterable<Row>, columns: Columns, { format }: Layout): DecimalMark | undefined {
  const marks = new Set<DecimalMark>();
  for (const row of rows) {
    for (const indexes of [columns.price, columns.sale_price, columns.compare_at_price]) {
      const mark = parseAmount(unguarded(cellOf(row, indexes)))?.proves;
      if (mark) marks.add(mark);
    }
  }
  if (marks.size === 0 && format.decimalPoint) return ".";
  return marks.size === 1 ? [...marks][0] : undefined;
}
