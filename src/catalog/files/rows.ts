/* A million rows would take gigabytes as arrays of strings. As UTF-8 they take what their file does. */

const TEXTS_PER_BLOCK = 256;
const BETWEEN_CELLS = "\0";
/** Stands on both sides of the length of a run of empty cells. */
const GAP = "\x02";
/** Takes the place of either of those in a cell. */
const SUBSTITUTE = "\x01";
const RESERVED = new RegExp(`[${BETWEEN_CELLS}${GAP}]`);
/** A feed's item fills few of the columns that all its items have together. */
const EMPTY_CELLS = new RegExp(`${BETWEEN_CELLS}{16,}`, "g");
const COUNTED_GAP = new RegExp(`${GAP}(\\d+)${GAP}`, "g");

export interface Row {
  /** As a spreadsheet shows it. In XML, 1 is the first item. */
  number: number;
  /** Trimmed. There may be more or fewer than the header has. */
  cells: string[];
}

/** A list of texts that is kept outside the heap. */
export class Texts {
  length = 0;
  readonly #blocks: { bytes: Buffer; ends: Uint32Array }[] = [];
  #latest: string[] = [];

  push(text: string): void {
    this.length++;
    if (this.#latest.push(text) < TEXTS_PER_BLOCK) return;
    const bytes = Buffer.allocUnsafeSlow(this.#latest.reduce((sum, one) => sum + Buffer.byteLength(one), 0));
    let end = 0;
    this.#blocks.push({ bytes, ends: Uint32Array.from(this.#latest, (one) => (end += bytes.write(one, end))) });
    this.#latest = [];
  }

  at(index: number): string | undefined {
    if (!(index < this.length)) return undefined;
    const [block, place] = [this.#blocks[Math.floor(index / TEXTS_PER_BLOCK)], index % TEXTS_PER_BLOCK];
    return block ? block.bytes.toString("utf8", block.ends[place - 1] ?? 0, block.ends[place]) : this.#latest[place];
  }
}

/** A table's rows. Each is made anew when it is asked for, so changing one changes nothing here. */
export class Rows {
  readonly #texts = new Texts();
  readonly #filled: boolean[] = [];

  get length(): number {
    return this.#texts.length;
  }

  /** Passes over a row that holds nothing. */
  add({ number, cells }: Row): void {
    let [isEmpty, isPlain] = [true, true];
    for (let column = 0; column < cells.length; column++) {
      const cell = cells[column];
      if (!cell) continue;
      this.#filled[column] = true;
      isEmpty = false;
      isPlain &&= !RESERVED.test(cell);
    }
    if (isEmpty) return;
    const safe = isPlain ? cells : cells.map((cell) => cell.split(RESERVED).join(SUBSTITUTE));
    // The number is kept as its distance from the index, which is short.
    const text = `${safe.join(BETWEEN_CELLS)}${BETWEEN_CELLS}${number - this.length}`;
    this.#texts.push(cells.length < 16 ? text : text.replace(EMPTY_CELLS, ({ length }) => GAP + length + GAP));
  }

  at(index: number): Row {
    const text = this.#texts.at(index) as string;
    const whole = text.includes(GAP) ? text.replace(COUNTED_GAP, (_, count) => BETWEEN_CELLS.repeat(count)) : text;
    const cells = whole.split(BETWEEN_CELLS);
    return { number: index + Number(cells.pop()), cells };
  }

  /** Whether some row has a value in the column. */
  isFilled(column: number): boolean {
    return this.#filled[column] === true;
  }

  *[Symbol.iterator](): Generator<Row> {
    for (let index = 0; index < this.length; index++) yield this.at(index);
  }
}
