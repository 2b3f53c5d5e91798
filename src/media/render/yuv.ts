import type { Size } from "../frame.ts";
import type { Pixels } from "../photos/decode.ts";

export interface Plane extends Size {
  data: Uint8Array;
}

/** A yuv420p picture in BT.709 with limited range: what the encoder takes. */
export interface Picture {
  data: Uint8Array;
  planes: [luma: Plane, blue: Plane, red: Plane];
}

const luma = (r: number, g: number, b: number) => (11966 * r + 40254 * g + 4064 * b + 1081344) >> 16;
const blueness = (r: number, g: number, b: number) => (-6596 * r - 22188 * g + 28784 * b + 8421376) >> 16;
const redness = (r: number, g: number, b: number) => (28784 * r - 26145 * g - 2639 * b + 8421376) >> 16;

export function blankPicture({ width, height }: Size): Picture {
  const area = width * height;
  const data = new Uint8Array(area * 1.5);
  const half = { width: width / 2, height: height / 2 };
  return {
    data,
    planes: [
      { width, height, data: data.subarray(0, area) },
      { ...half, data: data.subarray(area, area * 1.25) },
      { ...half, data: data.subarray(area * 1.25) },
    ],
  };
}

export function toPicture({ data, width, height }: Pixels): Picture {
  const picture = blankPicture({ width, height });
  const [{ data: y }, { data: u }, { data: v }] = picture.planes;
  const at = (offset: number) => data[offset] as number;
  for (let pixel = 0; pixel < y.length; pixel++) y[pixel] = luma(at(pixel * 4), at(pixel * 4 + 1), at(pixel * 4 + 2));
  const below = width * 4;
  const mean = (offset: number) => (at(offset) + at(offset + 4) + at(offset + below) + at(offset + below + 4) + 2) >> 2;
  let sample = 0;
  for (let row = 0; row < height; row += 2) {
    for (let offset = row * below; offset < (row + 1) * below; offset += 8, sample++) {
      const r = mean(offset);
      const g = mean(offset + 1);
      const b = mean(offset + 2);
      u[sample] = blueness(r, g, b);
      v[sample] = redness(r, g, b);
    }
  }
  return picture;
}
