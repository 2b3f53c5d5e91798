import type { Readable } from "node:stream";
import { Unreachable } from "../base/errors.ts";

/** Every failure of a `Storage` method but a missing key. */
export class StorageUnavailable extends Unreachable {}

/** Thrown by `open` and `withFile`, and for any other file that ought to be there. */
export class MissingObject extends Unreachable {
  constructor(key: string) {
    super(`${key} is missing from storage. After a restore from a backup, run \`reelqueue audit --repair\`.`);
  }
}

/**
 * Keys are relative, with `/` between parts, and never hold users' text.
 * A reader sees an object whole or not at all, and a write is durable when it resolves.
 */
export interface Storage {
  /**
   * Creates `key` unless it exists, atomically. True when the stored bytes are `bytes` by this call's doing.
   * After an unclear reply it reads the object back and compares, so callers that race put a random nonce in theirs.
   * `beforeCommit` is awaited after all the work that can be done unseen, right before the key appears.
   */
  create(key: string, bytes: Buffer, options?: { beforeCommit?: () => Promise<void> }): Promise<boolean>;
  /** Creates or replaces. `durable: false` skips the sync, for what can be made again; a power cut may then empty it. */
  put(key: string, bytes: Buffer, options?: { durable?: boolean }): Promise<void>;
  /** Stores a local file under a key that names its checksum, in bounded memory. An existing object is left as it is. */
  putFile(key: string, file: string): Promise<void>;
  read(key: string): Promise<Buffer | undefined>;
  size(key: string): Promise<number | undefined>;
  /** `end` is inclusive. */
  open(key: string, range?: { start: number; end: number }): Promise<Readable>;
  /** Lends the object as a local file, to be read only, until `use` settles. */
  withFile<T>(key: string, use: (file: string) => Promise<T>): Promise<T>;
  /** Every key below `folder`, at any depth. The keys of one subfolder come together. */
  list(folder: string): AsyncIterable<string>;
  /** The folders right below `folder`, each as a key. */
  folders(folder: string): AsyncIterable<string>;
  /** With `andFolder`, a folder that this leaves empty is no longer listed either, at once or soon. */
  remove(key: string, options?: { andFolder?: boolean }): Promise<void>;
  /** `file:///…` or `s3://…`. */
  uri(key: string): string;
}
