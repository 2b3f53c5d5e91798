import { readSegment, type Segment } from "../../evidence/ledger-files.ts";
import type { Storage } from "../../storage/storage.ts";
import { keys } from "../keys.ts";
import type { Ledger, Stored } from "../ledger.ts";
import { linkEarlierEntries, storedSegments } from "./archive.ts";
import { compareEntryIds, type Entry, parseEntry } from "./entries.ts";

/** For each job, the last entry of each of its histories: one, unless it has left Redis before, or Redis was lost. */
export async function lastEntriesOf(ledger: Ledger, storage: Storage, jobs: Stored[]): Promise<string[][]> {
  if (jobs.length === 0) return [];
  await linkEarlierEntries(ledger, storage);
  const earlier = await ledger.redis.hmget(ledger.key(keys.earlierEntries), ...jobs.map(({ record }) => record.id));
  return jobs.map(({ entry }, place) => [entry, ...(earlier[place]?.split(" ") ?? [])]);
}

/** For a job that is about to come back to Redis. */
export async function noteEarlierEntries(ledger: Ledger, record: string, entries: string[]): Promise<void> {
  await ledger.redis.hset(ledger.key(keys.earlierEntries), record, entries.join(" "));
}

/** A record's entries, oldest first, found by following each entry's link to the one before. */
export async function historyOf(ledger: Ledger, storage: Storage, record: string, ends: string[]): Promise<Entry[]> {
  const archived = new Map<string, Entry>();
  let unread: Segment[] | undefined;

  async function find(id: string): Promise<Entry | undefined> {
    const [raw] = await ledger.redis.xrange(ledger.key(keys.stream), id, id);
    if (raw) return parseEntry(raw);
    unread ??= await storedSegments(storage);
    for (const segment of unread) {
      if (archived.has(id) || compareEntryIds(id, segment.first) < 0 || compareEntryIds(id, segment.last) > 0) continue;
      unread = unread.filter((other) => other !== segment);
      for (const entry of await readSegment<Entry>(storage, segment.key))
        if (entry.record === record) archived.set(entry.id, entry);
    }
    return archived.get(id);
  }

  const entries = new Map<string, Entry>();
  for (const end of ends) {
    for (let id: string | undefined = end; id && !entries.has(id); ) {
      const entry: Entry | undefined = await find(id);
      if (entry) entries.set(id, entry);
      id = entry?.previous;
    }
  }
  return [...entries.values()].sort((a, b) => compareEntryIds(a.id, b.id));
}
