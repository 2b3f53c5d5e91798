import { constants } from "node:os";
import { say } from "./output.ts";

/** npm passes on a Ctrl-C that the terminal has already sent. */
const SAME_KEYSTROKE_MS = 1000;
const GRACE_MS = 10_000;

/**
 * Aborts on SIGINT or SIGTERM. The process then has time to finish a submit, and is ended after that, or at a second
 * signal: stopping dead is always safe, and costs only a wait for the leases.
 */
export function stopSignal(submitTimeoutMs: number): AbortController {
  const stop = new AbortController();
  let askedAt: number | undefined;
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    process.on(name, () => {
      const status = 128 + constants.signals[name];
      if (askedAt !== undefined) return performance.now() - askedAt > SAME_KEYSTROKE_MS && process.exit(status);
      askedAt = performance.now();
      if (process.stderr.isTTY) say("\nStopping once the submits under way have their answer.");
      stop.abort(status);
      setTimeout(() => process.exit(status), submitTimeoutMs + GRACE_MS).unref();
    });
  }
  return stop;
}
