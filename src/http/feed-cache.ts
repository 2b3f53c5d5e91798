import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { lastEntryId } from "../ledger/indexes.ts";
import { currentFeed } from "../operations/reports/feeds.ts";
import type { FeedName } from "../operations/reports/links.ts";
import type { VideoChoice } from "../operations/reports/results.ts";
import type { Context } from "../runtime/context.ts";

const KEEP_MS = 60_000;
const FEEDS_KEPT = 16;

interface Built {
  csv: string;
  startedAt: number;
  ledgerEnd: string | undefined;
}

/**
 * Gives catalogs' current feeds as CSV. A built feed serves a request only if it was begun after the request came, or
 * nothing has been written to the ledger since, by any process. So it is never behind a decision that was answered.
 */
export function feedCache(context: Context): (name: FeedName, choice: VideoChoice) => Promise<string> {
  const { ledger } = context;
  const feeds = new LRUCache<string, Built>({ max: FEEDS_KEPT });
  // The links need no token, so many requests must not mean many builds at once.
  const oneAtATime = pLimit(1);

  return async (name, choice) => {
    const askedAt = performance.now();
    const ledgerEnd = await lastEntryId(ledger);
    const key = JSON.stringify([name, choice]);
    const current = () => {
      const built = feeds.get(key);
      if (!built) return undefined;
      const isUnchanged = built.ledgerEnd === ledgerEnd && askedAt - built.startedAt < KEEP_MS;
      return isUnchanged || built.startedAt > askedAt ? built.csv : undefined;
    };
    const build = async () => {
      const start = { startedAt: performance.now(), ledgerEnd: await lastEntryId(ledger) };
      const { csv } = await currentFeed(context, name, choice);
      feeds.set(key, { ...start, csv });
      return csv;
    };
    return current() ?? oneAtATime(() => current() ?? build());
  };
}
