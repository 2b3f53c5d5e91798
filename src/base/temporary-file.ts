import { mkdtemp, open, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** For programs and libraries that take only a path. */
export async function withTemporaryFile<T>(bytes: Uint8Array, use: (file: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "reelqueue-"));
  try {
    const file = join(folder, "file");
    await writeFile(file, bytes);
    return await use(file);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** For those that take a descriptor. The file has lost its name before it is filled, so a killed process leaves no copy. */
export async function withNamelessFile<T>(bytes: Uint8Array, use: (descriptor: number) => Promise<T>): Promise<T> {
  const file = await withTemporaryFile(new Uint8Array(), (path) => open(path, "r+"));
  try {
    await file.writeFile(bytes);
    return await use(file.fd);
  } finally {
    await file.close();
  }
}
