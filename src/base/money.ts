import Big from "big.js";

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
