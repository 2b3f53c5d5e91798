import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { folderPrefix } from "./key.ts";
import type { Storage } from "./storage.ts";

/** Reads from `real`, and writes only to a local folder. For a dry run. */
export function scratchStorage(real: Storage, folder: string): Storage {
  const written = new Map<string, Promise<{ file: string; size: number }>>();
  async function put(key: string, bytes: Buffer): Promise<void> {
    const file = join(folder, String(written.size));
    if (!written.has(key))
      written.set(
        key,
        writeFile(file, bytes).then(() => ({ file, size: bytes.length })),
      );
    await written.get(key);
  }
  return {
    ...real,
    put,
    create: (key, bytes) => put(key, bytes).then(() => true),
    read: (key) => written.get(key)?.then(({ file }) => readFile(file)) ?? real.read(key),
    async *list(below) {
      yield* real.list(below);
      yield* [...written.keys()].filter((key) => key.startsWith(folderPrefix(below)));
    },
    size: (key) => written.get(key)?.then(({ size }) => size) ?? real.size(key),
  };
}
