import { listSegments, readSegment, type Segment, segmentAt, writeSegment } from "../../evidence/ledger-files.ts";
import { isJobId } from "../../lifecycle/kinds.ts";
import type { Storage } from "../../storage/storage.ts";
import { keys } from "../keys.ts";
import type { Ledger } from "../ledger.ts";
import { compareEntryIds, type Entry, entryAsJson, parseEntry, type StreamEntry, timeOf } from "./entries.ts";

const SEGMENT_ENTRIES = 5000;
const PAGE = 500;

/** Every segment in storage, oldest first: also those of histories that a loss of Redis cut off. */
export async function storedSegments(storage: Storage): Promise<Segment[]> {
  return (await listSegments(storage)).sort((a, b) => compareEntryIds(a.first, b.first));
}

function pageAfter(ledger: Ledger, entryId: string | undefined): Promise<StreamEntry[]> {
  return ledger.redis.xrange(ledger.key(keys.stream), entryId ? `(${entryId}` : "-", "+", "COUNT", PAGE);
}

/** The whole ledger in order, or what follows an entry: its own segments, then the stream. */
export async function* allEntries(ledger: Ledger, storage: Storage, after?: string): AsyncGenerator<Entry> {
  let last = after;
  // Looks again after each page, since a worker may archive and trim meanwhile.
  for (let read = 0; ; ) {
    const page = await pageAfter(ledger, last);
    const key = await ledger.redis.lindex(ledger.key(keys.segments), read);
    if (!key && page.length === 0) return;
    if (key) read++;
    for (const entry of key ? await readSegment<Entry>(storage, key) : page.map(parseEntry)) {
      if (last && compareEntryIds(entry.id, last) <= 0) continue;
      last = entry.id;
      yield entry;
    }
  }
}

/**
 * Copies the next entries to storage, and trims all but the last `keepSegments` archived segments from Redis.
 * Waits for a full segment until its first entry is `afterMs` old. True when there may be more.
 */
export async function archiveSegment(
  ledger: Ledger,
  storage: Storage,
  afterMs: number,
  keepSegments = 4,
): Promise<boolean> {
  const { redis } = ledger;
  const previous = await redis.lindex(ledger.key(keys.segments), -1);
  const archivedTo = previous ? segmentAt(previous).last : undefined;
  let page = await pageAfter(ledger, archivedTo);
  const first = page[0]?.[0];
  if (!first) return false;
  const isYoung = ledger.now() - timeOf(first) < afterMs;
  if (isYoung && (await redis.xlen(ledger.key(keys.stream))) < (keepSegments + 1) * SEGMENT_ENTRIES) return false;

  const lines: string[] = [];
  let last = first;
  for (; ; page = await pageAfter(ledger, last)) {
    lines.push(...page.map(entryAsJson));
    last = page.at(-1)?.[0] ?? last;
    if (page.length < PAGE || lines.length === SEGMENT_ENTRIES) break;
  }
  const key = await writeSegment(storage, first, last, lines);
  await ledger.run("archived", key, previous ?? "", last, keepSegments);
  return lines.length === SEGMENT_ENTRIES;
}

/** How many of the ledger's own segments storage has before the first that it lacks. Undefined when it has them all. */
export async function segmentsBeforeLoss(ledger: Ledger, storage: Storage): Promise<number | undefined> {
  const own = await ledger.redis.lrange(ledger.key(keys.segments), 0, -1);
  const stored = new Set((await listSegments(storage)).map(({ key }) => key));
  const place = own.findIndex((key) => !stored.has(key));
  return place < 0 ? undefined : place;
}

/** Forgets all but the first `count` segments. What the stream still has of the others is archived again. */
export async function keepFirstSegments(ledger: Ledger, count: number): Promise<void> {
  const key = ledger.key(keys.segments);
  await (count > 0 ? ledger.redis.ltrim(key, 0, count - 1) : ledger.redis.del(key));
}

/**
 * Points each job at the ends of its archived histories, so that `show` still finds them after a loss of Redis. That
 * reads all of those, so it is done once in an epoch, when it is first needed, and not by the rebuild.
 */
export async function linkEarlierEntries(ledger: Ledger, storage: Storage): Promise<void> {
  const [epoch, linked] = await ledger.redis.hmget(ledger.key(keys.meta), "epoch", "linked");
  if (!epoch || epoch === linked) return;
  const own = new Set(await ledger.redis.lrange(ledger.key(keys.segments), 0, -1));
  const ends = new Map<string, string[]>();
  for (const { key } of await storedSegments(storage)) {
    if (own.has(key)) continue;
    for (const { id, record, previous } of await readSegment<Entry>(storage, key)) {
      ends.set(record, [...(ends.get(record) ?? []).filter((end) => end !== previous && end !== id), id]);
    }
  }
  const ids = [...ends.keys()].filter(isJobId);
  for (let start = 0; start < ids.length; start += PAGE) {
    const present = [...(await ledger.readMany(ids.slice(start, start + PAGE))).keys()];
    const known = present.length > 0 ? await ledger.redis.hmget(ledger.key(keys.earlierEntries), ...present) : [];
    const fields = present.map((id, place) => [
      id,
      [...new Set([...(known[place]?.split(" ") ?? []), ...(ends.get(id) ?? [])])].join(" "),
    ]);
    if (fields.length > 0) await ledger.redis.hset(ledger.key(keys.earlierEntries), Object.fromEntries(fields));
  }
  await ledger.redis.hset(ledger.key(keys.meta), "linked", epoch);
}
