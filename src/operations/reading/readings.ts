import { pack } from "../../base/packs.ts";
import type { CatalogBytes } from "../../catalog/files/open.ts";
import type { ReadOptions } from "../../catalog/product.ts";
import { readCatalog } from "../../catalog/read-catalog.ts";
import { readPlatformFeed } from "../../feeds/platform-feed.ts";
/** What can be read from a file. Each gives batches, and then what it found of the whole. */
export const READINGS = { catalog: readCatalog, platformFeed: readPlatformFeed };

export type ReadingName = keyof typeof READINGS;

/** Hands over each batch packed. */
export async function readInPacks(
  name: ReadingName,
  file: CatalogBytes,
  options: ReadOptions,
  take: (packed: Buffer) => unknown,
): Promise<unknown> {
  const batches = READINGS[name](file, options);
  for (;;) {
    const { done, value } = await batches.next();
    if (done) return value;
    await take(pack(value));
  }
}
