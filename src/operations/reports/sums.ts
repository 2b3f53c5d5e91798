import { toMicros, toUsd } from "../../base/money.ts";
import type { ChargeView } from "../views.ts";

/** Sums of charges, in millionths of a dollar so that they are exact. */
export const NO_CHARGES = { charges: 0, amount: 0, refunded: 0, unconfirmed: 0 };

export function addCharge(sums: typeof NO_CHARGES, { amount, refunded, outcome }: ChargeView): typeof NO_CHARGES {
  return {
    charges: sums.charges + 1,
    amount: sums.amount + toMicros(amount),
    refunded: sums.refunded + toMicros(refunded),
    unconfirmed: sums.unconfirmed + (outcome === "unknown" ? toMicros(amount) : 0),
  };
}

export function inUsd({ charges, amount, refunded, unconfirmed }: typeof NO_CHARGES) {
  const confirmed = toUsd(amount - unconfirmed);
  return { charges, amount: toUsd(amount), refunded: toUsd(refunded), confirmed, unconfirmed: toUsd(unconfirmed) };
}
