import type { Import } from "../lifecycle/catalogs/import.ts";
import { catalogNames } from "./budget.ts";
import { readCounters } from "./indexes/reading.ts";
import { keys } from "./keys.ts";
import type { Ledger, Stored } from "./ledger.ts";

const PAGE = 10;

/** Those that Redis has. */
export async function readImports(ledger: Ledger, ids: string[]): Promise<Import[]> {
  return [...(await ledger.readMany<Import>(ids)).values()].map(({ record }) => record);
}

/** Those that Redis has, newest first, down to a place in the catalog's sequence. */
export async function* importsOfCatalog(ledger: Ledger, catalog: string, from = 0): AsyncGenerator<Stored<Import>> {
  const index = ledger.key(keys.recentImports(catalog));
  for (let below = "+inf"; ; ) {
    const page = await ledger.redis.zrevrangebyscore(index, below, from, "WITHSCORES", "LIMIT", 0, PAGE);
    yield* (await ledger.readMany<Import>(page.filter((_, place) => place % 2 === 0))).values();
    if (page.length < 2 * PAGE) return;
    below = `(${page.at(-1)}`;
  }
}

export async function latestImport(ledger: Ledger, catalog: string): Promise<Import | undefined> {
  return (await readImports(ledger, await ledger.redis.zrevrange(ledger.key(keys.importsOfCatalog(catalog)), 0, 0)))[0];
}

/** Oldest first, which is the order in which they change the catalog. */
export async function openImports(ledger: Ledger, catalog: string): Promise<Import[]> {
  return readImports(ledger, await ledger.redis.zrange(ledger.key(keys.openImports(catalog)), "0", "-1"));
}

export async function hasOpenImports(ledger: Ledger, catalog: string): Promise<boolean> {
  return (await ledger.redis.exists(ledger.key(keys.openImports(catalog)))) > 0;
}

/** Lists an import that is not to be in Redis itself. */
export async function listEndedImport(ledger: Ledger, { id, catalog, at, sequence }: Import): Promise<void> {
  await Promise.all([
    ledger.redis.zadd(ledger.key(keys.imports), at, id),
    ledger.redis.zadd(ledger.key(keys.importsOfCatalog(catalog)), sequence, id),
  ]);
}

/** Of a catalog or an import, by its id. */
export async function countsOf(ledger: Ledger, id: string): Promise<Record<string, number>> {
  return readCounters(ledger, keys.counts(id));
}

export async function markChunkChecked(ledger: Ledger, importId: string, chunk: number): Promise<void> {
  await ledger.redis.sadd(ledger.key(keys.checkedChunks(importId)), chunk);
}

export async function uncheckedChunks(ledger: Ledger, record: Import): Promise<number[]> {
  const checked = new Set((await ledger.redis.smembers(ledger.key(keys.checkedChunks(record.id)))).map(Number));
  const first = record.covers?.chunks ?? 0;
  return Array.from({ length: record.chunks - first }, (_, index) => first + index).filter(
    (chunk) => !checked.has(chunk),
  );
}

/** Has the import's chunks validated again, which costs nothing for those whose snapshots are in storage. */
export async function forgetCheckedChunks(ledger: Ledger, importId: string): Promise<void> {
  await ledger.redis.del(ledger.key(keys.checkedChunks(importId)));
}

/** Every import that Redis has, catalog by catalog, and each catalog's newest first. */
export async function* allImports(ledger: Ledger): AsyncGenerator<Import> {
  for (const catalog of await catalogNames(ledger))
    for await (const { record } of importsOfCatalog(ledger, catalog)) yield record;
}
