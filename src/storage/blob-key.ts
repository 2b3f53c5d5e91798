/** Where photos, brand files and catalogs are kept: under the SHA-256 of their bytes. */
export function blobKey(sha256: string): string {
  return `blobs/${sha256.slice(0, 2)}/${sha256}`;
}
