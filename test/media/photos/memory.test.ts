import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import sharp, { type Metadata } from "sharp";
import { expect, test } from "vitest";
import { decode } from "../../../src/media/photos/decode.ts";
import { withinBudget } from "../../../src/media/photos/decoding-memory.ts";
import { withSmallPhotos } from "../../../src/media/render/large-photos.ts";
import { buildFolder } from "../../support/build.ts";
import { colorAt, distance, example, flat, stillOf } from "../support.ts";

test("three large photos at once take the memory of one", async () => {
  const built = (name) => JSON.stringify(pathToFileURL(join(buildFolder(), `src/media/photos/${name}.js`)));
  const script = `
    import { readFileSync } from "node:fs";
    import { inspectImage, photoForModel } from ${built("image")};
    import { likenessOf } from ${built("likeness")};
    const [photo, before] = [readFileSync(0), process.memoryUsage.rss()];
    const withTail = Buffer.concat([photo, Buffer.from("motion photo")]);
    let peak = before;
    const timer = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 5);
    await Promise.all([inspectImage(withTail), likenessOf(photo), photoForModel(photo)]);
    clearInterval(timer);
    console.log((peak - before) / 2 ** 20);`;
  // Each takes 206 MB to decode.
  const input = await flat("#c33", 6000, 6000).jpeg({ progressive: true, chromaSubsampling: "4:4:4" }).toBuffer();
  const megabytes = Number(execFileSync(process.execPath, ["--input-type=module", "-e", script], { input }));
  expect(megabytes).toBeGreaterThan(150);
  expect(megabytes).toBeLessThan(400);
});

test("small photos are decoded side by side, a huge one alone and in its turn, and a failure frees its room", async () => {
  const running = new Map<string, (reason: string) => void>();
  const failures = Object.entries({ a: 2000, b: 2000, huge: 8000, c: 2000 }).map(([name, side]) => {
    const header = { format: "heif", width: side, height: side, channels: 3, depth: "uchar" } as Metadata;
    return withinBudget(header, () => new Promise((_, fail) => running.set(name, fail))).catch((error) => error);
  });
  for (const names of [["a", "b"], ["huge"], ["c"]]) {
    await nextTurn();
    expect([...running.keys()]).toEqual(names);
    for (const [name, fail] of running) fail(name);
    running.clear();
  }
  expect(await Promise.all(failures)).toEqual(["a", "b", "huge", "c"]);
});

test("a renderer gets a small photo as it is, and a costly one with the same pixels", async () => {
  const small = example("images/mug.png");
  const costly = await sharp(small).resize(3800, 3800).webp({ lossless: true, effort: 0 }).toBuffer();
  const { photos } = await withSmallPhotos({ photos: [small, costly], scale: 0.25 });
  expect(photos[0]).toBe(small);
  expect(await sharp(photos[1]).metadata()).toMatchObject({ width: 720, height: 720 });
  expect((await decode(photos[1], 720)).data.equals((await decode(costly, 720)).data)).toBe(true);
});

test("a photo that takes more memory than a style may use is drawn", async () => {
  // Plain #c33 with an alpha channel. It is kept as a file, since encoding it takes seconds.
  const photo = readFileSync(new URL("red-6600x6600.avif", import.meta.url));
  const still = await stillOf({ style: "<section data-footage></section>", photos: [photo], scale: 0.1 });
  expect(distance(colorAt(still, 54, 54), [204, 51, 51])).toBeLessThan(6);
});
