import type { Context } from "../runtime/context.ts";

/**
 * A process that dies between storing an intent and sending leaves a request that no lookup can find and no one can
 * rule out. Under this lock a process's sends to one provider cross that gap one at a time, so a kill leaves at most
 * one to a person. Paying once does not depend on it.
 * `release` may be called at any time, and more than once.
 */
export function sendLock(context: Context, provider: string): { take(): Promise<void>; release(): void } {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const take = () =>
    new Promise<void>((taken) => {
      context.sendLocks(provider)(() => {
        taken();
        return released;
      });
    });
  return { take, release };
}
