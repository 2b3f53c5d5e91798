import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";

const AT_ONCE = 6;
/** A host that asks for more is not waited for. */
const LONGEST_WAIT_MS = 5 * 60_000;
/** A host that still refuses after this many waits in a row is given up, until its last wait is over. */
const FRUITLESS_WAITS = 8;
/** Requests go one at a time until a host has refused none for so long. */
const CAUTION_MS = 60_000;

/** Retry-After is seconds or a date. A date is by the host's clock, and is rounded down to a second. */
export function askedWaitMs({ "retry-after": asked = "", date = "" }: Record<string, string | undefined>) {
  if (/^\s*\d+(?:\.\d+)?\s*$/.test(asked)) return Number(asked) * 1000;
  // The oldest form of date names no zone.
  const until = Date.parse(/GMT|UTC|Z$|[+-]\d\d:?\d\d$/.test(asked) ? asked : `${asked} GMT`);
  return /\d:\d\d/.test(asked) && until > 0 ? Math.max(1000, until - (Date.parse(date) || Date.now())) : undefined;
}

/** Takes one host's requests in turn, and holds all of them back while it has asked to be left alone. */
export class HostPace {
  readonly #turns = pLimit(AT_ONCE);
  #closedUntil = 0;
  #fruitlessWaits = 0;

  /** Undefined where the host is given up. */
  inTurn<Result>(request: () => Promise<Result>, signal?: AbortSignal): Promise<Result | undefined> {
    return this.#turns(async () => {
      for (let left = this.#closedUntil - Date.now(); left > 0; left = this.#closedUntil - Date.now()) {
        if (left > LONGEST_WAIT_MS || this.#fruitlessWaits > FRUITLESS_WAITS) return undefined;
        await sleep(left, undefined, { signal });
      }
      if (Date.now() > this.#closedUntil + CAUTION_MS && this.#turns.concurrency < AT_ONCE)
        this.#turns.concurrency = AT_ONCE;
      return request();
    });
  }

  answered(): void {
    this.#fruitlessWaits = 0;
  }

  /** Where it does not say for how long, each wait is twice the last, from `firstWaitMs`. */
  refused(askedMs: number | undefined, firstWaitMs: number): void {
    const isNewWait = Date.now() >= this.#closedUntil;
    if (isNewWait) this.#fruitlessWaits++;
    const guessed = Math.min(CAUTION_MS, firstWaitMs * 2 ** (this.#fruitlessWaits - 1));
    this.#closedUntil = Math.max(this.#closedUntil, Date.now() + (askedMs || guessed));
    this.#turns.concurrency = 1;
  }
}
