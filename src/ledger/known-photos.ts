import { nameKey } from "../base/hash.ts";
import type { GoodPhoto } from "../lifecycle/catalogs/known-products.ts";
import { keys } from "./keys.ts";
import { BATCH, type Ledger } from "./ledger.ts";

/** A photo with what its host needs to say "not modified". It is only a cache, so storage has no copy. */
export type KnownPhoto = GoodPhoto & { etag?: string; modified?: string };

export async function recallPhoto(ledger: Ledger, url: string): Promise<KnownPhoto | undefined> {
  const text = await ledger.redis.hget(ledger.key(keys.images), nameKey(url));
  return text ? JSON.parse(text) : undefined;
}

export async function rememberPhoto(ledger: Ledger, url: string, photo: KnownPhoto): Promise<void> {
  await ledger.redis.hset(ledger.key(keys.images), nameKey(url), JSON.stringify(photo));
}

/** For addresses that a catalog no longer has. Another that shares one only fetches it once more. */
export async function forgetPhotos(ledger: Ledger, urls: string[]): Promise<void> {
  for (let start = 0; start < urls.length; start += BATCH)
    await ledger.redis.hdel(ledger.key(keys.images), ...urls.slice(start, start + BATCH).map(nameKey));
}

/** One field for each product and stored photo, so that a host with new bytes every night does not fill Redis. */
function copyField(product: string, stored: string): string {
  return nameKey(`copy ${stored} ${product}`);
}

/** The SHA-256 of the bytes that were last found to be the same picture as `stored`. Losing it costs one comparison. */
export async function recallCopy(ledger: Ledger, product: string, stored: string): Promise<string | undefined> {
  return (await ledger.redis.hget(ledger.key(keys.images), copyField(product, stored))) ?? undefined;
}

export async function rememberCopy(ledger: Ledger, product: string, stored: string, copy: string): Promise<void> {
  await ledger.redis.hset(ledger.key(keys.images), copyField(product, stored), copy);
}
