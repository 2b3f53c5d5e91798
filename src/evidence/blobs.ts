import { MissingObject, type Storage } from "../storage/storage.ts";

/** Where photos, brand files, styles and catalogs are kept: under the SHA-256 of their bytes. */
export function blobKey(sha256: string): string {
  return `blobs/${sha256.slice(0, 2)}/${sha256}`;
}

export async function readBlob(storage: Storage, sha256: string): Promise<Buffer> {
  const bytes = await storage.read(blobKey(sha256));
  if (!bytes) throw new MissingObject(blobKey(sha256));
  return bytes;
}

export async function hasBlob(storage: Storage, sha256: string): Promise<boolean> {
  return (await storage.size(blobKey(sha256))) !== undefined;
}

export async function keepBlob(storage: Storage, sha256: string, bytes: Buffer): Promise<void> {
  if (!(await hasBlob(storage, sha256))) await storage.put(blobKey(sha256), bytes);
}
