import fc from "fast-check";
import { HOUR } from "./world.ts";

export const which = fc.nat(23);
export const often = (times, value, ...others) => fc.constantFrom(...Array(times).fill(value), ...others);
export const move = (weight, kind, fields = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), ...fields }),
});

/** What the provider does to the next submit, and to the next task. */
export const weather = {
  reply: often(
    7,
    undefined,
    "drop_reply",
    "drop_reply",
    "drop_request",
    "error_after",
    "rate_limit",
    "no_credit",
    "bad_request",
  ),
  fate: often(6, undefined, "fail", "fail", "output_gone"),
};

/** How many effects an actor has before others move, or before which. Redis goes back there if `roll` is under the odds. */
export const course = {
  steps: fc.constantFrom(...Array(4).fill("all"), "ledger", "ledger", 0, 1, 2, 3, 4, 5),
  roll: fc.nat(3),
  backup: which,
};

/** Each scenario leans its own way, which reaches the long chains of faults that an even mix almost never does. */
const climate = {
  usualReply: often(2, undefined, "drop_reply"),
  rollbackOdds: fc.constantFrom(0, 1, 1, 4),
  favourite: fc.constantFrom("regenerate", "regenerate", "attach", "cancel"),
};

export const scenarios = fc.record(
  {
    ...climate,
    hasHistory: often(2, true, false),
    policy: often(3, "hold", "resubmit"),
    approval: often(3, "auto", "manual"),
    budget: fc.constantFrom(1.2, 2.4, 1000, 1000),
    moves: fc.array(
      fc.oneof(
        move(12, "work", { job: which, waits: often(4, true, false), ...weather, ...course }),
        move(5, "run", { job: which, steps: fc.constantFrom(2, 12, 12), ...weather }),
        move(7, "decide", {
          job: which,
          choice: which,
          byVideo: often(3, false, true),
          lies: often(2, false, true),
          ...course,
        }),
        move(4, "step", { actor: which, luck: often(6, "fine", "fails", "fails_after_writing"), last: fc.boolean() }),
        move(2, "finish", { actor: which }),
        move(1, "kill", { actor: which }),
        move(1, "passTime", { ms: fc.constantFrom(HOUR / 10, 2 * HOUR) }),
        move(1, "backUp"),
        move(1, "restore", { backup: which }),
        move(1, "rebuild", { wipes: fc.boolean() }),
        move(1, "import", {
          catalog: often(2, "spring", "autumn"),
          products: often(2, 2, 1),
          sample: often(2, undefined, 1),
          budget: fc.constantFrom(0.6, 1.2, 2.4, 1000),
        }),
        move(1, "steer", { act: fc.constantFrom("raise", "release", "cancel") }),
      ),
      { minLength: 15, maxLength: 50, size: "max" },
    ),
  },
  { noNullPrototype: true },
);
