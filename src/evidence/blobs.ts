import { blobKey } from "../storage/blob-key.ts";
import type { Storage } from "../storage/storage.ts";

export async function readBlob(storage: Storage, sha256: string): Promise<Buffer> {
  const bytes = await storage.read(blobKey(sha256));
  if (!bytes) throw new Error(`${blobKey(sha256)} is missing from storage. Import the catalog again to put it back.`);
  return bytes;
}

export async function hasBlob(storage: Storage, sha256: string): Promise<boolean> {
  return (await storage.size(blobKey(sha256))) !== undefined;
}

export async function keepBlob(storage: Storage, sha256: string, bytes: Buffer): Promise<void> {
  if (!(await hasBlob(storage, sha256))) await storage.put(blobKey(sha256), bytes);
}
