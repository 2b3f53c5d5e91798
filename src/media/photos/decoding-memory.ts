import type { Metadata } from "sharp";

/* Bounds the memory of the photos that one process decodes at a time. A small file can need a gigabyte. */

const BUDGET_BYTES = 512 * 2 ** 20;
/** A decoder that streams, and the resizing after it, hold up to this many rows. */
const STREAMED_ROWS = 2000;

/** How many copies of the whole picture the format's decoder holds, as measured on libvips 8.18. */
function copiesHeld({ format, isProgressive }: Metadata): number {
  if (format === "png") return isProgressive ? 1 : 0;
  // A progressive JPEG is held as 16-bit coefficients.
  if (format === "jpeg") return isProgressive ? 2 : 0;
  // sharp calls AVIF "heif". A TIFF may be one strip, and its header as sharp reads it does not say.
  return format === "heif" ? 5 : 2;
}

/** The bytes that decoding the picture may take at its peak. */
export function decodingCost(header: Metadata): number {
  const { width, height, channels, depth, orientation = 1 } = header;
  const sampleBytes = depth === "uchar" ? 1 : depth === "ushort" ? 2 : 4;
  // Turning a picture upright takes one more copy.
  const copies = copiesHeld(header) + (orientation > 1 ? 1 : 0);
  return width * Math.max(4, channels) * sampleBytes * (copies * height + Math.min(height, STREAMED_ROWS));
}

const waiting: { cost: number; start(): void }[] = [];
let bytesInUse = 0;

/** In order of arrival, so that a stream of small photos cannot keep a large one waiting for ever. */
function startWhatFits(): void {
  for (let next = waiting[0]; next && bytesInUse + next.cost <= BUDGET_BYTES; next = waiting[0]) {
    waiting.shift();
    bytesInUse += next.cost;
    next.start();
  }
}

/** Runs `decode` once the budget has room for the picture. One that needs more than the whole budget runs alone. */
export async function withinBudget<Result>(header: Metadata, decode: () => Promise<Result>): Promise<Result> {
  const cost = Math.min(BUDGET_BYTES, decodingCost(header));
  await new Promise<void>((start) => {
    waiting.push({ cost, start });
    startWhatFits();
  });
  try {
    return await decode();
  } finally {
    bytesInUse -= cost;
    startWhatFits();
  }
}
