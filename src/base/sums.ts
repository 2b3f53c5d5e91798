import { type FilterImplOptions, type Liquid, toValue } from "liquidjs";

/** What a sum gives in place of Infinity or NaN. It is in no text, and stays in one that is built from it. */
export const NO_NUMBER = "\ufdd2";

const SUMS = [
  "plus",
  "minus",
  "times",
  "divided_by",
  "modulo",
  "round",
  "ceil",
  "floor",
  "abs",
  "at_least",
  "at_most",
  "to_integer",
];

function isNumber(value: unknown): boolean {
  return (
    typeof value === "number" || (typeof value === "string" && value.trim() !== "" && Number.isFinite(Number(value)))
  );
}

/** Liquid counts what is no number as 0. With `strict`, a sum with such a value has no result either. */
export function guardSums(engine: Liquid, { strict = false } = {}): void {
  for (const name of SUMS) {
    const sum = engine.filters[name] as Extract<FilterImplOptions, CallableFunction>;
    engine.registerFilter(name, function (input: unknown, ...others: unknown[]) {
      const values = [input, ...others].map(toValue);
      if (values.includes(NO_NUMBER) || (strict && !values.every(isNumber))) return NO_NUMBER;
      const result: unknown = sum.call(this, input, ...others);
      return Number.isFinite(result) ? result : NO_NUMBER;
    });
  }
}
