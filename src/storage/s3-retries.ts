import { setTimeout as sleep } from "node:timers/promises";
import { S3Error } from "minio";

export const TRIES = 3;
const THROTTLED_TRIES = 8;
/** R2 takes one write a second to a key, and answers 429 to more. */
const THROTTLED_MS = 1000;

/** The server answered 429, and did not carry the request out. */
export class Throttled extends Error {}

/** The request has been waited for long enough, and is not to be tried again. */
export class OutOfTime extends Error {}

export class StillThrottled extends OutOfTime {}

export function pauseAfter(tries: number): Promise<void> {
  return sleep(tries * (50 + Math.random() * 100));
}

/** Repeats a request while it is throttled. The waits are random, so that the writers of one key spread out. */
export async function unthrottled<T>(request: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof Throttled)) throw error;
      if (tries === THROTTLED_TRIES) throw new StillThrottled(`${error.message}, ${tries} times`);
      await sleep(THROTTLED_MS * (1 + Math.random()));
    }
  }
}

/** For requests that are safe to repeat. S3's error replies and timeouts are not retried. */
export async function retried<T>(request: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await unthrottled(request);
    } catch (error) {
      if (tries === TRIES || error instanceof S3Error || error instanceof OutOfTime) throw error;
      await pauseAfter(tries);
    }
  }
}
