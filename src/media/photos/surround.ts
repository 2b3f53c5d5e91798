import sharp, { type Sharp } from "sharp";
import type { Box, Size } from "../frame.ts";
import { fromPixels, type Pixels, toPixels } from "./decode.ts";

const SURROUND_CELLS = 80;

/**
 * Continues the picture's edges over the canvas, ever more blurred, so that what touches an edge fades away instead
 * of streaking. A mirror image would show the model a second product.
 */
export async function continued(picture: Pixels, place: Box, canvas: Size): Promise<Sharp> {
  const cells = (length: number, side: keyof Size) => Math.round((length / canvas[side]) * SURROUND_CELLS);
  const width = Math.max(1, cells(place.width, "width"));
  const height = Math.max(1, cells(place.height, "height"));
  const [left, top] = [cells(place.x, "width"), cells(place.y, "height")];
  const small = await toPixels(fromPixels(picture).resize(width, height, { fit: "fill" }));
  const within = (value: number, length: number) => Math.max(0, Math.min(length - 1, value));

  const data = Buffer.alloc(SURROUND_CELLS ** 2 * 4).map((_, index) => {
    const x = ((index >> 2) % SURROUND_CELLS) - left;
    const y = Math.floor((index >> 2) / SURROUND_CELLS) - top;
    const [beside, beyond] = [Math.abs(x - within(x, width)), Math.abs(y - within(y, height))];
    const reach = 3 * (beside + beyond);
    let [sum, weights] = [0, 0];
    for (let step = -reach; step <= reach; step++) {
      const cell = within(beside ? y + step : y, height) * width + within(beside ? x : x + step, width);
      const weight = reach + 1 - Math.abs(step);
      sum += (small.data[cell * 4 + (index & 3)] as number) * weight;
      weights += weight;
    }
    return Math.round(sum / weights);
  });
  return sharp(data, { raw: { width: SURROUND_CELLS, height: SURROUND_CELLS, channels: 4 } }).resize({
    ...canvas,
    fit: "fill",
  });
}
