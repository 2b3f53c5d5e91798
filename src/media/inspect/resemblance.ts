import { decodeAsSquare } from "../photos/decode.ts";

/* Whether a frame is anything like a photo. Both are square grids in three planes: brightness, then two of colour. */

/** Either will do: the same shapes in another light, or the same colours after the camera has moved. */
const LEAST = { correlation: 0.5, sharedColours: 0.4 };
/** A photo whose samples vary less shows nothing to look for. */
const LEAST_SPREAD = 4;

export async function gridOf(photo: Buffer, side: number): Promise<Uint8Array> {
  const { data } = await decodeAsSquare(photo, side);
  const cells = side * side;
  const grid = new Uint8ClampedArray(3 * cells);
  for (let cell = 0; cell < cells; cell++) {
    const [red = 0, green = 0, blue = 0] = data.subarray(4 * cell, 4 * cell + 3);
    const brightness = 0.299 * red + 0.587 * green + 0.114 * blue;
    grid[cell] = brightness;
    grid[cells + cell] = 128 + 0.564 * (blue - brightness);
    grid[2 * cells + cell] = 128 + 0.713 * (red - brightness);
  }
  return new Uint8Array(grid.buffer);
}

/** Each sample less the mean of its plane. */
function centred(grid: Uint8Array): Float32Array {
  const cells = grid.length / 3;
  const means = [0, 1, 2].map(
    (plane) => grid.subarray(plane * cells, (plane + 1) * cells).reduce((a, b) => a + b, 0) / cells,
  );
  return Float32Array.from(grid, (value, at) => value - (means[Math.floor(at / cells)] as number));
}

const dot = (one: Float32Array, other: Float32Array) =>
  one.reduce((sum, value, at) => sum + value * (other[at] as number), 0);

/** The share of cells in each of some coarse colours. Grey lies in the middle of one, so that noise does not split it. */
function coloursOf(grid: Uint8Array): Float32Array {
  const cells = grid.length / 3;
  const shares = new Float32Array(4 * 9 * 9);
  const band = (at: number) => ((grid[at] as number) + 16) >> 5;
  for (let cell = 0; cell < cells; cell++) {
    const colour = ((grid[cell] as number) >> 6) * 81 + band(cells + cell) * 9 + band(2 * cells + cell);
    shares[colour] = (shares[colour] as number) + 1 / cells;
  }
  return shares;
}

export function someResembles(frames: Uint8Array[], photo: Uint8Array): boolean {
  const [shapes, colours] = [centred(photo), coloursOf(photo)];
  const energy = dot(shapes, shapes);
  if (Math.sqrt(energy / photo.length) < LEAST_SPREAD) return true;
  return frames.some((frame) => {
    const own = centred(frame);
    const shared = coloursOf(frame).reduce((sum, share, at) => sum + Math.min(share, colours[at] as number), 0);
    return shared >= LEAST.sharedColours || dot(own, shapes) > LEAST.correlation * Math.sqrt(energy * dot(own, own));
  });
}
