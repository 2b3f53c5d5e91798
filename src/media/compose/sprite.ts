import { type Box, isEmpty, type Size } from "../frame.ts";
import type { Part } from "../layout/survey.ts";
import type { Canvas, Motion, Surface } from "./motion.ts";
import { type Bitmap, laySampled } from "./rows.ts";

/** How an element's own pixels lie in a bitmap: its size at rest, how much it is enlarged, and the clear margin around it. */
interface Footprint extends Size {
  enlargement: number;
  margin: number;
}

type Matrix = Part["measured"]["transform"];

/** An image that Takumi has drawn once, and that is moved, zoomed and turned here. Takumi takes four times as long. */
export class Sprite implements Surface {
  readonly motion: Motion;
  readonly bitmap: Bitmap;
  readonly #footprint: Footprint;
  readonly #canvas: Canvas;
  /** From a pixel of the canvas to a place in the bitmap. */
  #matrix = [0, 0, 0, 0, 0, 0] as Matrix;
  #opacity = 0;
  /** As it was after the last two advances. */
  #ends: { frame: number; matrix: Matrix; opacity: number }[] = [];

  constructor(bitmap: Bitmap, footprint: Footprint, motion: Motion, canvas: Canvas) {
    this.motion = motion;
    this.bitmap = bitmap;
    this.#footprint = footprint;
    this.#canvas = canvas;
  }

  async advance(frame: number): Promise<Box> {
    const changed = await this.motion.moveTo(frame);
    await this.#follow(frame);
    this.#ends = [...this.#ends.slice(-1), { frame, matrix: this.#matrix, opacity: this.#opacity }];
    return changed;
  }

  async revisit(frame: number): Promise<void> {
    const [first, last] = this.#ends;
    if (!first || !last || !isEmpty(this.motion.quickBox())) return this.#follow(frame);
    const between = (from: number, to: number) =>
      from + ((to - from) * (frame - first.frame)) / (last.frame - first.frame);
    this.#matrix = first.matrix.map((value, at) => between(value, last.matrix[at] as number)) as Matrix;
    this.#opacity = between(first.opacity, last.opacity);
  }

  async #follow(frame: number): Promise<void> {
    const [part] = await this.motion.partsAt(frame);
    const { transform, width = 0, height = 0 } = part?.measured ?? {};
    const [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0] = transform?.map((value) => value * this.#canvas.scale) ?? [];
    const { enlargement, margin } = this.#footprint;
    const determinant = a * d - b * c;
    const [across, down] = [this.#footprint.width / width, this.#footprint.height / height].map(
      (k) => (k * enlargement) / determinant,
    ) as [number, number];
    this.#matrix = [
      d * across,
      -b * down,
      -c * across,
      a * down,
      (c * f - d * e) * across + margin,
      (b * e - a * f) * down + margin,
    ];
    this.#opacity = part && this.#matrix.every(Number.isFinite) ? Math.min(1, part.opacity) : 0;
  }

  paint(row: Int32Array, x: number, y: number, width: number): void {
    if (this.#opacity === 0) return;
    const [du, dv, c, d, e, f] = this.#matrix;
    // Pixels are sampled at their middles.
    const u = du * (x + 0.5) + c * (y + 0.5) + e - 0.5;
    const v = dv * (x + 0.5) + d * (y + 0.5) + f - 0.5;
    const [[uFirst, uLast], [vFirst, vLast]] = [
      stepsWithin(u, du, this.bitmap.width),
      stepsWithin(v, dv, this.bitmap.height),
    ];
    const [from, to] = [Math.ceil(Math.max(0, uFirst, vFirst)), Math.floor(Math.min(width - 1, uLast, vLast)) + 1];
    if (from < to)
      laySampled(row, from, to, this.bitmap, { u: u + du * from, v: v + dv * from, du, dv }, this.#opacity);
  }
}

/** The first and the last number of steps after which a sample and its neighbour both lie in the bitmap. */
function stepsWithin(start: number, step: number, length: number): [number, number] {
  const [least, most] = [0.1, length - 1.1];
  if (Math.abs(step) < 1e-9) return start >= least && start <= most ? [0, Number.POSITIVE_INFINITY] : [1, 0];
  const [one, other] = [(least - start) / step, (most - start) / step];
  return [Math.min(one, other), Math.max(one, other)];
}
