import { setImmediate as nextTurn } from "node:timers/promises";

const TURN_MS = 20;

/** Does the work for each item, and lets requests and lease renewals run in between. */
export async function inTurns<Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> {
  let until = performance.now() + TURN_MS;
  for (const item of items) {
    work(item);
    if (performance.now() < until) continue;
    await nextTurn();
    until = performance.now() + TURN_MS;
  }
}
