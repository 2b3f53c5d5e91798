import * as fs from "node:fs";
import { copyFile, open, readdir, readFile, rmdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { messageOf } from "../base/errors.ts";
import { DiskRoot, hasCode, sync, syncNow } from "./disk-root.ts";
import { checkedKey, folderPrefix } from "./key.ts";
import { MissingObject, type Storage, StorageUnavailable } from "./storage.ts";

// Calls that only touch the page cache are made synchronously. They take microseconds, where a trip through the
// thread pool would queue behind other writers' fsyncs.
const SMALL_FILE_BYTES = 65_536;

const fsync = promisify(fs.fsync);
const writeFile = promisify(fs.writeFile);

/** Objects as files below `rootPath`. Each is written whole in a staging folder, then linked or renamed into place. */
export function diskStorage(rootPath: string): Storage {
  const root = new DiskRoot(resolve(rootPath));
  const pathOf = (key: string) => join(root.path, checkedKey(key));

  async function onDisk<T>(work: () => Promise<T>): Promise<T> {
    try {
      await root.open();
      return await work();
    } catch (cause) {
      throw new StorageUnavailable(`Storage at ${root.path} failed: ${messageOf(cause)}`, { cause });
    }
  }

  function unlessMissing<T>(work: () => Promise<T>): Promise<T | undefined> {
    return onDisk(() =>
      work().catch((error) => {
        if (!hasCode(error, "ENOENT", "ENOTDIR", "EISDIR")) throw error;
        root.assertPresent();
        return undefined;
      }),
    );
  }

  async function writeStaged(staged: string, bytes: Buffer, durable: boolean): Promise<void> {
    const descriptor = fs.openSync(staged, "wx");
    try {
      if (bytes.length <= SMALL_FILE_BYTES) fs.writeFileSync(descriptor, bytes);
      else await writeFile(descriptor, bytes);
      if (durable) await fsync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /** Runs `move`, making the folder anew if somebody has removed it since it was last seen. */
  async function into<T>(folder: string, move: () => T): Promise<T> {
    try {
      return move();
    } catch (error) {
      if (!hasCode(error, "ENOENT")) throw error;
      root.forgetFolders();
      await root.ensure(folder);
      return move();
    }
  }

  async function publish(
    source: string,
    target: string,
    syncFolder: (path: string) => unknown = sync,
  ): Promise<boolean> {
    const created = await into(dirname(target), () => linkUnlessTaken(source, target));
    // The loser syncs too: it will act on the winner's file, and the winner may have died before its own sync.
    await syncFolder(dirname(target));
    return created;
  }

  async function withStagingFile<T>(use: (staged: string) => Promise<T>): Promise<T> {
    const staged = root.stagingFile();
    try {
      return await use(staged);
    } finally {
      removeQuietly(staged);
    }
  }

  function sizeOf(path: string): number | undefined {
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    if (!stats) root.assertPresent();
    return stats?.isFile() ? stats.size : undefined;
  }

  async function size(key: string): Promise<number | undefined> {
    const path = pathOf(key);
    return unlessMissing(async () => sizeOf(path));
  }

  async function* walk(prefix: string): AsyncIterable<string> {
    const entries = await unlessMissing(() => readdir(join(root.path, prefix), { withFileTypes: true }));
    if (prefix === "") await onDisk(async () => root.assertPresent());
    for (const entry of entries ?? []) {
      if (entry.name.startsWith(".")) continue;
      if (entry.isDirectory()) yield* walk(`${prefix}${entry.name}/`);
      else yield prefix + entry.name;
    }
  }

  return {
    async create(key, bytes, options) {
      const target = pathOf(key);
      return withStagingFile(async (staged) => {
        await onDisk(() => Promise.all([writeStaged(staged, bytes, true), root.ensure(dirname(target))]));
        await options?.beforeCommit?.();
        // Such a caller must act as soon after the key appears as it can, and a busy event loop is slower than a sync.
        return onDisk(() => publish(staged, target, options?.beforeCommit ? syncNow : sync));
      });
    },

    async put(key, bytes, { durable = true } = {}) {
      const target = pathOf(key);
      const folder = dirname(target);
      await withStagingFile((staged) =>
        onDisk(async () => {
          await Promise.all([writeStaged(staged, bytes, durable), root.ensure(folder)]);
          await into(folder, () => fs.renameSync(staged, target));
          if (durable) await sync(folder);
        }),
      );
    },

    async putFile(key, file) {
      const target = pathOf(key);
      await onDisk(async () => {
        await Promise.all([sync(file), root.ensure(dirname(target))]);
        try {
          await publish(file, target);
        } catch (error) {
          // Another file system, or a file that is not ours to link.
          if (!hasCode(error, "EXDEV", "EPERM", "EMLINK")) throw error;
          await withStagingFile(async (staged) => {
            await copyFile(file, staged);
            await sync(staged);
            await publish(staged, target);
          });
        }
      });
    },

    async read(key) {
      const path = pathOf(key);
      return unlessMissing(async () => {
        const bytes = sizeOf(path);
        if (bytes === undefined) return undefined;
        return bytes <= SMALL_FILE_BYTES ? fs.readFileSync(path) : readFile(path);
      });
    },

    size,

    async open(key, range) {
      const path = pathOf(key);
      const file = await unlessMissing(() => open(path));
      if (!file) throw new MissingObject(key);
      return file.createReadStream(range);
    },

    async withFile(key, use) {
      if ((await size(key)) === undefined) throw new MissingObject(key);
      return use(pathOf(key));
    },

    async *list(folder) {
      yield* walk(folderPrefix(folder));
    },

    async *folders(folder) {
      const prefix = folderPrefix(folder);
      for (const entry of (await unlessMissing(() => readdir(join(root.path, prefix), { withFileTypes: true }))) ?? [])
        if (entry.isDirectory() && !entry.name.startsWith(".")) yield prefix + entry.name;
    },

    async remove(key, { andFolder = false } = {}) {
      const path = pathOf(key);
      await unlessMissing(async () => {
        fs.unlinkSync(path);
        await sync(dirname(path));
      });
      // It fails for one that is not empty.
      if (andFolder) await rmdir(dirname(path)).catch(() => {});
    },

    uri: (key) => pathToFileURL(pathOf(key)).href,
  };
}

function removeQuietly(staged: string): void {
  try {
    if (fs.existsSync(staged)) fs.unlinkSync(staged);
  } catch {
    // A later start clears it.
  }
}

function linkUnlessTaken(source: string, target: string): boolean {
  try {
    fs.linkSync(source, target);
    return true;
  } catch (error) {
    if (hasCode(error, "EEXIST")) return false;
    throw error;
  }
}
