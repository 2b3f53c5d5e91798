import { readFileSync } from "node:fs";
import compile from "watr/compile";
import type { Size } from "../frame.ts";

/* Rows of pixels in the memory of rows.wat, where they are blended and converted. Rows are premultiplied. */

interface Kernels {
  memory: { buffer: ArrayBuffer };
  mix(row: number, colors: number, covers: number, or: number, count: number): void;
  sample(row: number, count: number, bitmap: number, stride: number, ...walk: number[]): void;
  blend(ours: number, theirs: number, share: number, count: number): void;
  luma(row: number, out: number, count: number): void;
  chroma(upper: number, lower: number, blue: number, red: number, count: number): void;
}

// Node has WebAssembly, but only the browser's types describe it.
declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object) => { exports: Kernels };
};

const code = compile(readFileSync(new URL("./rows.wat", import.meta.url), "utf8"));
const kernels = new WebAssembly.Instance(new WebAssembly.Module(code)).exports;
const memory = new Int32Array(kernels.memory.buffer);

/** More than the widest frame, so that a kernel may finish its last group. */
const ROW_PIXELS = 2048;
const OPAQUE = 0xff << 24;

const rowAt = (place: number) => memory.subarray(place * ROW_PIXELS, (place + 1) * ROW_PIXELS);
const covers = rowAt(0);
const samples = new Uint8Array(memory.buffer, rowAt(1).byteOffset, 2 * ROW_PIXELS);

/** The two rows that are being composed; a row as it was before a scene; and the footage behind a row. */
export const [UPPER, LOWER, SAVED, BEHIND] = [rowAt(2), rowAt(3), rowAt(4), rowAt(5)];

function mix(row: Int32Array, from: number, colors: number, or: number, count: number): void {
  covers.fill(0, count, count + 4);
  kernels.mix(row.byteOffset + from * 4, colors, covers.byteOffset, or, count);
}

/** Lays pixels that are not premultiplied over the row, from its place `from` on. */
export function layOver(row: Int32Array, from: number, top: Int32Array): void {
  covers.set(top);
  mix(row, from, covers.byteOffset, OPAQUE, top.length);
}

/** Replaces the row by `behind`, as far as `mask` is opaque. */
export function reveal(row: Int32Array, from: number, mask: Int32Array, behind: Int32Array): void {
  covers.set(mask);
  mix(row, from, behind.byteOffset + from * 4, 0, mask.length);
}

/** Takes the row back towards `SAVED`, by that share. */
export function fadeBack(row: Int32Array, count: number, share: number): void {
  covers.fill(Math.round(share * 255) << 24, 0, count);
  mix(row, 0, SAVED.byteOffset, 0, count);
}

/** The result lasts until the next call. */
export function lumaOf(row: Int32Array, count: number): Uint8Array {
  kernels.luma(row.byteOffset, samples.byteOffset, count);
  return samples.subarray(0, count);
}

/** The blue and the red differences of both rows. They last until the next call. */
export function chromaOf(count: number): [Uint8Array, Uint8Array] {
  kernels.chroma(UPPER.byteOffset, LOWER.byteOffset, samples.byteOffset, samples.byteOffset + ROW_PIXELS, count);
  return [samples.subarray(0, count / 2), samples.subarray(ROW_PIXELS, ROW_PIXELS + count / 2)];
}

/** Bytes: the largest frame in YUV with alpha. */
const LARGEST_FRAME = 1920 * 1080 * 2.5;
const FIRST_FRAME = rowAt(8).byteOffset;
const FIRST_BITMAP = FIRST_FRAME + 2 * LARGEST_FRAME;

/** Room for one of two frames. */
export function frameBytes(place: 0 | 1, length: number): Uint8Array {
  return new Uint8Array(memory.buffer, FIRST_FRAME + place * LARGEST_FRAME, length).fill(0);
}

/** Moves the bytes of one frame from `start` up to `end` towards those of the other, by that share. */
export function blend(ours: Uint8Array, theirs: Uint8Array, share: number, start: number, end: number): void {
  kernels.blend(ours.byteOffset + start, theirs.byteOffset + start, Math.round(share * 32768), end - start);
}

/** Premultiplied pixels in the kernels' memory. */
export interface Bitmap extends Size {
  slot: number;
}

/** Pixels. Only the part of a slot that is used takes memory. */
export const LARGEST_BITMAP = 4_000_000;
const SLOTS = [0, 1, 2, 3];
let keptSlots: number[] = [];

const slotAt = (slot: number) => memory.subarray(FIRST_BITMAP / 4 + slot * (LARGEST_BITMAP + ROW_PIXELS));

/** Undefined when there is no room. */
export function keepBitmap(pixels: Int32Array, size: Size): Bitmap | undefined {
  const slot = SLOTS.find((each) => !keptSlots.includes(each));
  if (slot === undefined) return undefined;
  keptSlots.push(slot);
  const [bitmap, piece] = [slotAt(slot).fill(0, 0, pixels.length), ROW_PIXELS / 2];
  for (let at = 0; at < pixels.length; at += piece) layOver(bitmap, at, pixels.subarray(at, at + piece));
  return { ...size, slot };
}

/** Frees the room of every bitmap but these. */
export function releaseBitmaps(kept: Bitmap[]): void {
  keptSlots = kept.map(({ slot }) => slot);
}

/** A line through a bitmap: its start, and its step for each pixel of a row. It must stay within the bitmap. */
type Walk = Record<"u" | "v" | "du" | "dv", number>;

export function laySampled(
  row: Int32Array,
  from: number,
  to: number,
  bitmap: Bitmap,
  { u, v, du, dv }: Walk,
  opacity: number,
): void {
  const fixed = (value: number) => Math.round(value * 65536);
  const [start, source] = [row.byteOffset + from * 4, slotAt(bitmap.slot).byteOffset];
  kernels.sample(
    start,
    to - from,
    source,
    bitmap.width * 4,
    fixed(u),
    fixed(v),
    fixed(du),
    fixed(dv),
    Math.round(opacity * 128),
  );
}
