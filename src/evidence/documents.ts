import { Refusal } from "../base/errors.ts";
import type { Storage } from "../storage/storage.ts";
import * as from1 from "./upgrades-from-1.ts";
import * as from3 from "./upgrades-from-3.ts";

/**
 * Every type of stored document, in Redis or in storage, with the upgrades that lead from its version 1 to today's.
 * A document is upgraded each time it is read. Files are never rewritten; a record is when it next changes.
 */
const UPGRADES = {
  job: [from1.job, from3.job],
  import: [from3.importRecord],
  catalog: [],
  slots: [],
  source: [],
  entry: [],
  intent: [from1.intent],
  receipt: [from1.receipt],
  reply: [],
  decision: [from1.decision],
  manifest: [from1.manifest],
  passed: [],
  importNote: [],
  raise: [],
  acceptedCopy: [],
  setup: [],
  style: [],
  chunk: [],
  snapshots: [from3.snapshots],
  report: [],
  rows: [],
  notice: [],
  revision: [],
  difference: [],
  followed: [],
  fetches: [],
  endedJob: [],
  endedImport: [],
  charges: [],
  // Nothing reads it, but the checkpoints of formats 2 and 3 list it, and an unknown type is refused.
  photoIndex: [],
  pause: [],
  store: [],
  checkpoint: [from1.checkpoint],
  linkSecret: [],
  idempotency: [],
  probe: [],
  draft: [],
} satisfies Record<string, ((older: never) => object)[]>;

export type DocumentType = keyof typeof UPGRADES;

export const VERSIONS = Object.fromEntries(
  Object.entries(UPGRADES).map(([type, upgrades]) => [type, upgrades.length + 1]),
) as Record<DocumentType, number>;

/** Refuses what a later reelqueue wrote. A type that is unknown here is such a thing too. */
export function assertReadable(type: string, version: number): void {
  const known = VERSIONS[type as DocumentType] ?? 0;
  if (version <= known) return;
  throw new Refusal(`This data is from a newer reelqueue: its ${type} has version ${version}. Upgrade reelqueue.`);
}

export function upgrade<T>(type: DocumentType, { v, ...content }: { v: number }): T {
  assertReadable(type, v);
  const upgrades: ((older: never) => object)[] = UPGRADES[type];
  return upgrades.slice(v - 1).reduce<object>((older, step) => step(older as never), content) as T;
}

export function parseDocument<T>(type: DocumentType, json: string | Buffer): T {
  return upgrade(type, JSON.parse(json.toString()));
}

export function documentJson(type: DocumentType, content: object): string {
  return JSON.stringify({ v: VERSIONS[type], ...content });
}

export function toDocument(type: DocumentType, content: object): Buffer {
  return Buffer.from(documentJson(type, content));
}

export async function readDocument<T>(storage: Storage, type: DocumentType, key: string): Promise<T | undefined> {
  const bytes = await storage.read(key);
  return bytes && parseDocument<T>(type, bytes);
}

/** The document that stands under `key`: this one, unless another was there first. */
export async function firstDocument<T extends object>(storage: Storage, type: DocumentType, key: string, content: T) {
  for (;;) {
    const stored = await readDocument<T>(storage, type, key);
    if (stored) return stored;
    await storage.create(key, toDocument(type, content));
  }
}
