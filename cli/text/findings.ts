import { counted } from "../../src/base/counted.ts";
import { formatUsd } from "../../src/base/money.ts";
import { describeBasket } from "../../src/operations/reports/kinds.ts";
import type { CheckReport, FindingView } from "../../src/operations/views.ts";
import { lines, table } from "../output.ts";

const FINDINGS_SHOWN = 50;
const VALUE_SHOWN = 30;

export function findingsTable(findings: FindingView[]): string {
  if (findings.length === 0) return "";
  const cut = (value: string) => (value.length > VALUE_SHOWN ? `${value.slice(0, VALUE_SHOWN - 1)}…` : value);
  const rows = findings.map(({ row, action, field, value, reason }) => [row, action, field, cut(value), reason]);
  return table([["row", "action", "field", "value", "reason"], ...rows], "  ");
}

export function describeCheck({ layout, findings, left_out, planned, by_kind }: CheckReport, products: number): string {
  const stops = findings.filter(({ action }) => action === "stop_import");
  const shown = [...stops, ...findings.filter(({ action }) => action !== "stop_import")].slice(0, FINDINGS_SHOWN);
  const leftOut = [
    left_out.inactive && `${left_out.inactive} draft or archived`,
    left_out.filtered && `${left_out.filtered} by "where"`,
  ].filter(Boolean);
  const cost = planned?.cost === null ? "to be quoted by the provider" : formatUsd(planned?.cost ?? 0);
  return lines(
    layout &&
      table([
        [
          "Format",
          `${layout.format}, ${layout.delimiter ? `${layout.encoding}, separated by ${JSON.stringify(layout.delimiter)}` : layout.container}`,
        ],
        [
          "Columns",
          Object.entries(layout.columns)
            .map(([field, header]) => `${field} ← ${header}`)
            .join(", "),
        ],
        ["Products", `${products} read${leftOut.length > 0 ? `; left out: ${leftOut.join(", ")}` : ""}`],
        ...(planned
          ? [
              [
                "Plan",
                `${counted(planned.videos, "video")}, ${describeBasket(by_kind, { prices: Object.keys(by_kind).length > 1 }) || "0 clips"} to buy, ${cost}`,
              ],
            ]
          : []),
      ]),
    findings.length === 0 ? "No findings." : `\n${counted(findings.length, "finding")}:`,
    findingsTable(shown),
    findings.length > shown.length && `  and ${findings.length - shown.length} more; --json lists all.`,
    stops.length > 0 && "\nThis file cannot be imported as it is.",
  );
}
