import { randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import type { Standing } from "../lifecycle/catalogs/catalog.ts";
import type { Revised } from "../lifecycle/catalogs/import.ts";
import { type Difference, type Knowledge, learn, noKnowledge } from "../lifecycle/catalogs/known-products.ts";
import { MissingObject, type Storage } from "../storage/storage.ts";
import { folderOf } from "./catalog-files.ts";
import { documentJson, parseDocument, readDocument, toDocument } from "./documents.ts";

/*
 * A catalog is the sum of its revisions, and only creating the next one changes it.
 *   revisions/N.json              the Nth revision
 *   differences/NAME.jsonl.gz     the products that a revision changes
 *   knowledge.jsonl.gz            their sum up to some revision; it only saves adding them up, so it may be lost
 */

export interface Revision {
  number: number;
  difference: string;
  /** Its difference is the whole catalog, and needs no revision before it. */
  isWhole?: true;
  standing: Standing;
  /** By id, the imports that it is for: one, unless it is whole. */
  imports: Record<string, Omit<Revised, "revision">>;
}

/** A file is lines of JSON, since a large catalog would not fit in one string. */
const ITEMS_PER_LINE = 1000;
const CHUNK_BYTES = 65_536;
/** The sum is saved once adding up would mean this many revisions, or this share of the products. */
const UNSAVED = { revisions: 20, share: 0.2 };

const revisionKey = (catalog: string, number: number) => `${folderOf(catalog)}/revisions/${number}.json`;
const differenceKey = (catalog: string, name: string) => `${folderOf(catalog)}/differences/${name}.jsonl.gz`;
const knowledgeKey = (catalog: string) => `${folderOf(catalog)}/knowledge.jsonl.gz`;

type Saved = Difference & { revision?: number };

/** Here and in `unpack`, only a line at a time is held as text: the whole can be a hundred megabytes. */
function pack({ products, removed, pastPhotos = [], lastPlaces = [], ...head }: Saved): Promise<Buffer> {
  function* lines() {
    yield `${documentJson("difference", head)}\n`;
    for (const [name, items] of Object.entries({ products, removed, pastPhotos, lastPlaces }))
      for (let start = 0; start < items.length; start += ITEMS_PER_LINE)
        yield `${documentJson("difference", { [name]: items.slice(start, start + ITEMS_PER_LINE) })}\n`;
  }
  return pipeline(lines, createGzip({ level: 1 }), buffer);
}

async function unpack(packed: Buffer): Promise<Saved> {
  const lines: Partial<Saved>[] = [];
  let unended = "";
  // Not `readline`, which in newer Nodes also breaks at U+2028, and JSON leaves that in a text.
  for await (const text of createGunzip({ chunkSize: CHUNK_BYTES }).end(packed).setEncoding("utf8")) {
    const [first, ...more] = text.split("\n");
    const parts: string[] = [unended + first, ...more];
    unended = parts.pop() as string;
    for (const line of parts) lines.push(parseDocument("difference", line));
  }
  return {
    ...(lines[0] as Saved),
    products: lines.flatMap(({ products = [] }) => products),
    removed: lines.flatMap(({ removed = [] }) => removed),
    pastPhotos: lines.flatMap(({ pastPhotos = [] }) => pastPhotos),
    lastPlaces: lines.flatMap(({ lastPlaces = [] }) => lastPlaces),
  };
}

/** False when another revision took its number. */
export async function createRevision(
  storage: Storage,
  catalog: string,
  revision: Omit<Revision, "difference">,
  difference: Difference,
): Promise<boolean> {
  const name = `${revision.number}-${randomBytes(6).toString("hex")}`;
  await storage.put(differenceKey(catalog, name), await pack(difference));
  return storage.create(
    revisionKey(catalog, revision.number),
    toDocument("revision", { ...revision, difference: name }),
  );
}

export function findRevision(storage: Storage, catalog: string, number: number): Promise<Revision | undefined> {
  return readDocument(storage, "revision", revisionKey(catalog, number));
}

export async function readRevision(storage: Storage, catalog: string, number: number): Promise<Revision> {
  const revision = await findRevision(storage, catalog, number);
  if (!revision) throw new MissingObject(revisionKey(catalog, number));
  return revision;
}

/** Newest first. Storage that went back to a backup leaves a gap before a whole revision. */
export async function revisionNumbers(storage: Storage, catalog: string): Promise<number[]> {
  const numbers: number[] = [];
  for await (const key of storage.list(`${folderOf(catalog)}/revisions`))
    numbers.push(Number.parseInt(key.slice(key.lastIndexOf("/") + 1), 10));
  return numbers.sort((a, b) => b - a);
}

export async function readDifference(storage: Storage, catalog: string, revision: Revision): Promise<Difference> {
  const key = differenceKey(catalog, revision.difference);
  const bytes = await storage.read(key);
  if (!bytes) throw new MissingObject(key);
  return unpack(bytes);
}

/** What the catalog knew after a revision. With `saves`, the sum is kept if that is worth its writing. */
export async function readKnowledge(storage: Storage, catalog: string, number: number, { saves = false } = {}) {
  const stored = number > 0 ? await storage.read(knowledgeKey(catalog)) : undefined;
  const saved = stored && (await unpack(stored).catch(() => undefined));
  const savedAt = saved?.revision !== undefined && saved.revision <= number ? saved.revision : 0;
  const revisions: Revision[] = [];
  for (let next = number; next > savedAt && !revisions[0]?.isWhole; next--)
    revisions.unshift(await readRevision(storage, catalog, next));

  const knowledge = noKnowledge();
  if (saved && savedAt > 0 && !revisions[0]?.isWhole) learn(knowledge, saved);
  let added = 0;
  for (const revision of revisions) {
    const difference = await readDifference(storage, catalog, revision);
    if (knowledge.products.size > 0) added += difference.products.length + difference.removed.length;
    learn(knowledge, difference);
  }
  if (saves && (revisions.length >= UNSAVED.revisions || added > knowledge.products.size * UNSAVED.share))
    await storage.put(knowledgeKey(catalog), await pack({ ...asDifference(knowledge), revision: number }));
  return knowledge;
}

export function asDifference({ facts, products, pastPhotos, lastPlaces }: Knowledge): Difference {
  return {
    facts,
    products: [...products.values()],
    removed: [],
    pastPhotos: [...pastPhotos],
    lastPlaces: [...lastPlaces],
  };
}
