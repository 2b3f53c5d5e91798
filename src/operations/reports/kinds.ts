import { counted } from "../../base/counted.ts";
import { formatUsd, toUsd } from "../../base/money.ts";
import type { Basket } from "../../lifecycle/catalogs/import.ts";
import { KINDS, PAID_KINDS } from "../../lifecycle/kinds.ts";
import type { State } from "../../lifecycle/states.ts";
import type { BasketView, ImportView } from "../views.ts";

/* Views that go by the kind of job, and words for them. */

/** The paid jobs in a state, of whatever kind. */
export function paidIn({ paid }: Pick<ImportView, "paid">, state: State): number {
  return Object.values(paid).reduce((sum, counts) => sum + (counts[state] ?? 0), 0);
}

/** An amount that is not a number needs a quote. */
export function basketView(basket: Basket = {}): BasketView {
  return Object.fromEntries(
    PAID_KINDS.flatMap((kind) => {
      const { count = 0, amount = 0 } = basket[kind] ?? {};
      return count > 0 ? [[kind, { count, cost: Number.isNaN(amount) ? null : toUsd(amount) }]] : [];
    }),
  );
}

export function describeBasket(basket: BasketView, { prices = true } = {}): string {
  const parts = PAID_KINDS.flatMap((kind) => {
    const { count = 0, cost } = basket[kind] ?? {};
    return count > 0 ? `${counted(count, KINDS[kind].noun)}${cost && prices ? ` for ${formatUsd(cost)}` : ""}` : [];
  });
  return parts.join(", ");
}
