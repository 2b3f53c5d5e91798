import { promisify } from "node:util";
import { deflateRawSync, inflateRaw } from "node:zlib";

const inflate = promisify(inflateRaw);

export function pack(value: unknown): Buffer {
  // A copy, since zlib's own result is a slice that keeps a larger buffer alive.
  return Buffer.from(deflateRawSync(JSON.stringify(value), { level: 1 }));
}

/** Values that are kept compressed, and made objects of one at a time. Other work gets a turn between any two. */
export class Packs<Value> {
  readonly #packs: Uint8Array[] = [];

  add(packed: Uint8Array): void {
    this.#packs.push(packed);
  }

  async at(index: number): Promise<Value> {
    return JSON.parse((await inflate(this.#packs[index] as Uint8Array, { chunkSize: 1 << 17 })).toString());
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Value> {
    for (const index of this.#packs.keys()) yield this.at(index);
  }
}
