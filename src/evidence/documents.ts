import { Refusal } from "../base/errors.ts";
import type { Storage } from "../storage/storage.ts";

/** The format of every record, ledger entry and stored file. Raising it needs a migration here. */
export const FORMAT = 1;

export function parseStored<T>(json: string | Buffer): T {
  const value = JSON.parse(json.toString());
  if (value.v !== FORMAT) {
    throw new Refusal(`This data has format ${value.v}, and this reelqueue reads format ${FORMAT}. Upgrade reelqueue.`);
  }
  return value;
}

export function toStored(value: object): Buffer {
  return Buffer.from(JSON.stringify({ v: FORMAT, ...value }));
}

/** The value that stands under `key`: this one, unless another was there first. */
export async function firstStored<T extends object>(storage: Storage, key: string, value: T): Promise<T> {
  for (;;) {
    const bytes = await storage.read(key);
    if (bytes) return parseStored(bytes);
    await storage.create(key, toStored(value));
  }
}
