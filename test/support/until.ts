import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";

/** Waits until `read` gives something that `holds`, and returns it. The limit only ever ends a wait that has hung. */
export async function until<T>(read: () => T | Promise<T>, holds: (value: T) => unknown = Boolean, limitMs = 90_000) {
  const deadline = Date.now() + limitMs;
  const caller = new Error();
  for (;;) {
    let seen: unknown;
    try {
      const value = await read();
      if (holds(value)) return value;
      seen = value;
    } catch (error) {
      seen = error;
    }
    if (Date.now() > deadline) throw Object.assign(caller, { message: `Still ${inspect(seen, { depth: 4 })}` });
    await sleep(25);
  }
}
