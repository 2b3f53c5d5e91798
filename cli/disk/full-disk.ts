import { setTimeout as sleep } from "node:timers/promises";
import { isRedisOutage } from "../../src/ledger/redis/connection.ts";
import { DiskFull, fullDiskAt, isOutOfSpace } from "../../src/storage/disk-space.ts";
import type { Config } from "../config.ts";
import { BuiltInRedisFailed } from "../redis/process.ts";

const CHECK_EVERY_MS = 500;

/** With Redis and storage elsewhere, only a command that runs workers needs the data folder. */
export function keepsDataOnDisk({ redisUrl, s3 }: Config): boolean {
  return !redisUrl || !s3;
}

export async function fullDataDisk(config: Config): Promise<DiskFull | undefined> {
  return keepsDataOnDisk(config) ? fullDiskAt(config.dataDir) : undefined;
}

/** The built-in Redis exits when it cannot write, so a full disk may look like its outage. */
export function mayComeOfFullDisk({ redisUrl }: Config, error: unknown): boolean {
  return isOutOfSpace(error) || (!redisUrl && (error instanceof BuiltInRedisFailed || isRedisOutage(error)));
}

/** The full disk that caused `error`, if one did. */
export async function fullDiskBehind(config: Config, error: unknown): Promise<DiskFull | undefined> {
  return mayComeOfFullDisk(config, error) ? fullDiskAt(config.dataDir) : undefined;
}

/** Calls `onChange` when the disk of `folder` fills, and with nothing when it has room again, until `signal` aborts. */
export async function watchDisk(folder: string, signal: AbortSignal, onChange: (full?: DiskFull) => void) {
  for (let wasFull = false; !signal.aborted; await untilNextCheck(signal)) {
    const full = await fullDiskAt(folder);
    if (Boolean(full) !== wasFull && !signal.aborted) onChange(full);
    wasFull = Boolean(full);
  }
}

/**
 * Takes an import's problems, and aborts `stop` at a pause for lack of room. That catches a video too large for a disk
 * that does not look full. A pause in `older` began before this command, and may be about to lift.
 */
export function stopAtPauseForRoom(stop: AbortController, older: string[] = []): (problems: string[]) => void {
  let ignored = older;
  return (problems) => {
    ignored = ignored.filter((problem) => problems.includes(problem));
    const pause = problems.find((problem) => isOutOfSpace(problem) && !ignored.includes(problem));
    if (pause) stop.abort(new DiskFull(`There was no room for a file, so ${pause.replace(/\.?$/, ".")}`));
  };
}

export function untilNextCheck(signal: AbortSignal): Promise<void> {
  return sleep(CHECK_EVERY_MS, undefined, { signal }).catch(() => {});
}
