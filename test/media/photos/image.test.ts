import { randomBytes } from "node:crypto";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { IMAGE_LIMITS, inspectImage, photoForModel, UnusableImage } from "../../../src/media/photos/image.ts";
import { colorAt, distance, example, extentOf, flat, pixelsOf, svg } from "../support.ts";

const lamp = () => sharp(example("images/lamp.jpg")).resize(160, 120);
/** Stored on its side with the left half red; upright, the red half is on top. */
const sideways = () =>
  svg(200, 100, '<rect width="200" height="100" fill="blue"/><rect width="100" height="100" fill="red"/>')
    .withMetadata({ orientation: 6 })
    .jpeg()
    .toBuffer();

describe("inspectImage", () => {
  test.each(["jpeg", "png", "webp", "avif", "gif", "tiff"])(
    "reads a whole %s and refuses a truncated one",
    async (format) => {
      const bytes = await lamp().toFormat(format, { effort: 1 }).toBuffer();
      expect(await inspectImage(bytes)).toEqual({ width: 160, height: 120 });
      for (const share of [0.1, 0.6, 0.9]) {
        await expect(inspectImage(bytes.subarray(0, bytes.length * share))).rejects.toThrow(/truncated/);
      }
    },
  );

  test("takes a JPEG with data after its end, as phones write", async () => {
    const bytes = Buffer.concat([await lamp().jpeg().toBuffer(), Buffer.from("motion photo")]);
    expect(await inspectImage(bytes)).toEqual({ width: 160, height: 120 });
  });

  test("gives the size after EXIF rotation", async () => {
    expect(await inspectImage(await sideways())).toEqual({ width: 100, height: 200 });
  });

  test.each([
    [/empty/, Buffer.alloc(0)],
    [/web page/, Buffer.from("\n<!DOCTYPE html><html><svg></svg>Not found</html>")],
    [/SVG, which only a logo may be/, Buffer.from('<?xml version="1.0"?><svg width="9" height="9"/>')],
    [/HEIC.*Convert it/, Buffer.from("\0\0\0\x18ftypheic\0\0\0\0mif1heic")],
    [/larger than the limit/, Buffer.alloc(IMAGE_LIMITS.bytes + 1)],
  ])("names the cause: %s", async (cause, bytes) => {
    const error = await inspectImage(bytes).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UnusableImage);
    expect(error.message).toMatch(cause);
  });

  test("refuses too many pixels from the header alone", async () => {
    const bytes = await flat("red").jpeg().toBuffer();
    const frameHeader = bytes.indexOf(Buffer.from([0xff, 0xc0]));
    bytes.writeUInt16BE(20000, frameHeader + 5);
    bytes.writeUInt16BE(20000, frameHeader + 7);
    await expect(inspectImage(bytes)).rejects.toThrow(/too many pixels: 20000x20000/);
  });
});

describe("photoForModel", () => {
  test("passes a suitable JPEG through", async () => {
    const bytes = example("images/lamp.jpg");
    expect(await photoForModel(bytes)).toBe(bytes);
    expect(await photoForModel(bytes, "1:1")).toBe(bytes);
  });

  test("turns the pixels upright", async () => {
    const photo = await pixelsOf(await photoForModel(await sideways()));
    expect([photo.width, photo.height]).toEqual([100, 200]);
    expect(distance(colorAt(photo, 50, 20), [255, 0, 0])).toBeLessThan(10);
  });

  test.each([undefined, "9:16"])("puts a cutout on white, and a white one on grey (%s)", async (ratio) => {
    const corner = async (fill) => {
      const cutout = await svg(200, 200, `<circle cx="100" cy="100" r="60" fill="${fill}"/>`).png().toBuffer();
      const photo = await pixelsOf(await photoForModel(cutout, ratio));
      expect(colorAt(photo, 2, Math.floor(photo.height / 2))).toEqual(colorAt(photo, 2, 2));
      return colorAt(photo, 2, 2)[0];
    };
    expect(await corner("black")).toBe(255);
    expect(await corner("white")).toBeLessThan(200);
  });

  test("reads grey, CMYK and 16-bit pictures", async () => {
    for (const image of [
      flat("#808080").toColourspace("b-w").png(),
      flat("#808080").toColourspace("cmyk").jpeg(),
      flat("#808080").toColourspace("rgb16").png(),
    ]) {
      const photo = await pixelsOf(await photoForModel(await image.toBuffer(), "4:5"));
      expect(distance(colorAt(photo, 100, 100), [128, 128, 128])).toBeLessThan(20);
    }
  });

  test.each([
    ["9:16", 9 / 16],
    ["4:5", 4 / 5],
    ["16:9", 16 / 9],
  ])("extends to %s without cropping or stretching", async (ratio, aspect) => {
    const body = '<rect width="400" height="400" fill="#357"/><rect width="400" height="200" fill="#975"/>';
    const framed = `${body}<rect x="8" y="8" width="384" height="384" fill="none" stroke="#0f0" stroke-width="8"/>`;
    const photo = await pixelsOf(await photoForModel(await svg(400, 400, framed).png().toBuffer(), ratio));
    expect(photo.width / photo.height).toBeCloseTo(aspect, 5);
    const { left, right, top, bottom } = extentOf(photo, (red, green) => green > 215 && red < 70);
    expect(Math.abs(right - left - 392)).toBeLessThan(8);
    expect(Math.abs(bottom - top - 392)).toBeLessThan(8);
  });

  test("bounds even pure noise", async () => {
    const noise = sharp(randomBytes(1920 * 1920 * 3), { raw: { width: 1920, height: 1920, channels: 3 } });
    const photo = await photoForModel(await noise.png({ compressionLevel: 0 }).toBuffer());
    expect(photo.length).toBeLessThan(2_000_000);
  });
});
