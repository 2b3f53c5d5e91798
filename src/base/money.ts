import Big from "big.js";
import { Conflict } from "./errors.ts";

/** Spend is counted in whole millionths of a US dollar, so sums are exact. */
export type Micros = number;

/** US dollars as text that converts exactly. */
export const USD_TEXT = /^\d{1,9}(\.\d{1,6})?$/;

export function toMicros(usd: string | number): Micros {
  return new Big(usd).times(1_000_000).round().toNumber();
}

export function toUsd(micros: Micros): number {
  return micros / 1_000_000;
}

export function formatUsd(usd: number): string {
  return usd.toLocaleString("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 4 });
}

/** Binds an action to the price that its sender was shown. Both are in US dollars. */
export function refuseIfDearer(cost: number, shown: number): void {
  if (toMicros(cost) > toMicros(shown))
    throw new Conflict(`It would now cost ${formatUsd(cost)}, not ${formatUsd(shown)}. Nothing was done.`);
}
