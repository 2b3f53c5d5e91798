import { contrast, INK, type Rgb, WHITE } from "../color.ts";
import { fitInside } from "../frame.ts";
import { fromPixels } from "../photos/decode.ts";
import { readPhoto } from "../photos/photo.ts";
import { type Drawing, drawing, onPlate } from "./drawing.ts";

/** The logo without its margins, in its own colours. It gets a plate where it would not stand out from `ground`. */
export async function drawLogo(bytes: Buffer, ground: Rgb | undefined): Promise<Drawing> {
  const { pixels, kind, edge, subject, tone } = await readPhoto(bytes, 800);
  // A square mark needs more height than a word to weigh the same.
  const room = { x: 0, y: 0, width: 250, height: subject.width > subject.height * 2 ? 52 : 76 };
  const { width, height } = fitInside(subject, room);
  const png = await fromPixels(pixels)
    .extract({ left: subject.x, top: subject.y, width: subject.width, height: subject.height })
    .resize(width, height, { fit: "fill" })
    .png()
    .toBuffer();
  const image = `<image width="${width}" height="${height}" href="data:image/png;base64,${png.toString("base64")}"/>`;
  const logo = drawing("logo", { width, height }, image);

  if (kind === "scene" || (kind === "cutout" && ground && contrast(tone, ground) >= 3)) return logo;
  const fill = kind === "plain" ? edge : contrast(tone, WHITE) >= 2 ? WHITE : INK;
  return onPlate(logo, { fill, radius: 14, padding: [18, 10] });
}
