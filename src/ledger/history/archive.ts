import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { parseStored } from "../../evidence/documents.ts";
import type { Storage } from "../../storage/storage.ts";
import { keys } from "../keys.ts";
import type { Ledger } from "../ledger.ts";
import { compareEntryIds, type Entry, entryAsJson, parseEntry, type StreamEntry, timeOf } from "./entries.ts";

const FOLDER = "ledger/segments";
const SEGMENT_ENTRIES = 5000;
const PAGE = 500;

const [compress, decompress] = [promisify(gzip), promisify(gunzip)];

export interface Segment {
  key: string;
  first: string;
  last: string;
}

function segmentAt(key: string): Segment {
  const [first = "", last = ""] = key.slice(FOLDER.length + 1, -".jsonl.gz".length).split("_");
  return { key, first, last };
}

/** Every segment in storage, oldest first: also those of histories that a loss of Redis cut off. */
export async function storedSegments(storage: Storage): Promise<Segment[]> {
  const segments = [];
  for await (const key of storage.list(FOLDER)) segments.push(segmentAt(key));
  return segments.sort((a, b) => compareEntryIds(a.first, b.first));
}

export async function readSegment(storage: Storage, key: string): Promise<Entry[]> {
  const bytes = await storage.read(key);
  if (!bytes) throw new Error(`${key} is missing from storage.`);
  return (await decompress(bytes))
    .toString()
    .split("\n")
    .map((line) => parseStored(line));
}

function pageAfter(ledger: Ledger, entryId: string | undefined): Promise<StreamEntry[]> {
  return ledger.redis.xrange(ledger.key(keys.stream), entryId ? `(${entryId}` : "-", "+", "COUNT", PAGE);
}

/** The whole ledger in order: its own segments, then the stream. */
export async function* allEntries(ledger: Ledger, storage: Storage): AsyncGenerator<Entry> {
  let last: string | undefined;
  // Looks again after each page, since a worker may archive and trim meanwhile.
  for (let read = 0; ; ) {
    const page = await pageAfter(ledger, last);
    const key = await ledger.redis.lindex(ledger.key(keys.segments), read);
    if (!key && page.length === 0) return;
    if (key) read++;
    for (const entry of key ? await readSegment(storage, key) : page.map(parseEntry)) {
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
  const key = `${FOLDER}/${first}_${last}.jsonl.gz`;
  await storage.put(key, await compress(lines.join("\n"), { level: 1 }));
  await ledger.run("archived", key, previous ?? "", last, keepSegments);
  return lines.length === SEGMENT_ENTRIES;
}

/** Points each record at the ends of its archived histories, so that `show` still finds them after a loss of Redis. */
export async function linkEarlierEntries(ledger: Ledger, storage: Storage): Promise<void> {
  const own = new Set(await ledger.redis.lrange(ledger.key(keys.segments), 0, -1));
  const ends = new Map<string, string[]>();
  for (const { key } of await storedSegments(storage)) {
    if (own.has(key)) continue;
    for (const { id, record, previous } of await readSegment(storage, key)) {
      ends.set(record, [...(ends.get(record) ?? []).filter((end) => end !== previous && end !== id), id]);
    }
  }
  const fields = [...ends].map(([record, ids]) => [record, ids.join(" ")]);
  for (let start = 0; start < fields.length; start += PAGE) {
    await ledger.redis.hset(ledger.key(keys.earlierEntries), Object.fromEntries(fields.slice(start, start + PAGE)));
  }
}
