import { readSegment, type Segment } from "../../evidence/ledger-files.ts";
import type { Storage } from "../../storage/storage.ts";
import { keys } from "../keys.ts";
import type { Ledger, LedgerRecord, Stored } from "../ledger.ts";
import { storedSegments } from "./archive.ts";
import { compareEntryIds, type Entry, parseEntry } from "./entries.ts";

/** A record's entries, oldest first, found by following each entry's link to the one before. */
export async function historyOf(ledger: Ledger, storage: Storage, stored: Stored<LedgerRecord>): Promise<Entry[]> {
  const { id: record } = stored.record;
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

  const earlier = await ledger.redis.hget(ledger.key(keys.earlierEntries), record);
  const entries = new Map<string, Entry>();
  for (const end of [stored.entry, ...(earlier?.split(" ") ?? [])]) {
    for (let id: string | undefined = end; id && !entries.has(id); ) {
      const entry: Entry | undefined = await find(id);
      if (entry) entries.set(id, entry);
      id = entry?.previous;
    }
  }
  return [...entries.values()].sort((a, b) => compareEntryIds(a.id, b.id));
}
