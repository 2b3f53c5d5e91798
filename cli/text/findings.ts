import { counted } from "../../src/base/counted.ts";
import { formatUsd } from "../../src/base/money.ts";
import { isStop } from "../../src/catalog/findings.ts";
import { describeBasket } from "../../src/operations/reports/kinds.ts";
import type { BasketView, CheckReport, FindingView } from "../../src/operations/views.ts";
import { lines, shortened, table } from "../output.ts";

const FINDINGS_SHOWN = 50;
const VALUE_SHOWN = 30;

export function findingsTable(findings: FindingView[]): string {
  if (findings.length === 0) return "";
  const rows = findings.map(({ row, action, field, value, reason }) => [
    row,
    action,
    field,
    shortened(value, VALUE_SHOWN),
    reason,
  ]);
  return table([["row", "action", "field", "value", "reason"], ...rows], "  ");
}

function describeFile({ format, encoding, delimiter, container }: NonNullable<CheckReport["layout"]>): string {
  return `${format}, ${delimiter ? `${encoding}, separated by ${JSON.stringify(delimiter)}` : container}`;
}

function describeProducts(products: number, { inactive, filtered }: CheckReport["left_out"]): string {
  const leftOut = [inactive && `${inactive} draft or archived`, filtered && `${filtered} by "where"`].filter(Boolean);
  return `${products} read${leftOut.length > 0 ? `; left out: ${leftOut.join(", ")}` : ""}`;
}

function describePlanned({ videos, cost }: NonNullable<CheckReport["planned"]>, basket: BasketView): string {
  // With one kind, its price is the total.
  const bought = describeBasket(basket, { prices: Object.keys(basket).length > 1 }) || "0 clips";
  const total = cost === null ? "to be quoted by the provider" : formatUsd(cost);
  return `${counted(videos, "video")}, ${bought} to buy, ${total}`;
}

export function describeCheck({ layout, findings, left_out, planned, by_kind }: CheckReport, products: number): string {
  const stops = findings.filter(isStop);
  const shown = [...stops, ...findings.filter((finding) => !isStop(finding))].slice(0, FINDINGS_SHOWN);
  const columns = Object.entries(layout?.columns ?? {}).map(([field, header]) => `${field} ← ${header}`);
  return lines(
    layout &&
      table([
        ["Format", describeFile(layout)],
        ["Columns", columns.join(", ")],
        ["Products", describeProducts(products, left_out)],
        ...(planned ? [["Plan", describePlanned(planned, by_kind)]] : []),
      ]),
    findings.length === 0 ? "No findings." : `\n${counted(findings.length, "finding")}:`,
    findingsTable(shown),
    findings.length > shown.length && `  and ${findings.length - shown.length} more; --json lists all.`,
    stops.length > 0 && "\nThis file cannot be imported as it is.",
  );
}
