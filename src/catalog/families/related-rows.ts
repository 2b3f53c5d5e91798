/*
 * Sorts a file's rows into groups that can be read apart from each other, in some 20 bytes a row. Names are compared by
 * their hashes. Two that collide only make a group larger than it had to be.
 */

/** In the order in which a reference finds them. */
const KINDS = { reference: 0, id: 1, sku: 2, key: 3 };
/** An entry is 41 bits of hash, 2 of kind and 21 of row, which is above the limit on rows. */
const [ROW_BITS, KIND_BITS] = [21, 2];

const LOW_HASH_BITS = 9;
const SHORT_NUMBER = /^[1-9]\d{0,8}$/;

/** A short number is its own hash, with 0 for the low bits, so it never collides. */
function hashOf(name: string): [high: number, low: number] {
  if (SHORT_NUMBER.test(name)) return [Number(name), 0];
  let [high, low] = [0x811c9dc5, 0];
  for (let at = 0; at < name.length; at++) {
    high = Math.imul(high ^ name.charCodeAt(at), 0x01000193);
    low = Math.imul(low + name.charCodeAt(at), 0x9e3779b1) >>> 7;
  }
  return [high >>> 0, low >>> (25 - LOW_HASH_BITS) || 1];
}

export class RelatedRows {
  /** Each row points at an earlier one of its group, or at itself. */
  readonly #earlier: Int32Array;
  #entries = new BigUint64Array(64);
  #count = 0;

  constructor(rows: number) {
    this.#earlier = new Int32Array(rows).map((_, index) => index);
  }

  join(one: number, other: number): void {
    const [a, b] = [this.#firstOf(one), this.#firstOf(other)];
    this.#earlier[Math.max(a, b)] = Math.min(a, b);
  }

  /** Rows with one id are related. A reference relates its row to those with that id or SKU, or else with that key. */
  name(row: number, kind: keyof typeof KINDS, name: string): void {
    if (name === "") return;
    const [high, low] = hashOf(name);
    if (this.#count === this.#entries.length) {
      const more = new BigUint64Array(2 * this.#count);
      more.set(this.#entries);
      this.#entries = more;
    }
    const rest = (((low << KIND_BITS) | KINDS[kind]) << ROW_BITS) | row;
    this.#entries[this.#count++] = (BigInt(high) << 32n) | BigInt(rest >>> 0);
  }

  /** Ends the naming. The result gives each group's rows in order, and the groups in the order of their first rows. */
  groups(): Iterable<number[]> {
    this.#joinByName();
    const [earlier, next] = [this.#earlier, new Int32Array(this.#earlier.length)];
    for (let row = next.length - 1; row >= 0; row--) {
      const first = this.#firstOf(row);
      if (first !== row) [next[row], next[first]] = [next[first] as number, row];
    }
    return {
      *[Symbol.iterator]() {
        for (let first = 0; first < next.length; first++) {
          if (earlier[first] !== first) continue;
          const rows = [first];
          for (let row = next[first]; row; row = next[row]) rows.push(row);
          yield rows;
        }
      },
    };
  }

  #joinByName(): void {
    let run = { hash: -1n, first: 0, isReferred: false, isTaken: false };
    for (const entry of this.#entries.subarray(0, this.#count).sort()) {
      const [hash, rest] = [entry >> BigInt(KIND_BITS + ROW_BITS), Number(BigInt.asUintN(32, entry))];
      const [kind, row] = [(rest >>> ROW_BITS) % 2 ** KIND_BITS, rest % 2 ** ROW_BITS];
      if (hash !== run.hash) run = { hash, first: row, isReferred: kind === KINDS.reference, isTaken: false };
      else if (kind === KINDS.id || (run.isReferred && !(kind === KINDS.key && run.isTaken))) this.join(run.first, row);
      // Where SKUs and keys are numbers of one range, joining both would chain the whole file together.
      run.isTaken ||= (kind === KINDS.id || kind === KINDS.sku) && rest >>> (KIND_BITS + ROW_BITS) === 0;
    }
    this.#entries = new BigUint64Array(0);
  }

  #firstOf(row: number): number {
    const earlier = this.#earlier;
    let first = row;
    while (earlier[first] !== first) first = earlier[first] = earlier[earlier[first] as number] as number;
    return first;
  }
}
