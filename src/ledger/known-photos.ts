import { nameKey } from "../base/hash.ts";
import type { Photo } from "../evidence/import-files.ts";
import { keys } from "./keys.ts";
import type { Ledger } from "./ledger.ts";

/** A photo with what its host needs to say "not modified". It is only a cache, so storage has no copy. */
export type KnownPhoto = Exclude<Photo, { problem: string }> & { etag?: string; modified?: string };

export async function recallPhoto(ledger: Ledger, url: string): Promise<KnownPhoto | undefined> {
  const text = await ledger.redis.hget(ledger.key(keys.images), nameKey(url));
  return text ? JSON.parse(text) : undefined;
}

export async function rememberPhoto(ledger: Ledger, url: string, photo: KnownPhoto): Promise<void> {
  await ledger.redis.hset(ledger.key(keys.images), nameKey(url), JSON.stringify(photo));
}
