import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import type { Catalog, Finding, Product } from "../catalog/product.ts";
import type { Import, ImportSummary } from "../lifecycle/import.ts";
import type { PricedRoute } from "../lifecycle/job.ts";
import type { AssetHashes, Expansion } from "../plan/expand.ts";
import type { Plan } from "../plan/plan.ts";
import { MissingObject, type Storage } from "../storage/storage.ts";
import { type DocumentType, parseDocument, toDocument } from "./documents.ts";

/** The plan and its assets as they were, and what reading the file found. */
export interface Setup extends AssetHashes {
  plan: Plan;
  planText: string;
  /** By `priceKey`. */
  prices: Record<string, Pick<PricedRoute, "amount" | "basis">>;
  /** The base URL of relative image paths. */
  imagesBase?: string;
  layout: Catalog["layout"];
  /** The products in the file that get no videos. */
  leftOut: { inactive: string[]; filtered: string[]; skipped: string[] };
  findings: Finding[];
}

export type Photo = { sha256: string; width: number; height: number } | { problem: string };

/** Products to validate. `photos` has those that need no fetching, by what the file calls them. */
export interface Chunk {
  products: Product[];
  photos: Record<string, Photo>;
}

/** A product snapshot with the jobs that it asks for. Jobs come from here, never from the file again. */
export interface Snapshot extends Expansion {
  product: Product;
  photos: Record<string, Photo>;
}

/** One for an import, so that its later chunks measure only texts that are longer than any before. */
export interface CaptionChecker {
  /** Leaves out the locales in which a caption would show a box, and notes the emoji that will be dropped. */
  drawable(product: Product, expansion: Expansion): Expansion;
  /** Lays out the videos with the longest texts, and adds a finding to each snapshot whose captions do not fit. */
  measure(snapshots: Snapshot[]): Promise<void>;
}

export interface Report {
  summary: ImportSummary;
  findings: Finding[];
  /** The products that its sample takes before any other. */
  sample?: string[];
}

interface Files {
  setup: Setup;
  [chunk: `chunks/${number}`]: Chunk;
  [snapshots: `snapshots/${number}`]: { snapshots: Snapshot[] };
  /** Numbered by how many chunks it covers. */
  [report: `reports/${number}`]: Report;
}

const [compress, decompress] = [promisify(gzip), promisify(gunzip)];

export type ImportFileName = keyof Files;

const TYPES = { setup: "setup", chunks: "chunk", snapshots: "snapshots", reports: "report" } as const;

function typeOf(name: keyof Files): DocumentType {
  return TYPES[name.split("/")[0] as keyof typeof TYPES];
}

function keyOf(id: string, name: keyof Files): string {
  return `imports/${id}/${name}.json.gz`;
}

/** False when the file exists. The first one stands, so every worker expands the same snapshots. */
export async function createImportFile<Name extends keyof Files>(
  storage: Storage,
  id: string,
  name: Name,
  content: Files[Name],
) {
  return storage.create(keyOf(id, name), await compress(toDocument(typeOf(name), content), { level: 1 }));
}

export async function hasImportFile(storage: Storage, id: string, name: keyof Files): Promise<boolean> {
  return (await storage.size(keyOf(id, name))) !== undefined;
}

export async function readImportFile<Name extends keyof Files>(
  storage: Storage,
  id: string,
  name: Name,
): Promise<Files[Name]> {
  const bytes = await storage.read(keyOf(id, name));
  if (!bytes) throw new MissingObject(keyOf(id, name));
  return parseDocument(typeOf(name), await decompress(bytes));
}

/** The files that the import's record says were written, and that storage does not have. */
export async function missingFilesOf(storage: Storage, { id, chunks, summary }: Import): Promise<ImportFileName[]> {
  const numbers = (count = 0) => Array.from({ length: count }, (_, index) => index);
  const written: ImportFileName[] = [
    "setup",
    ...numbers(chunks).map((chunk) => `chunks/${chunk}` as const),
    ...numbers(summary?.chunks).map((chunk) => `snapshots/${chunk}` as const),
    ...(summary ? [`reports/${summary.chunks}` as const] : []),
  ];
  const stored = new Set<string>();
  for await (const key of storage.list(`imports/${id}`)) stored.add(key);
  return written.filter((name) => !stored.has(keyOf(id, name)));
}

/** The import's snapshots, a chunk at a time. A product that was accepted or retried comes once, as it last stood. */
export async function* snapshotsOf(
  storage: Storage,
  record: Pick<Import, "id" | "chunks" | "filedChunks">,
): AsyncGenerator<Snapshot[]> {
  const read = async (chunk: number) =>
    chunk < record.filedChunks || (await hasImportFile(storage, record.id, `snapshots/${chunk}`))
      ? (await readImportFile(storage, record.id, `snapshots/${chunk}`)).snapshots
      : [];
  const amended = new Map<string, Snapshot>();
  for (let chunk = record.filedChunks; chunk < record.chunks; chunk++) {
    for (const snapshot of await read(chunk)) amended.set(snapshot.product.id, snapshot);
  }
  for (let chunk = 0; chunk < record.filedChunks; chunk++) {
    yield (await read(chunk)).map((snapshot) => amended.get(snapshot.product.id) ?? snapshot);
  }
}

/**
 * An earlier import's snapshots in the order they were made, without the files that storage has lost: such a loss must
 * not stop the next import. A product that was accepted or retried comes again.
 */
export async function* survivingSnapshots(
  storage: Storage,
  { id, chunks }: Pick<Import, "id" | "chunks">,
): AsyncGenerator<Snapshot[]> {
  for (let chunk = 0; chunk < chunks; chunk++)
    if (await hasImportFile(storage, id, `snapshots/${chunk}`))
      yield (await readImportFile(storage, id, `snapshots/${chunk}`)).snapshots;
}
