import { type Box, isEmpty, type Size } from "../frame.ts";
import { blend, chromaOf, frameBytes, LOWER, lumaOf, UPPER } from "./rows.ts";

/** A frame as the encoder takes it: yuv420p in BT.709 with limited range, and a plane of alpha where asked. */
export class YuvFrame {
  readonly data: Uint8Array;
  /** Luma, blue, red and any alpha: where each starts, and by how many bits it is smaller than the frame. */
  readonly #planes: { start: number; shift: 0 | 1 }[];
  readonly #width: number;

  constructor({ width, height }: Size, hasAlpha: boolean, place: 0 | 1) {
    const area = width * height;
    this.#width = width;
    this.#planes = [
      { start: 0, shift: 0 },
      { start: area, shift: 1 },
      { start: area + (area >> 2), shift: 1 },
      ...(hasAlpha ? [{ start: area + (area >> 1), shift: 0 as const }] : []),
    ];
    this.data = frameBytes(place, area * (hasAlpha ? 2.5 : 1.5));
  }

  /** Takes the two rows that have been composed, which start at the even place `x`, `y`. */
  takeRows(x: number, y: number, count: number): void {
    if (this.#planes.length > 3) separateAlpha(this.data, this.#offsetOf(3, x, y), this.#width, count);
    this.data.set(lumaOf(UPPER, count), this.#offsetOf(0, x, y));
    this.data.set(lumaOf(LOWER, count), this.#offsetOf(0, x, y + 1));
    const [blue, red] = chromaOf(count);
    this.data.set(blue, this.#offsetOf(1, x, y));
    this.data.set(red, this.#offsetOf(2, x, y));
  }

  copyFrom(other: YuvFrame, box: Box): void {
    this.#eachRow(box, (start, end) => this.data.set(other.data.subarray(start, end), start));
  }

  /** Moves the box by `share` towards the other frame, apart from `kept`, which lies within it. */
  blendWith(other: YuvFrame, share: number, box: Box, kept: Box): void {
    const [bottom, right] = [box.y + box.height, box.x + box.width];
    const [keptBottom, keptRight] = [kept.y + kept.height, kept.x + kept.width];
    const around = [
      { ...box, height: kept.y - box.y },
      { ...box, y: keptBottom, height: bottom - keptBottom },
      { ...kept, x: box.x, width: kept.x - box.x },
      { ...kept, x: keptRight, width: right - keptRight },
    ];
    for (const part of isEmpty(kept) ? [box] : around)
      this.#eachRow(part, (start, end) => blend(this.data, other.data, share, start, end));
  }

  #offsetOf(plane: number, x: number, y: number): number {
    const { start = 0, shift = 0 } = this.#planes[plane] ?? {};
    return (start + (y >> shift) * (this.#width >> shift) + (x >> shift)) | 0;
  }

  /** Calls `visit` with the start and the end of each of the box's rows, in each plane. */
  #eachRow({ x, y, width, height }: Box, visit: (start: number, end: number) => void): void {
    for (const [plane, { shift }] of this.#planes.entries()) {
      for (let row = y; row < y + height; row += 1 << shift) {
        const start = this.#offsetOf(plane, x, row);
        visit(start, start + (width >> shift));
      }
    }
  }
}

function unpremultiplied(pixel: number): number {
  const alpha = pixel >>> 24;
  if (alpha === 0 || alpha === 255) return pixel;
  const channel = (shift: number) => Math.min(255, (((pixel >> shift) & 255) * 255) / alpha) << shift;
  return channel(0) | channel(8) | channel(16) | (alpha << 24);
}

/** Writes the rows' alpha, and leaves plain colours in them, as ffmpeg's overlay takes them. */
function separateAlpha(data: Uint8Array, start: number, stride: number, count: number): void {
  for (let at = 0; at < count; at += 2) {
    const a = UPPER[at] as number;
    const b = UPPER[at + 1] as number;
    const c = LOWER[at] as number;
    const d = LOWER[at + 1] as number;
    data[start + at] = a >>> 24;
    data[start + at + 1] = b >>> 24;
    data[start + stride + at] = c >>> 24;
    data[start + stride + at + 1] = d >>> 24;
    if ((a | b | c | d) >>> 24 === 0 || (a & b & c & d) >>> 24 === 255) continue;
    // Four pixels share one colour, which a clear one among them must not grey.
    const mostOpaque = Math.max(a >>> 0, b >>> 0, c >>> 0, d >>> 0) | 0;
    UPPER[at] = unpremultiplied(a >>> 24 ? a : mostOpaque);
    UPPER[at + 1] = unpremultiplied(b >>> 24 ? b : mostOpaque);
    LOWER[at] = unpremultiplied(c >>> 24 ? c : mostOpaque);
    LOWER[at + 1] = unpremultiplied(d >>> 24 ? d : mostOpaque);
  }
}
