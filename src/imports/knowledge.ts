import { hasSnapshots } from "../evidence/import-files.ts";
import { readKnowledge } from "../evidence/revisions.ts";
import type { CatalogRecord } from "../lifecycle/catalogs/catalog.ts";
import type { Knowledge } from "../lifecycle/catalogs/known-products.ts";
import type { Context } from "../runtime/context.ts";
import { MissingObject } from "../storage/storage.ts";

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
