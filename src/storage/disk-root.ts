import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { memoize } from "../base/memoize.ts";

const fsync = promisify(fs.fsync);

/** Far longer than any write takes, so that another process's file is never taken for a leftover. */
const LEFTOVER_AGE_MS = 3_600_000;
const REMEMBERED_FOLDERS = 20_000;

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException).code ?? "");
}

/** Makes a file's content, or a folder's entries, survive a power cut. */
export async function sync(path: string): Promise<void> {
  const descriptor = fs.openSync(path, "r");
  try {
    await fsync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

export function syncNow(path: string): void {
  const descriptor = fs.openSync(path, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/**
 * The folders of a disk storage. Its staging folder doubles as a sign of life: it is made once, so a root that is
 * later deleted or unmounted is told from one that merely lacks a key.
 */
export class DiskRoot {
  readonly path: string;
  readonly #staging: string;
  #durableFolders = memoize<void>(REMEMBERED_FOLDERS);
  #opened: Promise<void> | undefined;

  constructor(path: string) {
    this.path = path;
    this.#staging = join(path, ".staging");
  }

  open(): Promise<void> {
    this.#opened ??= this.#prepare().catch((error) => {
      this.#opened = undefined;
      throw error;
    });
    return this.#opened;
  }

  assertPresent(): void {
    if (!fs.existsSync(this.#staging)) throw new Error("the folder was removed or unmounted while in use");
  }

  stagingFile(): string {
    return `${this.#staging}/${Date.now()}-${randomUUID()}`;
  }

  /** Resolves when `folder` exists and would after a power cut. */
  ensure(folder: string): Promise<void> {
    return this.#durableFolders(folder, () => this.#make(folder));
  }

  forgetFolders(): void {
    this.#durableFolders = memoize(REMEMBERED_FOLDERS);
  }

  async #make(folder: string): Promise<void> {
    if (folder === this.path) return;
    await this.ensure(dirname(folder));
    this.assertPresent();
    try {
      fs.mkdirSync(folder);
    } catch (error) {
      if (!hasCode(error, "EEXIST")) throw error;
    }
    // Also when it was there: whoever made it may have died before syncing.
    await sync(dirname(folder));
  }

  async #prepare(): Promise<void> {
    const firstMade = fs.mkdirSync(this.#staging, { recursive: true });
    for (let made = this.#staging; firstMade && made.length >= firstMade.length; made = dirname(made)) {
      await sync(dirname(made));
    }
    for (const name of fs.readdirSync(this.#staging)) {
      const abandoned = Date.now() - Number.parseInt(name, 10) > LEFTOVER_AGE_MS;
      if (abandoned) fs.rmSync(join(this.#staging, name), { force: true });
    }
  }
}
