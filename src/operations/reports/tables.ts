import { spreadsheetCsv } from "../../feeds/spreadsheet.ts";
import { chargeView, type FindingView } from "../views.ts";

type Row = Record<string, string | number | boolean | null | undefined>;

export const CHARGE_COLUMNS = Object.keys(chargeView.shape);
export const TOTAL_COLUMNS = ["charges", "amount", "refunded", "confirmed", "unconfirmed"];

export function viewsCsv(columns: string[], views: Row[]): string {
  const cell = (value: Row[string]) => (typeof value === "boolean" ? String(value) : (value ?? null));
  return spreadsheetCsv(
    columns,
    views.map((view) => columns.map((column) => cell(view[column]))),
  );
}

export function findingsCsv(findings: FindingView[]): string {
  return viewsCsv(["row", "product", "locale", "field", "value", "reason", "action"], findings);
}
