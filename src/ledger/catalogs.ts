import { type CatalogRecord, catalogId } from "../lifecycle/catalogs/catalog.ts";
import { type ProductSlots, productSlotsId } from "../lifecycle/catalogs/slots.ts";
import { type Source, sourceId } from "../lifecycle/catalogs/source.ts";
import { catalogNames } from "./budget.ts";
import { LANES } from "./indexes/bookkeeping.ts";
import { pageOf } from "./indexes/reading.ts";
import { keys } from "./keys.ts";
import { BATCH, type Ledger, type Stored } from "./ledger.ts";

export function findCatalog(ledger: Ledger, catalog: string): Promise<Stored<CatalogRecord> | undefined> {
  return ledger.read<CatalogRecord>(catalogId(catalog));
}

/** For a catalog that an import or a job names. */
export async function readCatalogRecord(ledger: Ledger, catalog: string): Promise<Stored<CatalogRecord>> {
  const stored = await findCatalog(ledger, catalog);
  if (!stored) throw new Error(`The catalog ${catalog} is not in the ledger.`);
  return stored;
}

/** By name. */
export async function allCatalogs(ledger: Ledger): Promise<CatalogRecord[]> {
  const ids = (await catalogNames(ledger)).sort().map(catalogId);
  return [...(await ledger.readMany<CatalogRecord>(ids)).values()].map(({ record }) => record);
}

export function findSource(ledger: Ledger, catalog: string): Promise<Stored<Source> | undefined> {
  return ledger.read<Source>(sourceId(catalog));
}

/** By the products' own ids, in the order asked for. */
export async function readSlots(ledger: Ledger, catalog: string, products: string[]) {
  const stored = await ledger.readMany<ProductSlots>(products.map((product) => productSlotsId(catalog, product)));
  return new Map([...stored.values()].map((one) => [one.record.product, one]));
}

export async function* slotBatches(ledger: Ledger, catalog: string): AsyncGenerator<ProductSlots[]> {
  for (let ids: string[] = []; ; ) {
    ids = await pageOf(ledger, keys.productsOf(catalog), ids.at(-1), BATCH);
    if (ids.length === 0) return;
    yield [...(await ledger.readMany<ProductSlots>(ids)).values()].map(({ record }) => record);
  }
}

/** It differs whenever what the catalog shows may, and stays whatever other catalogs do. */
export async function feedVersionOf(ledger: Ledger, catalog: string): Promise<string> {
  const parts = await Promise.all([
    ledger.redis.hget(ledger.key(keys.meta), "epoch"),
    ledger.redis.hget(ledger.key(keys.feedVersions), catalogId(catalog)),
  ]);
  return parts.join(" ");
}

/** Puts members of an index by time behind the others, where they are still in it. */
export async function postpone(ledger: Ledger, index: string, ids: string[]): Promise<void> {
  if (ids.length > 0) await ledger.redis.zadd(ledger.key(index), "XX", ...ids.flatMap((id) => [ledger.now(), id]));
}

/** Until one has, a job that Redis lacks is a new one, and storage need not be asked. */
export async function hasEndedJobs(ledger: Ledger): Promise<boolean> {
  return (await ledger.redis.hget(ledger.key(keys.meta), "hasEnded")) !== null;
}

export async function noteEndedJobs(ledger: Ledger): Promise<void> {
  await ledger.redis.hset(ledger.key(keys.meta), "hasEnded", 1);
}

/** Formats 1 to 3 had a backlog for each import. Only for a rebuild, while nobody else writes. */
export async function joinBacklogs(ledger: Ledger, catalog: string, imports: string[]): Promise<void> {
  const { redis } = ledger;
  for (const lane of LANES) {
    const [joined, turns] = [ledger.key(keys.backlog(lane, catalogId(catalog))), ledger.key(keys.turns(lane))];
    for (const own of imports.map((id) => ledger.key(keys.backlog(lane, id)))) {
      if (!(await redis.exists(own))) continue;
      await redis.multi().zunionstore(joined, 2, joined, own).del(own).zadd(turns, "NX", 0, catalogId(catalog)).exec();
    }
    await redis.zrem(turns, ...imports);
  }
  await redis.del(ledger.key("live-imports"));
}
