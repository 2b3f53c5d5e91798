import type { Import } from "../lifecycle/import.ts";
import type { LiveImports } from "../lifecycle/ownership.ts";
import { catalogNames } from "./budget.ts";
import { readCounters } from "./indexes.ts";
import { keys } from "./keys.ts";
import type { Ledger, Stored } from "./ledger.ts";

/**
 * How many imports back a feed looks for a finished video, and a rebuild makes the jobs of. Older ended imports get
 * their record and spend back, and not their counts: that would replay all history.
 */
export const RECENT_IMPORTS = 3;

export async function readImports(ledger: Ledger, ids: string[]): Promise<Import[]> {
  return [...(await ledger.readMany<Import>(ids)).values()].map(({ record }) => record);
}

/** The import that keeps this one's jobs: itself, unless it is an unchanged repeat. */
export async function keeperOf(ledger: Ledger, record: Import): Promise<Import> {
  return record.sameAs ? ((await readImports(ledger, [record.sameAs]))[0] as Import) : record;
}

/** The live ones among `ids`, or all. */
export async function liveImports(ledger: Ledger, ids?: string[]): Promise<LiveImports> {
  const records = await readImports(ledger, ids ?? (await ledger.redis.smembers(ledger.key(keys.liveImports))));
  return new Map(records.filter((record) => record.standing === "live").map((record) => [record.id, record]));
}

/** Newest first, from below a place in the catalog's sequence. */
export async function* importsOfCatalog(
  ledger: Ledger,
  catalog: string,
  before = Number.MAX_SAFE_INTEGER,
): AsyncGenerator<Stored<Import>> {
  for (let below = before; below > 1; ) {
    const ids = await ledger.redis.zrevrangebyscore(
      ledger.key(keys.importsOfCatalog(catalog)),
      `(${below}`,
      0,
      "LIMIT",
      0,
      10,
    );
    if (ids.length === 0) return;
    for (const stored of (await ledger.readMany<Import>(ids)).values()) {
      below = stored.record.sequence;
      yield stored;
    }
  }
}

export async function latestImport(ledger: Ledger, catalog: string): Promise<Import | undefined> {
  for await (const { record } of importsOfCatalog(ledger, catalog)) return record;
  return undefined;
}

/** The last whole import that was validated before `sequence`, and the partial ones since. Oldest first. */
export async function baselineOf(ledger: Ledger, catalog: string, sequence?: number): Promise<Import[]> {
  const baseline: Import[] = [];
  for await (const { record } of importsOfCatalog(ledger, catalog, sequence)) {
    if (!record.summary || record.sameAs) continue;
    baseline.unshift(record);
    if (!record.partial) break;
  }
  return baseline;
}

export async function countsOf(ledger: Ledger, importId: string): Promise<Record<string, number>> {
  return readCounters(ledger, keys.counts(importId));
}

export async function markChunkChecked(ledger: Ledger, importId: string, chunk: number): Promise<void> {
  await ledger.redis.sadd(ledger.key(keys.checkedChunks(importId)), chunk);
}

export async function uncheckedChunks(ledger: Ledger, record: Import): Promise<number[]> {
  const checked = new Set((await ledger.redis.smembers(ledger.key(keys.checkedChunks(record.id)))).map(Number));
  const first = record.expanded?.chunk ?? 0;
  return Array.from({ length: record.chunks - first }, (_, index) => first + index).filter(
    (chunk) => !checked.has(chunk),
  );
}

/** Has the import's chunks validated again, which costs nothing for those whose snapshots are in storage. */
export async function forgetCheckedChunks(ledger: Ledger, importId: string): Promise<void> {
  await ledger.redis.del(ledger.key(keys.checkedChunks(importId)));
}

/** Every import, catalog by catalog, and each catalog's newest first. */
export async function* allImports(ledger: Ledger): AsyncGenerator<Import> {
  for (const catalog of await catalogNames(ledger))
    for await (const { record } of importsOfCatalog(ledger, catalog)) yield record;
}
