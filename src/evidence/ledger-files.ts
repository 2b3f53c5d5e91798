import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { MissingObject, type Storage } from "../storage/storage.ts";
import { assertReadable, parseDocument, readDocument, toDocument, VERSIONS } from "./documents.ts";

/*
 * Storage's side of the ledger.
 *   checkpoint.json                  how far the ledger had come; Redis has gone back if it is behind this
 *   checkpoints/NAME.json            each checkpoint again; storage has gone back if it lacks the one that Redis names
 *   segments/FIRST_LAST.jsonl.gz     archived entries
 */
const CHECKPOINT = "ledger/checkpoint.json";
const SEGMENTS = "ledger/segments";

const [compress, decompress] = [promisify(gzip), promisify(gunzip)];

export interface Checkpoint {
  epoch: number;
  entry?: string;
  /** The version of each type of document that its writer uses. */
  versions: Record<string, number>;
}

/** Every process reads the checkpoint before it works, so this is where an older reelqueue is turned away. */
export async function readCheckpoint(storage: Storage): Promise<Checkpoint | undefined> {
  const checkpoint = await readDocument<Checkpoint>(storage, "checkpoint", CHECKPOINT);
  for (const [type, version] of Object.entries(checkpoint?.versions ?? {})) assertReadable(type, version);
  return checkpoint;
}

export function hasOlderVersions({ versions }: Checkpoint): boolean {
  return Object.entries(VERSIONS).some(([type, version]) => versions[type] !== version);
}

function copyKey(name: string): string {
  return `ledger/checkpoints/${name}.json`;
}

/** Returns the name of its lasting copy. Two writers can replace checkpoint.json in either order, so that cannot serve. */
export async function writeCheckpoint(storage: Storage, epoch: number, entry: string | undefined): Promise<string> {
  const name = `${epoch}_${entry ?? 0}`;
  const bytes = toDocument("checkpoint", { epoch, entry, versions: VERSIONS } satisfies Checkpoint);
  await Promise.all([storage.put(CHECKPOINT, bytes), storage.put(copyKey(name), bytes)]);
  return name;
}

export async function hasCheckpoint(storage: Storage, name: string): Promise<boolean> {
  return (await storage.size(copyKey(name))) !== undefined;
}

export interface Segment {
  key: string;
  first: string;
  last: string;
}

export function segmentAt(key: string): Segment {
  const [first = "", last = ""] = key.slice(SEGMENTS.length + 1, -".jsonl.gz".length).split("_");
  return { key, first, last };
}

export async function listSegments(storage: Storage): Promise<Segment[]> {
  const segments = [];
  for await (const key of storage.list(SEGMENTS)) segments.push(segmentAt(key));
  return segments;
}

/** Returns its key. `lines` are entries as JSON. */
export async function writeSegment(storage: Storage, first: string, last: string, lines: string[]): Promise<string> {
  const key = `${SEGMENTS}/${first}_${last}.jsonl.gz`;
  await storage.put(key, await compress(lines.join("\n"), { level: 1 }));
  return key;
}

export async function readSegment<Entry>(storage: Storage, key: string): Promise<Entry[]> {
  const bytes = await storage.read(key);
  if (!bytes) throw new MissingObject(key);
  return (await decompress(bytes))
    .toString()
    .split("\n")
    .map((line) => parseDocument("entry", line));
}
