import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { Unreachable } from "../../src/base/errors.ts";

const WAIT_LIMIT_MS = 60_000;

/** Each mode as flags of flock(1), and as the operation of flock(2). */
const MODES = {
  shared: { flags: "-s", operation: 1 },
  exclusive: { flags: "-x", operation: 2 },
  exclusiveIfFree: { flags: "-xn", operation: 6 },
};

/** Another command held a lock for longer than this one waits. */
export class LockHeld extends Unreachable {}

type Mode = keyof typeof MODES;

/** A shell command that locks its descriptor 3. Node has no flock(2), and macOS has Perl but no flock(1). */
export function lockCommand(mode: Mode): string {
  const { flags, operation } = MODES[mode];
  return process.platform === "linux"
    ? `flock ${flags} 3`
    : `perl -e 'open(F, ">&=3") or exit 2; exit !flock(F, ${operation})'`;
}

/**
 * A kernel lock on a file. It lasts until every process that has the descriptor closes it or dies, so it is never
 * stale, whatever was killed.
 */
export class FileLock {
  readonly descriptor: number;
  readonly #path: string;
  #closed = false;

  constructor(path: string) {
    this.#path = path;
    this.descriptor = openSync(path, "a", 0o600);
  }

  /** False only for `exclusiveIfFree`, when somebody else holds the lock. */
  async take(mode: Mode): Promise<boolean> {
    const locker = spawn("/bin/sh", ["-c", `exec ${lockCommand(mode)}`], {
      stdio: ["ignore", "ignore", "ignore", this.descriptor],
      // Out of Ctrl-C's reach, since a command that is winding down still takes locks.
      detached: true,
      timeout: WAIT_LIMIT_MS,
    });
    const [status] = await once(locker, "exit");
    if (status === 0 || (status === 1 && mode === "exclusiveIfFree")) return status === 0;
    if (status === null) throw new LockHeld(`Cannot lock ${this.#path}: another command holds it.`);
    throw new Unreachable(`Cannot lock ${this.#path}: \`${lockCommand(mode)}\` ended with ${status}.`);
  }

  close(): void {
    if (!this.#closed) closeSync(this.descriptor);
    this.#closed = true;
  }
}

export async function withLockFile<T>(path: string, use: (lock: FileLock) => Promise<T>): Promise<T> {
  const lock = new FileLock(path);
  try {
    return await use(lock);
  } finally {
    lock.close();
  }
}
