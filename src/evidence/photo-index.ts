import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { nameKey } from "../base/hash.ts";
import type { Storage } from "../storage/storage.ts";
import { parseDocument, toDocument } from "./documents.ts";
import type { Photo } from "./import-files.ts";

export type GoodPhoto = Exclude<Photo, { problem: string }>;

/** A photo that a product had, as the last import that used it saw it. */
export interface PhotoUse {
  photo: GoodPhoto;
  /** What the file called it. */
  image: string;
  /** Among the product's images; 0 is the main one. */
  position: number;
  sequence: number;
}

/** The photos in a catalog's snapshots. It only saves reading those again, so it may be lost or replaced by an older one. */
export interface PhotoIndex {
  /** The sequence number of the last import that was looked at. */
  through: number;
  /** By sequence number, the imports that may still get snapshots, with the chunks that were read. */
  open: Record<number, number[]>;
  /** By product id, newest first. */
  products: Map<string, PhotoUse[]>;
}

/** The photos that a catalog already has, the one to prefer first. */
export interface EarlierPhotos {
  isEmpty: boolean;
  ofProduct(id: string, position: number): GoodPhoto[];
  /** Those of the products that have this address now, or had it. */
  atAddress(image: string): Promise<GoodPhoto[]>;
}

/** The file is lines of JSON, since a large catalog's photos would not fit in one string. */
const PRODUCTS_PER_LINE = 1000;
const LINE_END = Buffer.from("\n");

const [compress, decompress] = [promisify(gzip), promisify(gunzip)];

function keyOf(catalog: string): string {
  return `catalogs/${nameKey(catalog)}/photos.jsonl.gz`;
}

export async function writePhotoIndex(storage: Storage, catalog: string, { products, ...head }: PhotoIndex) {
  const entries = [...products];
  const lines = [toDocument("photoIndex", head), LINE_END];
  for (let start = 0; start < entries.length; start += PRODUCTS_PER_LINE)
    lines.push(toDocument("photoIndex", { products: entries.slice(start, start + PRODUCTS_PER_LINE) }), LINE_END);
  await storage.put(keyOf(catalog), await compress(Buffer.concat(lines), { level: 1 }));
}

/** An empty index where the file is missing or damaged. */
export async function readPhotoIndex(storage: Storage, catalog: string): Promise<PhotoIndex> {
  const stored = await storage.read(keyOf(catalog));
  const bytes = stored && (await decompress(stored).catch(() => undefined));
  const products: PhotoIndex["products"] = new Map();
  if (!bytes?.length) return { through: 0, open: {}, products };
  const [head, ...lines] = linesOf(bytes);
  for (const line of lines)
    for (const [id, uses] of parseDocument<{ products: [string, PhotoUse[]][] }>("photoIndex", line).products)
      products.set(id, uses);
  const { through, open } = parseDocument<PhotoIndex>("photoIndex", head as Buffer);
  return { through, open, products };
}

function* linesOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0, end = bytes.indexOf(LINE_END); end >= 0; start = end + 1, end = bytes.indexOf(LINE_END, start))
    yield bytes.subarray(start, end);
}
