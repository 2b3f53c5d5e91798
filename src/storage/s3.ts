import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { extname, join } from "node:path";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { Refusal } from "../base/errors.ts";
import { checkedKey, folderPrefix } from "./key.ts";
import { describeS3Error, hasS3Code, S3Client, type S3Connection } from "./s3-client.ts";
import { pauseAfter, retried, StillThrottled, TRIES, unthrottled } from "./s3-retries.ts";
import { MissingObject, type Storage, StorageUnavailable } from "./storage.ts";

const BUCKET_NAME = /^[a-z0-9][\w.-]{1,61}[a-z0-9]$/i;

/**
 * Written at first use, and looked for before a key is called missing. A HEAD's 404 does not say whether the key or
 * the bucket is gone, and SeaweedFS makes a deleted bucket anew at the next write.
 */
const MARKER = ".reelqueue";

/** Objects in a bucket, below `prefix` if there is one. Nothing is sent until the first call. */
export function s3Storage(options: S3Connection & { prefix?: string; tmpDir: string }): Storage {
  const { bucket, endpoint, tmpDir } = options;
  if (!BUCKET_NAME.test(bucket)) throw new Refusal(`S3_BUCKET, ${JSON.stringify(bucket)}, is not a bucket name.`);
  const client = new S3Client(options);
  const prefix = folderPrefix(options.prefix ?? "");
  const nameOf = (key: string) => prefix + checkedKey(key);
  let opened: Promise<void> | undefined;

  async function prepare(): Promise<void> {
    await client.openBucket();
    if (!(await hasMarker())) await client.upload(prefix + MARKER, Buffer.from("reelqueue keeps its records here.\n"));
  }

  async function inBucket<T>(work: () => Promise<T>): Promise<T> {
    try {
      opened ??= retried(prepare).catch((error) => {
        opened = undefined;
        throw error;
      });
      await opened;
      return await work();
    } catch (cause) {
      throw new StorageUnavailable(`Bucket ${bucket} at ${endpoint} failed: ${describeS3Error(cause)}`, { cause });
    }
  }

  async function hasMarker(): Promise<boolean> {
    return (await unlessNotFound(() => client.statObject(bucket, prefix + MARKER))) !== undefined;
  }

  async function assertPresent(): Promise<void> {
    if (!(await hasMarker())) throw new Error("it was deleted or emptied while in use");
  }

  async function unlessMissing<T>(request: () => Promise<T>): Promise<T | undefined> {
    const found = await unlessNotFound(request);
    if (found === undefined) await assertPresent();
    return found;
  }

  async function* listing(folder: string, delimiter: string) {
    const below = prefix + folderPrefix(folder);
    for (let token: string | undefined = ""; token !== undefined; ) {
      const from: string = token;
      const page = await inBucket(() =>
        retried(() => client.listObjectsV2Query(bucket, below, from, delimiter, 1000, "")),
      );
      yield* page.objects;
      token = page.isTruncated ? page.nextContinuationToken : undefined;
    }
    await inBucket(assertPresent);
  }

  function download(name: string): Promise<Buffer | undefined> {
    return unlessMissing(async () => buffer(await client.getObject(bucket, name)));
  }

  async function createExclusively(name: string, bytes: Buffer): Promise<boolean> {
    for (let tries = 1; ; tries++) {
      try {
        // A 429 is waited out. To read the object back instead would hide a server that ignores the condition.
        await unthrottled(() => client.uploadIfNew(name, bytes));
        return true;
      } catch (error) {
        if (tries === 1 && hasS3Code(error, "PreconditionFailed")) return false;
        if (error instanceof StillThrottled) throw error;
        // This request or an earlier one may have been stored with its reply lost. Only the object can tell.
        const stored = await download(name);
        if (stored) return stored.equals(bytes);
        if (tries === TRIES) throw error;
        await pauseAfter(tries);
      }
    }
  }

  async function size(key: string): Promise<number | undefined> {
    const name = nameOf(key);
    return (await inBucket(() => unlessMissing(() => client.statObject(bucket, name))))?.size;
  }

  async function fetchObject<T>(key: string, request: (name: string) => Promise<T>): Promise<T> {
    const name = nameOf(key);
    const result = await inBucket(() => unlessMissing(() => request(name)));
    if (result === undefined) throw new MissingObject(key);
    return result;
  }

  return {
    async create(key, bytes, { beforeCommit } = {}) {
      const name = nameOf(key);
      await inBucket(assertPresent);
      await beforeCommit?.();
      return inBucket(() => createExclusively(name, bytes));
    },

    async put(key, bytes) {
      const name = nameOf(key);
      await inBucket(() => retried(() => client.upload(name, bytes)));
    },

    async putFile(key, file) {
      if ((await size(key)) !== undefined) return;
      // Writers that race past that check all send the same bytes, since the key names their checksum.
      await inBucket(() => retried(() => client.upload(nameOf(key), () => createReadStream(file))));
    },

    async read(key) {
      const name = nameOf(key);
      return inBucket(() => download(name));
    },

    size,

    open(key, range): Promise<Readable> {
      const [offset, length] = range ? [range.start, range.end - range.start + 1] : [0, 0];
      return fetchObject(key, (name) => client.getPartialObject(bucket, name, offset, length));
    },

    async withFile(key, use) {
      const file = join(tmpDir, randomUUID() + extname(key));
      try {
        await fetchObject(key, async (name) => {
          await mkdir(tmpDir, { recursive: true });
          await pipeline(await client.getObject(bucket, name), createWriteStream(file));
          return file;
        });
        return await use(file);
      } finally {
        await rm(file, { force: true });
      }
    },

    async *list(folder) {
      // Some servers list folders too.
      for await (const { name } of listing(folder, ""))
        if (name && !name.endsWith("/") && !name.endsWith(MARKER)) yield name.slice(prefix.length);
    },

    async *folders(folder) {
      for await (const { prefix: below } of listing(folder, "/")) if (below) yield below.slice(prefix.length, -1);
    },

    async remove(key) {
      const name = nameOf(key);
      await inBucket(() => retried(() => client.removeObject(bucket, name)));
    },

    uri: (key) => `s3://${bucket}/${nameOf(key)}`,
  };
}

function unlessNotFound<T>(request: () => Promise<T>): Promise<T | undefined> {
  return retried(request).catch((error) => {
    if (hasS3Code(error, "NoSuchKey", "NotFound")) return undefined;
    throw error;
  });
}
