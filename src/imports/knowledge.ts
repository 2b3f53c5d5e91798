import { getHeapStatistics } from "node:v8";
import { counted } from "../base/counted.ts";
import { hasSnapshots } from "../evidence/import-files.ts";
import { readKnowledge } from "../evidence/revisions.ts";
import type { CatalogRecord } from "../lifecycle/catalogs/catalog.ts";
import type { Knowledge } from "../lifecycle/catalogs/known-products.ts";
import type { Context } from "../runtime/context.ts";
import { MissingObject } from "../storage/storage.ts";

/** While a revision is made, a worker has each product as it was, as it will be, and as it is stored. */
const HEAP_PER_PRODUCT = 4000;
const HEAP_AT_REST = 150_000_000;

/** What the catalog knows as of the last revision that it has applied. Callers share it, so none may change it. */
export function knowledgeOf({ caches, storage }: Context, { catalog, revision }: CatalogRecord): Promise<Knowledge> {
  return caches.knowledge(catalog, () => readKnowledge(storage, catalog, revision, { saves: true }), revision);
}

/** How many of the files with the catalog's revisions and snapshots storage lacks. */
export async function lostSnapshotsOf({ storage }: Context, { catalog, revision }: CatalogRecord): Promise<number> {
  const knowledge = await readKnowledge(storage, catalog, revision).catch((error) => {
    if (!(error instanceof MissingObject)) throw error;
  });
  if (!knowledge) return 1;
  let lost = 0;
  for (const at of new Set([...knowledge.products.values()].flatMap((known) => known.at ?? [])))
    lost += Number(!(await hasSnapshots(storage, at)));
  return lost;
}

/** Why this process could not take in a file of so many products, if it could not. Trying would end the process. */
export function heapProblem(products: number): string | undefined {
  const [needed, limit] = [HEAP_AT_REST + products * HEAP_PER_PRODUCT, getHeapStatistics().heap_size_limit];
  if (needed <= limit) return undefined;
  const megabytes = Math.ceil(needed / 2 ** 20);
  return `${counted(products, "product")} need about ${megabytes} MB of a worker's heap, and its limit is ${Math.floor(limit / 2 ** 20)} MB. Narrow the plan with "where", split the catalog, or set NODE_OPTIONS=--max-old-space-size=${megabytes}.`;
}
