import { type Box, intersection, NOWHERE, type Size, scaled, snapped, union, wholeOf } from "../frame.ts";
import type { Part } from "../layout/survey.ts";
import { damageBetween, inkAround, quickInk } from "./damage.ts";

/** Something that is kept from one frame to the next, so that only what changed is drawn again. */
export interface Surface {
  readonly motion: Motion;
  /** Brings it to that frame of its sheet's own clock, and gives the box that changed. */
  advance(frame: number): Promise<Box>;
  /** Takes that box back to a frame that the last `advance` skipped. */
  revisit(frame: number, box: Box): Promise<void>;
  /** Whether that line is opaque from edge to edge. */
  hides?(y: number): boolean;
  /** Lays one of its lines over the row, from the place `x` of that line on. */
  paint(row: Int32Array, x: number, y: number, width: number): void;
}

export interface Canvas extends Size {
  /** Of the sheets' size. */
  scale: number;
}

/** Follows some of a sheet's parts through time, and says in pixels where they change. */
export class Motion {
  /** Between the last two frames that it was moved to. */
  changed = NOWHERE;
  readonly partsAt: (frame: number) => Promise<Part[]>;
  readonly #canvas: Canvas;
  readonly #reach: number;
  #ends: Part[][] = [];

  constructor(partsAt: Motion["partsAt"], canvas: Canvas, reach: number) {
    this.partsAt = partsAt;
    this.#canvas = canvas;
    this.#reach = reach;
  }

  async moveTo(frame: number): Promise<Box> {
    if (!Number.isFinite(this.#reach)) this.changed = wholeOf(this.#canvas);
    else {
      const [before, parts] = [this.#ends.at(-1), await this.partsAt(frame)];
      this.#ends = before ? [before, parts] : [parts];
      this.changed = this.inPixels(before ? damageBetween(before, parts, this.#reach) : inkAround(parts, this.#reach));
    }
    return this.changed;
  }

  /** The box in which the frames that the last move skipped are no mere blend of those before and after them. */
  quickBox(): Box {
    const [before, after] = this.#ends;
    if (!before || !after) return this.changed;
    const box = this.inPixels(quickInk(before, after, this.#reach));
    this.changed = union([this.changed, box]);
    return box;
  }

  /** Even, since the encoder keeps one colour for two by two pixels. */
  inPixels(box: Box): Box {
    return intersection(wholeOf(this.#canvas), snapped(scaled(box, this.#canvas.scale), 2));
  }
}
