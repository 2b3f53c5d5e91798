import { type Box, inset, intersection, snapped, union, wholeOf } from "../frame.ts";
import type { Pixels } from "./decode.ts";

/** Pixels are averaged in cells of this side, so that leaves and gravel count as their mean colour. */
const CELL = 3;
const SWEEPS = 4;
/** Shares of the greatest barrier: a patch needs a core above the first, and reaches as far as the second. */
const [CORE, RIM] = [0.45, 0.3];
/** Below this, in levels, nothing stands out. */
const FAINTEST = 25;
/** Smaller patches, by their share of the largest one's weight, are highlights or props. One below it may be a lamp's foot. */
const SMALLEST_PATCH = { elsewhere: 0.3, below: 0.03 };
const MARGIN = 0.05;

/** Brightness and two axes of colour, which count for more: a product differs from its scene in hue more than light does. */
function channelsOf({ data, width }: Pixels, across: number, down: number): Float32Array[] {
  const weights = [
    [0.2, 0.4, 0.1],
    [1, -1, 0],
    [0.5, 0.5, -1],
  ] as const;
  return weights.map(([red, green, blue]) =>
    Float32Array.from({ length: across * down }, (_, cell) => {
      let sum = 0;
      for (let pixel = 0; pixel < CELL ** 2; pixel++) {
        const y = Math.floor(cell / across) * CELL + Math.floor(pixel / CELL);
        const offset = (y * width + (cell % across) * CELL + (pixel % CELL)) * 4;
        sum += red * (data[offset] ?? 0) + green * (data[offset + 1] ?? 0) + blue * (data[offset + 2] ?? 0);
      }
      return sum / CELL ** 2;
    }),
  );
}

/** For each cell, the least range of levels on any path to the border: the minimum barrier distance, by raster scans. */
function barriersOf(levels: Float32Array, across: number, down: number): Float32Array {
  const isInner = (cell: number) => cell > across && cell < across * (down - 1) && (cell + 1) % across > 1;
  const barriers = levels.map((_, cell) => (isInner(cell) ? Number.POSITIVE_INFINITY : 0));
  const [highs, lows] = [levels.slice(), levels.slice()];
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const direction = sweep % 2 ? -1 : 1;
    for (let step = 0; step < levels.length; step++) {
      const cell = direction > 0 ? step : levels.length - 1 - step;
      for (const from of isInner(cell) ? [cell - direction, cell - direction * across] : []) {
        const high = Math.max(highs[from] as number, levels[cell] as number);
        const low = Math.min(lows[from] as number, levels[cell] as number);
        if (high - low >= (barriers[cell] as number)) continue;
        barriers[cell] = high - low;
        highs[cell] = high;
        lows[cell] = low;
      }
    }
  }
  return barriers;
}

/** The box around what stands out from a picture's borders, which in a shop's photo is the product. */
export function salientBox(picture: Pixels): Box | undefined {
  const [across, down] = [Math.floor(picture.width / CELL), Math.floor(picture.height / CELL)];
  const maps = channelsOf(picture, across, down).map((levels) => barriersOf(levels, across, down));
  const saliency = Array.from({ length: across * down }, (_, cell) =>
    maps.reduce((sum, map) => sum + (map[cell] ?? 0), 0),
  );
  const peak = saliency.toSorted((a, b) => b - a)[Math.floor(saliency.length / 200)] ?? 0;
  if (peak < FAINTEST) return undefined;

  const taken = new Set<number>();
  const patches = saliency.flatMap((level, seed) => {
    if (level < peak * CORE || taken.has(seed)) return [];
    const cells = [seed];
    taken.add(seed);
    for (const cell of cells) {
      for (const next of [cell - 1, cell + 1, cell - across, cell + across]) {
        if ((saliency[next] ?? 0) >= peak * RIM && !taken.has(next) && taken.add(next)) cells.push(next);
      }
    }
    const box = (cell: number) => ({
      x: (cell % across) * CELL,
      y: Math.floor(cell / across) * CELL,
      width: CELL,
      height: CELL,
    });
    return { box: union(cells.map(box)), weight: cells.reduce((sum, cell) => sum + (saliency[cell] ?? 0), 0) };
  });
  const [main, ...others] = patches.sort((a, b) => b.weight - a.weight);
  if (!main) return undefined;
  const belongs = ({ box, weight }: typeof main) => {
    const middle = box.x + box.width / 2;
    const isBelow = box.y > main.box.y && middle > main.box.x && middle < main.box.x + main.box.width;
    return weight >= main.weight * SMALLEST_PATCH[isBelow ? "below" : "elsewhere"];
  };
  const box = union([main, ...others.filter(belongs)].map((patch) => patch.box));
  return intersection(wholeOf(picture), snapped(inset(box, -MARGIN * Math.max(box.width, box.height))));
}
