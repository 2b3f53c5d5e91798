import { type Box, intersection, isEmpty, NOWHERE, union } from "../frame.ts";
import { drawSheet, type Sheet } from "../layout/sheet.ts";
import type { Canvas, Motion, Surface } from "./motion.ts";
import { layOver, reveal } from "./rows.ts";

/** A sheet's pixels, as Takumi draws them. */
export class Plane implements Surface {
  readonly motion: Motion;
  readonly #sheet: Sheet;
  readonly #canvas: Canvas;
  /** RGBA, not premultiplied. */
  readonly #pixels: Int32Array;
  /** For each line: from where and up to where it is not clear, and whether it is opaque from edge to edge. */
  readonly #lines: ({ from: number; to: number; isOpaque: boolean } | undefined)[] = [];
  /** Where the pixels are of a frame that was revisited. */
  #stale = NOWHERE;

  constructor(sheet: Sheet, motion: Motion, canvas: Canvas) {
    this.motion = motion;
    this.#sheet = sheet;
    this.#canvas = canvas;
    this.#pixels = new Int32Array(canvas.width * canvas.height);
  }

  async advance(frame: number): Promise<Box> {
    const changed = await this.motion.moveTo(frame);
    await this.#draw(frame, union([changed, this.#stale]));
    this.#stale = NOWHERE;
    return changed;
  }

  async revisit(frame: number, box: Box): Promise<void> {
    this.#stale = intersection(box, this.motion.changed);
    await this.#draw(frame, this.#stale);
  }

  paint(row: Int32Array, x: number, y: number, width: number): void {
    const line = this.#lineAt(x, y, width);
    if (line && this.hides(y)) row.set(line.pixels, line.from);
    else if (line) layOver(row, line.from, line.pixels);
  }

  /** Replaces the row by `behind` as far as this plane is opaque. */
  paintAsMask(row: Int32Array, x: number, y: number, width: number, behind: Int32Array): void {
    const line = this.#lineAt(x, y, width);
    if (line) reveal(row, line.from, line.pixels, behind);
  }

  hides(y: number): boolean {
    return this.#lines[y]?.isOpaque === true;
  }

  #lineAt(x: number, y: number, width: number) {
    const line = this.#lines[y];
    const [from, to] = [Math.max(0, (line?.from ?? 0) - x), Math.min(width, (line?.to ?? 0) - x)];
    if (from >= to) return undefined;
    const start = y * this.#canvas.width + x;
    return { from, pixels: this.#pixels.subarray(start + from, start + to) };
  }

  #noteLine(y: number): void {
    const { width } = this.#canvas;
    const pixels = this.#pixels.subarray(y * width, (y + 1) * width);
    let [from, to, opaque] = [0, width, 0];
    while (from < to && (pixels[from] as number) >>> 24 === 0) from++;
    while (from < to && (pixels[to - 1] as number) >>> 24 === 0) to--;
    while (opaque < width && (pixels[opaque] as number) >>> 24 === 255) opaque++;
    this.#lines[y] = { from, to, isOpaque: opaque === width };
  }

  async #draw(frame: number, box: Box): Promise<void> {
    if (isEmpty(box)) return;
    const { x, y, width, height } = box;
    const drawn = await drawSheet(this.#sheet, frame, box, this.#canvas.scale);
    for (let row = 0; row < height; row++) {
      this.#pixels.set(drawn.subarray(row * width, (row + 1) * width), (y + row) * this.#canvas.width + x);
      this.#noteLine(y + row);
    }
  }
}
