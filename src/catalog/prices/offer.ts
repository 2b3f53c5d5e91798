import Big from "big.js";
import { unguarded } from "../cells/text.ts";
import { saysNo } from "../cells/words.ts";
import type { Item } from "../families/items.ts";
import type { Columns } from "../fields.ts";
import { cellOf } from "../files/table.ts";
import { type Flaw, flaw, isFlaw } from "../findings.ts";
import type { Format } from "../formats/format.ts";
import { SHEET } from "../formats/sheet.ts";
import { parseAmount, priceText } from "./amount.ts";
import { decimalsOf } from "./currency.ts";
import type { Money, MoneyField, ReadMoney } from "./price-cells.ts";
import { type Dates, nextTurn, saleState, splitPeriod } from "./sale-dates.ts";

/** The prices of a catalog, or of one of its locales. */
export interface PriceList {
  format: Format;
  headers: string[];
  columns: Columns;
  read: ReadMoney;
  datesOf(start: string, end: string): Dates;
  /** The time that prices are asked for. Reading one lowers `turn` to when it will next change by itself. */
  clock: { now: number; turn: number };
  priceIsMapped: boolean;
}

/** What one row costs today. */
export interface Offer extends Money {
  former: string | null;
}

function isAuction(item: Item, { columns }: PriceList): boolean {
  return columns.auction !== undefined && /^(?:auction|chinese)/i.test(cellOf(item, columns.auction));
}

/** Undefined for a row with no price, or a price of zero. `parent` is the row whose price it has when it has none. */
export function offerOf(item: Item, parent: Item | undefined, list: PriceList): Offer | Flaw | undefined {
  const { columns, format } = list;
  const inherits =
    parent !== undefined && (!cellOf(item, columns.price) || cellOf(item, columns.price).startsWith("[ADD]"));
  const source = inherits ? parent : item;
  const listed = listedPrice(source, list);
  if (isFlaw(listed)) return listed;
  const regular = listed && inherits ? withSurcharge(listed, item, list) : listed;
  if (isFlaw(regular)) return regular;

  const saleRow = inherits && !cellOf(item, columns.sale_price) ? parent : item;
  const sale = salePrice(saleRow, regular, list);
  if (isFlaw(sale)) return sale;
  if (sale && regular) {
    const fail = (reason: string) => flaw(saleRow.number, "sale_price", cellOf(saleRow, columns.sale_price), reason);
    if (differ(sale, regular)) return fail(`The sale price is in ${sale.currency}, the price in ${regular.currency}.`);
    if (Number(sale.value) < Number(regular.value)) {
      return { value: sale.value, currency: regular.currency ?? sale.currency, former: regular.value };
    }
    // Shops ignore such a sale. In a sheet, "price" beside a higher "sale price" may be what the owner paid.
    if (format === SHEET && !list.priceIsMapped && sale.value !== regular.value) {
      return fail(
        "The sale price is above the price. Correct it, or say which one shoppers pay with `columns: { price: … }`.",
      );
    }
  }
  const current = regular ?? sale;
  if (!current) return undefined;
  const former = positive(list.read(source, "compare_at_price"));
  if (isFlaw(former)) return former;
  const reduced = former && !differ(former, current) && Number(former.value) > Number(current.value);
  const doubt = columns.open_discount && !sale && !reduced && openDiscount(item, current, list);
  return doubt || { value: current.value, currency: current.currency, former: reduced ? former.value : null };
}

/** A sheet's "Discount" may be in the price already. Only the higher price that it was taken from shows that it is. */
function openDiscount(item: Item, price: Money, { columns, headers }: PriceList): Flaw | undefined {
  const numberIn = (cell = "") => Number(parseAmount(cell.replace(/^-|\s?%\s?|off$/gi, ""))?.value);
  const index = columns.open_discount?.find((index) => numberIn(item.cells[index]) > 0);
  if (index === undefined) return undefined;
  const discount = numberIn(item.cells[index]);
  const explains = (before: number) => {
    const saved = before - Number(price.value);
    return saved > 0 && (Math.abs(saved - discount) < 0.01 || Math.abs((100 * saved) / before - discount) < 1);
  };
  if (item.cells.some((cell) => explains(numberIn(cell)))) return undefined;
  const reason = `The price may be before or after this discount. In the plan's \`columns:\`, map \`discount_percent\` or \`discount_amount\` to "${headers[index]}" to take it off, or \`price\` to "${headers[columns.price?.[0] ?? -1]}" to show that as it is.`;
  return flaw(item.number, "price", item.cells[index] ?? "", reason);
}

function differ(a: Money, b: Money): boolean {
  return a.currency !== null && b.currency !== null && a.currency !== b.currency;
}

/** Shops write 0 for "none". */
function positive(money: Money | Flaw | undefined): Money | Flaw | undefined {
  return isFlaw(money) || Number(money?.value) > 0 ? money : undefined;
}

function listedPrice(item: Item, list: PriceList): Money | Flaw | undefined {
  const { columns, headers, read } = list;
  const cell = cellOf(item, columns.price);
  if (item.role === "bundle" && cellOf(item, columns.price_type) === "dynamic") {
    return flaw(item.number, "price", cell, "This bundle's price depends on what the shopper puts in it.");
  }
  if (isAuction(item, list))
    return (
      positive(read(item, "fixed_price")) ??
      flaw(item.number, "price", cell, "This is an auction's first bid, not a price.")
    );
  const net = cellOf(item, columns.net_price);
  if (!net) return positive(read(item, "price", item.role === "rule" ? cell.replace("[FIXED]", "") : cell));
  const untaxed = columns.tax_rule && Number(cellOf(item, columns.tax_rule)) === 0;
  if (untaxed) return positive(read(item, "net_price"));
  const mapping = `columns: { price: "${headers[columns.net_price?.[0] ?? -1]}" }`;
  const reason = `This price is without tax, so it is not what a shopper pays. Export prices with tax, or show it as it is with \`${mapping}\`.`;
  return flaw(item.number, "price", net, reason);
}

/** Wix and Ecwid have a column for it; BigCommerce writes `[ADD]5.00` for the price. */
function withSurcharge(base: Money, item: Item, { columns, read }: PriceList): Money | Flaw | undefined {
  const cell = unguarded(cellOf(item, columns.surcharge)) || cellOf(item, columns.price).replace("[ADD]", "");
  const extra = read(item, "surcharge", cell.replace(/^[-+]|%$/g, ""));
  if (!extra || isFlaw(extra)) return extra ?? base;
  const amount = cell.endsWith("%") ? new Big(base.value).times(extra.value).div(100) : new Big(extra.value);
  return computed(amount.times(cell.startsWith("-") ? -1 : 1).plus(base.value), base);
}

function computed(value: Big, { currency }: Money): Money {
  return { value: priceText(value, decimalsOf(currency)), currency };
}

const REDUCTIONS: MoneyField[] = ["sale_price", "discount_amount", "discount_percent"];

/** Undefined when no sale is running. */
function salePrice(item: Item, regular: Money | undefined, list: PriceList): Money | Flaw | undefined {
  const { columns, clock } = list;
  if (isAuction(item, list)) return undefined;
  if (columns.sale_switch && saysNo(cellOf(item, columns.sale_switch))) return undefined;
  for (const field of REDUCTIONS) {
    const figure = columns[field] && positive(list.read(item, field));
    if (!figure) continue;
    const period = cellOf(item, columns.sale_period);
    const [start, end] = period
      ? splitPeriod(period)
      : [cellOf(item, columns.sale_start), cellOf(item, columns.sale_end)];
    const dates = list.datesOf(start, end);
    const state = saleState(dates, clock.now);
    clock.turn = Math.min(clock.turn, nextTurn(dates, clock.now));
    if (state === "off") return undefined;
    if (state !== "running") {
      const reason = `The sale's dates are ${state}, so the price is not known. Write them as 2027-01-31.`;
      return flaw(item.number, "sale_dates", period || `${start} to ${end}`, reason);
    }
    if (isFlaw(figure) || (field === "sale_price" && item.role !== "bundle")) return figure;
    if (!regular) return undefined;

    const share = new Big(regular.value).times(figure.value).div(100);
    const inPercent = field === "discount_percent" || /^percent/i.test(cellOf(item, columns.discount_mode));
    const value = field === "sale_price" ? share : new Big(regular.value).minus(inPercent ? share : figure.value);
    if (value.gt(0)) return computed(value, regular);
    return flaw(item.number, field, cellOf(item, columns[field]), "This discount leaves nothing to pay. Correct it.");
  }
  return undefined;
}
