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

type Sums = Omit<TotalsView, "totals">;

function describeSums({ total, confirmed, unconfirmed }: Sums): string {
  const parts = `: ${formatUsd(confirmed)} confirmed, and ${formatUsd(unconfirmed)} unconfirmed, for unknown submits`;
  return formatUsd(total) + (unconfirmed > 0 ? parts : "");
}

export function describeCharges({ charges, ...sums }: Sums & { charges: ChargeView[] }): string {
  const rows = charges.map((charge) => {
    const { at, kind, provider, model, task_id, catalog, product_id, amount, basis } = charge;
    return [at, kind, provider, model, task_id, catalog, product_id, formatUsd(amount), basis, remarkOn(charge)];
  });
  return lines(
    rows.length > 0 &&
      table([["time", "kind", "provider", "model", "task", "catalog", "product", "amount", "basis"], ...rows]),
    `${counted(charges.length, "charge")}, ${describeSums(sums)}`,
  );
}

export function describeTotals(fields: string[], { totals, ...sums }: TotalsView): string {
  const rows = totals.map((group) => [
    ...fields.map((field) => Reflect.get(group, field)),
    group.charges,
    formatUsd(group.amount),
    formatUsd(group.refunded),
    formatUsd(group.unconfirmed),
  ]);
  return lines(
    rows.length > 0 && table([[...fields, "charges", "amount", "refunded", "unconfirmed"], ...rows]),
    `Total ${describeSums(sums)}`,
  );
}
