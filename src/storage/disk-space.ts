import { randomUUID } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { rm, statfs, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf } from "../base/errors.ts";
import { StorageUnavailable } from "./storage.ts";

const MB = 1_000_000;
/** Room for the videos that are downloaded or drawn at once. A disk that fits only a small write is still full. */
const ROOM_BYTES = 200 * MB;
/** Keeps a small volume usable. */
const ROOM_SHARE = 1 / 4;

/** By text, since a fault reaches other processes only as the message of a pause. */
const OUT_OF_SPACE = /\b(ENOSPC|EDQUOT)\b|The disk at .* is full/;

/** Its message names the disk and the folder. */
export class DiskFull extends StorageUnavailable {
  static at(folder: string, cause: string): DiskFull {
    return new DiskFull(`The disk at ${mountPointOf(folder)} is full: ${folder} ${cause}.`);
  }
}

/** Takes an error or its message. */
export function isOutOfSpace(fault: unknown): boolean {
  return OUT_OF_SPACE.test(messageOf(fault));
}

/** The free bytes of the disk that holds `folder` or would, and how many must be free for work to go on. */
export async function roomAt(folder: string): Promise<{ free: number; needed: number }> {
  const { bavail, blocks, bsize } = await statfs(nearestExisting(folder));
  return { free: bavail * bsize, needed: Math.min(ROOM_BYTES, blocks * bsize * ROOM_SHARE) };
}

/** Undefined when the disk of `folder` has room, or does not say. */
export async function fullDiskAt(folder: string): Promise<DiskFull | undefined> {
  const room = await roomAt(folder).catch(() => undefined);
  if (room && room.free < room.needed)
    return DiskFull.at(folder, `needs ${inMb(room.needed)} free, and has ${inMb(room.free)}`);
  if (await refusesNewFile(folder))
    return DiskFull.at(folder, "has reached a quota, or the limit on the number of files");
  return undefined;
}

/** Quotas and a lack of inodes do not show in the free bytes. */
async function refusesNewFile(folder: string): Promise<boolean> {
  const trial = join(folder, `.trial-${randomUUID()}`);
  const isRefused = await writeFile(trial, "trial").then(() => false, isOutOfSpace);
  await rm(trial, { force: true }).catch(() => {});
  return isRefused;
}

function inMb(bytes: number): string {
  return `${Math.floor((bytes / MB) * 10) / 10} MB`;
}

function nearestExisting(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path));
}

function mountPointOf(folder: string): string {
  const path = nearestExisting(folder);
  const parent = dirname(path);
  return parent !== path && statSync(parent).dev === statSync(path).dev ? mountPointOf(parent) : path;
}
