import { setTimeout as sleep } from "node:timers/promises";

/** Runs `work` one call at a time. Items that arrive meanwhile, or within `gatherMs`, share the next call, and its result. */
export function batched<Item, Result>(
  work: (items: Item[]) => Promise<Result>,
  gatherMs = 0,
): (item: Item) => Promise<Result> {
  let running: Promise<unknown> = Promise.resolve();
  let next: { items: Item[]; result: Promise<Result> } | undefined;
  return (item) => {
    if (!next) {
      const items: Item[] = [];
      const result = Promise.all([running, gatherMs > 0 && sleep(gatherMs)]).then(() => {
        next = undefined;
        return work(items);
      });
      next = { items, result };
      running = result.catch(() => {});
    }
    next.items.push(item);
    return next.result;
  };
}
