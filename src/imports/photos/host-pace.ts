import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";

const AT_ONCE = 6;
/** A host that asks for more is not waited for. */
const LONGEST_WAIT_MS = 5 * 60_000;
/** A host is given up, until its last wait is over, once it has refused this often in a row and for this many retry delays. */
const FRUITLESS = { waits: 8, retries: 12 };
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
  #refusingSince = 0;
  readonly #retryMs: number;

  constructor(retryMs: number) {
    this.#retryMs = retryMs;
  }

  /** Whether it has served nothing since its last refusal. */
  get isRefusing(): boolean {
    return this.#fruitlessWaits > 0;
  }

  /** Makes no request where the host is given up. */
  inTurn(request: () => Promise<void>, signal?: AbortSignal): Promise<void> {
    return this.#turns(async () => {
      for (let left = this.#closedUntil - Date.now(); left > 0; left = this.#closedUntil - Date.now()) {
        if (left > LONGEST_WAIT_MS || this.#isHopeless()) return;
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

  /** Where it does not say for how long, each wait is twice the last, from the retry delay. */
  refused(askedMs: number | undefined): void {
    if (!this.isRefusing) this.#refusingSince = Date.now();
    const isNewWait = Date.now() >= this.#closedUntil;
    if (isNewWait) this.#fruitlessWaits++;
    const guessed = Math.min(CAUTION_MS, this.#retryMs * 2 ** (this.#fruitlessWaits - 1));
    this.#closedUntil = Math.max(this.#closedUntil, Date.now() + (askedMs || guessed));
    this.#turns.concurrency = 1;
  }

  #isHopeless(): boolean {
    const forMs = this.isRefusing ? Date.now() - this.#refusingSince : 0;
    return (
      forMs > LONGEST_WAIT_MS || (this.#fruitlessWaits > FRUITLESS.waits && forMs > FRUITLESS.retries * this.#retryMs)
    );
  }
}
