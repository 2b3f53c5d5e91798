import { counted } from "../../src/base/counted.ts";
import { formatUsd } from "../../src/base/money.ts";
import type { ChargeView, TotalsView } from "../../src/operations/views.ts";
import { lines, table } from "../output.ts";

function remarkOn({ outcome, refunded, possible_duplicate }: ChargeView): string {
  const remarks = [
    outcome !== "accepted" && outcome,
    refunded && `${formatUsd(refunded)} refunded`,
    possible_duplicate && "possible duplicate",
  ];
  return remarks.filter(Boolean).join(", ");
}

export function describeCharges({ total, charges }: { total: number; charges: ChargeView[] }): string {
  const rows = charges.map((charge) => {
    const { at, provider, model, task_id, catalog, product_id, amount, basis } = charge;
    return [at, provider, model, task_id, catalog, product_id, formatUsd(amount), basis, remarkOn(charge)];
  });
  return lines(
    rows.length > 0 && table([["time", "provider", "model", "task", "catalog", "product", "amount", "basis"], ...rows]),
    `${counted(charges.length, "charge")}, ${formatUsd(total)}`,
  );
}

export function describeTotals(fields: string[], { total, totals }: TotalsView): string {
  const rows = totals.map((group) => [
    ...fields.map((field) => Reflect.get(group, field)),
    group.charges,
    formatUsd(group.amount),
    formatUsd(group.refunded),
  ]);
  return lines(
    rows.length > 0 && table([[...fields, "charges", "amount", "refunded"], ...rows]),
    `Total ${formatUsd(total)}`,
  );
}
