import { formatMoney } from "../../plan/texts/money.ts";
import type { ChangeView } from "../views.ts";

/** Such as "price €84.50 → €69.00", to follow the product's id. */
export function describeChange({ field, old, new: now, currencies, held }: ChangeView): string {
  const value = (text: string | null, currency?: string | null) => {
    if (text === null) return "none";
    return currencies ? (currency ? formatMoney(text, currency, "en-US") : text) : JSON.stringify(text);
  };
  const change =
    field === "product"
      ? `${now === null ? "removed" : "added"}${(old ?? now) ? ` (${old ?? now})` : ""}`
      : field === "image" && old === now
        ? "image shows another picture"
        : `${field} ${value(old, currencies?.[0])} → ${value(now, currencies?.[1])}`;
  return held ? `${change}, held` : change;
}
