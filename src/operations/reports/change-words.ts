import { formatMoney } from "../../plan/texts/money.ts";
import type { ChangeView } from "../views.ts";

/** Such as "price €84.50 → €69.00", to follow the product's id. */
export function describeChange(change: ChangeView): string {
  return `${whatChanged(change)}${change.held ? ", held" : ""}`;
}

function whatChanged({ field, old, new: now, currencies }: ChangeView): string {
  if (field === "product") {
    const name = old ?? now;
    return `${now === null ? "removed" : "added"}${name ? ` (${name})` : ""}`;
  }
  if (field === "image" && old === now) return "image shows another picture";
  const value = (text: string | null, currency?: string | null) => {
    if (text === null) return "none";
    if (!currencies) return JSON.stringify(text);
    return currency ? formatMoney(text, currency, "en-US") : text;
  };
  return `${field} ${value(old, currencies?.[0])} → ${value(now, currencies?.[1])}`;
}
