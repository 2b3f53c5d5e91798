import { readFile } from "node:fs/promises";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { inspectImage } from "../../../src/media/photos/image.ts";
import { hasSameShape, likenessOf, looksSame } from "../../../src/media/photos/likeness.ts";

const example = async (name) =>
  sharp(await readFile(new URL(`../../../examples/images/${name}`, import.meta.url)))
    .resize(600, 500)
    .toBuffer();
const [photo, cutout] = await Promise.all([example("lamp.jpg"), example("mug.png")]);

async function isSame(one, image) {
  const other = await image.toBuffer();
  return (
    hasSameShape(await inspectImage(one), await inspectImage(other)) &&
    looksSame(await likenessOf(one), await likenessOf(other))
  );
}

describe("the same picture", () => {
  test.for([
    ["JPEG 60", (image) => image.jpeg({ quality: 60 })],
    ["WebP 75", (image) => image.webp({ quality: 75 })],
    ["AVIF", (image) => image.avif({ effort: 0, quality: 60 })],
    ["PNG with an opaque alpha channel", (image) => image.ensureAlpha().png()],
    ["16-bit PNG", (image) => image.toColourspace("rgb16").png()],
    ["half size", (image) => image.resize(300)],
    ["Display P3", (image) => image.withIccProfile("p3")],
    ["turned, with EXIF that turns it back", (image) => image.rotate(270).withMetadata({ orientation: 6 })],
  ])("%s", async ([, save]) => {
    expect(await isSame(photo, save(sharp(photo)))).toBe(true);
  });

  test("a cut-out, whatever lies under its transparent pixels", async () => {
    const { data, info } = await sharp(cutout).raw().toBuffer({ resolveWithObject: true });
    const repainted = data.map((value, index) => (index % 4 < 3 && data[index | 3] === 0 ? 200 : value));
    expect(await isSame(cutout, sharp(repainted, { raw: info }).png())).toBe(true);
    expect(await isSame(cutout, sharp(cutout).webp({ quality: 75 }))).toBe(true);
  });
});

describe("another picture", () => {
  const patch = { create: { width: 18, height: 18, channels: 3, background: "red" } };
  test.for([
    ["a hue turned by 40°", (image) => image.modulate({ hue: 40 })],
    ["a patch 3% wide", (image) => image.composite([{ input: patch }])],
    ["a tighter crop", (image) => image.extract({ left: 12, top: 10, width: 576, height: 480 })],
    ["stretched", (image) => image.resize(600, 540, { fit: "fill" })],
    ["turned by EXIF alone", (image) => image.withMetadata({ orientation: 3 })],
  ])("%s", async ([, edit]) => {
    expect(await isSame(photo, edit(sharp(photo)))).toBe(false);
  });

  test.for(["white", "black"])("a cut-out put on %s", async (background) => {
    expect(await isSame(cutout, sharp(cutout).flatten({ background }))).toBe(false);
  });
});
