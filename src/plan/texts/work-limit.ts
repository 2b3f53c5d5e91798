import type { Liquid } from "liquidjs";

/*
 * Bounds what a plan's Liquid may do for one product. Work is counted and not timed, so that a busy machine fails no
 * row. A unit is about 10 ns.
 */

const COST = { call: 100, item: 25, character: 1, ofSource: 2 };
const ALLOWED = { product: 1_000_000, video: 50_000, timesItsTexts: 50 };

export const TOO_COSTLY =
  "its Liquid takes too much work. Use fewer filters and conditions, on shorter texts and lists";

let left: number | undefined;
let isInFilter = false;

function spend(work: number): void {
  left = (left ?? Number.POSITIVE_INFINITY) - work;
  if (left < 0) throw new Error(TOO_COSTLY);
}

function costOf(value: unknown): number {
  if (typeof value === "string") return value.length * COST.character;
  if (Array.isArray(value)) return value.reduce((sum: number, item) => sum + COST.item + costOf(item), 0);
  return typeof value === "object" && value !== null ? costOf(Object.values(value)) : 0;
}

/** Runs `work` on one allowance, unless it is part of other work that has one. Long texts raise it. */
export function withinWorkLimit<Result>(product: object, videos: number, work: () => Result): Result {
  if (left !== undefined) return work();
  left = ALLOWED.product + videos * (ALLOWED.video + ALLOWED.timesItsTexts * costOf(product));
  try {
    return work();
  } finally {
    left = undefined;
  }
}

export function countSource(source: string): void {
  spend(source.length * COST.ofSource);
}

/** Liquid tells its memory limit of each range that it makes. What it tells from within a filter is counted already. */
export function countRanges(limit: { use(count: number): void }): void {
  const use = limit.use.bind(limit);
  limit.use = (count) => {
    if (!isInFilter && count > 0) spend(count * COST.item);
    try {
      use(count);
    } catch {
      // Liquid's own limit stops a filter before its result can be counted, with words that tell a person nothing.
      throw new Error(TOO_COSTLY);
    }
  };
}

/** Has each of the engine's filters and operators count what goes in, and a filter also what comes out. */
export function countCalls({ filters, options: { operators } }: Liquid): void {
  for (const [name, filter] of Object.entries(filters)) {
    const handler = typeof filter === "function" ? filter : filter.handler;
    const counting: typeof handler = function (...given) {
      spend(COST.call + costOf(given));
      isInFilter = true;
      try {
        const result = handler.apply(this, given);
        spend(costOf(result));
        return result;
      } finally {
        isInFilter = false;
      }
    };
    filters[name] = typeof filter === "function" ? counting : { ...filter, handler: counting };
  }
  for (const [name, operator] of Object.entries(operators)) {
    operators[name] = (...given: unknown[]) => {
      // The last is the context.
      spend(COST.call + costOf(given.slice(0, -1)));
      return Reflect.apply(operator, undefined, given);
    };
  }
}
