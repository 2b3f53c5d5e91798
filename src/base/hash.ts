import { hash } from "node:crypto";
import { createRequire } from "node:module";
import { cached } from "./memoize.ts";

// The package is CommonJS but its types claim a default export, which NodeNext cannot call.
const canonicalize: (value: unknown) => string = createRequire(import.meta.url)("canonicalize");

export function sha256(data: string | Uint8Array): string {
  return hash("sha256", data, "hex");
}

/** SHA-256 of the value as canonical JSON (RFC 8785), so key order does not matter. */
export function hashJson(value: unknown): string {
  return sha256(canonicalize(value));
}

const LONGEST_CACHED = 64;
const keyOf = (text: string) => sha256(text).slice(0, 20);
/** Every ledger write asks for the keys of its catalog and its product, many times over. */
const cachedKeyOf = cached(keyOf);

/** Stands for a user's text in a Redis key or a storage path. */
export function nameKey(text: string): string {
  return text.length > LONGEST_CACHED ? keyOf(text) : cachedKeyOf(text);
}

/** A set of ids that end in a hash. It keeps 52 bits of each, so that a million fit in memory. */
export class IdSet {
  readonly #briefs = new Set<number>();

  has(id: string): boolean {
    return this.#briefs.has(briefOf(id));
  }

  /** False when it had the id. */
  add(id: string): boolean {
    return this.#briefs.size < this.#briefs.add(briefOf(id)).size;
  }
}

function briefOf(id: string): number {
  return Number.parseInt(id.slice(-13), 16);
}
