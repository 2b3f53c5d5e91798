import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { memoize } from "../base/memoize.ts";
import type { Catalog, Finding, LastRow, Product } from "../catalog/product.ts";
import type { Doubt, Import, ImportSummary, ProductChange } from "../lifecycle/catalogs/import.ts";
import type { CatalogFacts, GoodPhoto, Place } from "../lifecycle/catalogs/known-products.ts";
import type { AssetHashes } from "../plan/brand.ts";
import type { Expansion } from "../plan/expansion/expand.ts";
import type { Figures } from "../plan/figures.ts";
import type { Plan } from "../plan/plan.ts";
import { MissingObject, type Storage } from "../storage/storage.ts";
import { type DocumentType, parseDocument, toDocument } from "./documents.ts";

/** The plan and its assets as they were, and what reading the file found. */
export interface Setup extends AssetHashes {
  plan: Plan;
  planText: string;
  prices: CatalogFacts["prices"];
  /** The base URL of relative image paths. */
  imagesBase?: string;
  /** The one that its sender named. */
  encoding?: string;
  /** SHA-256 of the file of translations. */
  translations?: string;
  /** The time whose prices its products have. */
  readAt?: number;
  layout: Catalog["layout"];
  lastRow?: LastRow;
  /** Earlier imports have it here, and not in their notice. */
  leftOut?: LeftOut;
  findings: Finding[];
}

/** The ids of the products in a file that get no videos, by why. */
export type LeftOut = Record<"inactive" | "filtered" | "skipped", string[]>;

/** `movedTo` stands for the address that the host sent the request on to. */
export type Photo = (GoodPhoto & { movedTo?: string }) | { problem: string };

/** Products to validate. `photos` has those that need no fetching, by what the file calls them. */
export interface Chunk {
  products: Product[];
  photos: Record<string, Photo>;
  /** One for each product: of its row and local photos, as they were read. */
  hashes?: (string | undefined)[];
  /** What a person has accepted of them. */
  trusts?: Doubt[];
}

/** A product snapshot with the jobs that it asks for. Jobs come from here, never from the file again. */
export interface Snapshot extends Expansion {
  product: Product;
  photos: Record<string, Photo>;
  hash?: string;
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
  changes?: ProductChange[];
  /** In formats 2 and 3: the products that its sample took before any other. */
  sample?: string[];
}

interface Files {
  setup: Setup;
  /** The products that get videos, and their rows, in the file's order. */
  rows: { ids: string[]; rows: number[] };
  /**
   * What feeds must know of the file before it is applied: the products that go, and the figures of those that differ.
   * `leftOut` has only those that the catalog may know.
   */
  [notice: `notice/${string}`]: { gone: string[]; said: [product: string, Figures][]; leftOut?: LeftOut };
  /** The products that may have changed. They are deleted once they are snapshots. */
  [chunk: `chunks/${string}`]: Chunk;
  [snapshots: `snapshots/${string}`]: { snapshots: Snapshot[]; trusts?: Doubt[] };
  [report: `reports/${string}`]: Report;
}

const [compress, decompress] = [promisify(gzip), promisify(gunzip)];

const TYPES = {
  setup: "setup",
  rows: "rows",
  notice: "notice",
  chunks: "chunk",
  snapshots: "snapshots",
  reports: "report",
} as const;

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

export async function findImportFile<Name extends keyof Files>(
  storage: Storage,
  id: string,
  name: Name,
): Promise<Files[Name] | undefined> {
  const bytes = await storage.read(keyOf(id, name));
  return bytes && parseDocument<Files[Name]>(typeOf(name), await decompress(bytes));
}

export async function readImportFile<Name extends keyof Files>(storage: Storage, id: string, name: Name) {
  const file = await findImportFile(storage, id, name);
  if (!file) throw new MissingObject(keyOf(id, name));
  return file;
}

export function removeImportFile(storage: Storage, id: string, name: keyof Files): Promise<void> {
  return storage.remove(keyOf(id, name));
}

export function chunkName({ stamp }: Pick<Import, "stamp">, chunk: number) {
  return `chunks/${stamp ? `${stamp}-` : ""}${chunk}` as const;
}

export function noticeName({ stamp = "0" }: Pick<Import, "stamp">) {
  return `notice/${stamp}` as const;
}

export function reportName({ report, chunks }: ImportSummary) {
  return `reports/${report ?? chunks}` as const;
}

/** The files that the import's record says were written, and that storage does not have. */
export async function missingFilesOf(storage: Storage, { id, summary }: Import): Promise<string[]> {
  const snapshots = Array.from({ length: summary?.chunks ?? 0 }, (_, chunk) => `snapshots/${chunk}` as const);
  const written = ["setup" as const, ...snapshots, ...(summary ? [reportName(summary)] : [])];
  const stored = new Set<string>();
  for await (const key of storage.list(`imports/${id}`)) stored.add(key);
  return written.filter((name) => !stored.has(keyOf(id, name)));
}

function fileAt(at: Place) {
  const [id = "", name] = at.split("/");
  return [id, `snapshots/${name}`] as const;
}

export function hasSnapshots(storage: Storage, at: Place): Promise<boolean> {
  return hasImportFile(storage, ...fileAt(at));
}

/** Finds products' snapshots by their places, keeping the last few files at hand. Undefined where storage has lost one. */
export function snapshotFinder(storage: Storage): (at: Place | undefined, id: string) => Promise<Snapshot | undefined> {
  const files = memoize<Map<string, Snapshot>>(6);
  const read = async (at: Place) => {
    const file = await findImportFile(storage, ...fileAt(at));
    return new Map(file?.snapshots.map((snapshot) => [snapshot.product.id, snapshot]));
  };
  return async (at, id) => (at ? (await files(at, () => read(at))).get(id) : undefined);
}

/** The import's snapshots from a chunk on, without those that storage has lost. A product that was amended comes again. */
export async function* snapshotFiles(storage: Storage, id: string, first: number, chunks: number) {
  for (let chunk = first; chunk < chunks; chunk++) {
    const file = await findImportFile(storage, id, `snapshots/${chunk}`);
    if (file) yield { ...file, at: `${id}/${chunk}` };
  }
}
