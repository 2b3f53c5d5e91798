import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { sha256 } from "../base/hash.ts";
import { oncePerKey } from "../base/memoize.ts";
import { feedVersionOf } from "../ledger/catalogs.ts";
import { feedFrom, type Shown, shownIn } from "../operations/reports/feeds.ts";
import type { FeedName } from "../operations/reports/links.ts";
import type { VideoChoice } from "../operations/reports/results.ts";
import { isChosen } from "../operations/reports/slots.ts";
import type { Context } from "../runtime/context.ts";

/** About 700 bytes each. */
const VIDEOS_KEPT = 400_000;

interface FeedFile {
  csv: Buffer;
  etag: string;
}

interface Reading {
  shown: Shown;
  version: string;
  startedAt: number;
  /** By platform and choice. */
  files: Map<string, FeedFile>;
}

/**
 * Gives catalogs' current feeds. A reading of a catalog's slots serves a request only if it was begun after the request
 * came, or nothing that this catalog shows has changed since. So it is never behind a decision that was answered.
 */
export function feedCache(context: Context): (name: FeedName, choice: VideoChoice) => Promise<FeedFile> {
  const { ledger } = context;
  const sizeCalculation = ({ shown }: Reading) => Math.min(VIDEOS_KEPT, 1 + shown.videos.length);
  const readings = new LRUCache<string, Reading>({ maxSize: VIDEOS_KEPT, sizeCalculation });
  // The links need no token, so many requests must not mean many readings. Only a signed link names a key.
  const turns = oncePerKey(() => pLimit(1));

  async function readingFor({ catalog, locale }: FeedName): Promise<Reading> {
    const [askedAt, key] = [performance.now(), `${locale} ${catalog}`];
    const version = await feedVersionOf(ledger, catalog);
    const current = () => {
      const reading = readings.get(key);
      const isCurrent = reading && (reading.version === version || reading.startedAt > askedAt);
      return isCurrent && ledger.now() < reading.shown.until ? reading : undefined;
    };
    const read = async (): Promise<Reading> => {
      const start = { startedAt: performance.now(), version: await feedVersionOf(ledger, catalog) };
      const reading = {
        ...start,
        shown: { ...(await shownIn(context, catalog, locale)), empty: [] },
        files: new Map(),
      };
      readings.set(key, reading);
      return reading;
    };
    return current() ?? turns(key)(() => current() ?? read());
  }

  return async (name, choice) => {
    const { shown, files } = await readingFor(name);
    // Anyone may make a choice up, and all that match nothing share one file.
    const key = JSON.stringify([name.platform, shown.videos.some((video) => isChosen(video, choice)) && choice]);
    const file = files.get(key) ?? fileOf(feedFrom(shown, name, choice).csv);
    files.set(key, file);
    return file;
  };
}

function fileOf(text: string): FeedFile {
  const csv = Buffer.from(text);
  return { csv, etag: `"${sha256(csv).slice(0, 32)}"` };
}
