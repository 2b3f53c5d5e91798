import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkBrandFile } from "../../src/media/brand.ts";
import { FRAME } from "../../src/media/frame.ts";
import { probeVideo } from "../../src/media/inspect/probe.ts";
import { factProblems, inspectFrames } from "../../src/media/inspect/review.ts";
import { toPixels } from "../../src/media/photos/decode.ts";
import { film } from "../../src/media/render/camera.ts";
import { renderRehearsal, renderVideo } from "../../src/media/render/render.ts";
import { RATIOS } from "../../src/plan/wanted.ts";
import {
  colorAt,
  distance,
  example,
  extentOf,
  ffmpeg,
  ffprobe,
  flat,
  frameOf,
  LONG,
  sceneWith,
  scratch,
  svg,
  synthesize,
} from "./support.ts";

const newFile = scratch();

async function rendered(changes) {
  const file = newFile();
  await renderVideo(sceneWith(changes), file);
  return file;
}

async function reviewOf(file, wanted) {
  const facts = await probeVideo(file);
  return [...factProblems(facts, wanted), ...(await inspectFrames(file, facts)).problems];
}

function tone(seconds, format = "wav") {
  const file = newFile();
  ffmpeg("-f", "lavfi", "-i", `sine=d=${seconds}`, "-f", format, file);
  return file;
}

function peakOf(file, from, to) {
  const bytes = ffmpeg("-i", file, "-ac", "1", "-ar", "8000", "-f", "s16le", "-");
  const samples = Array.from({ length: (to - from) * 8000 }, (_, at) => bytes.readInt16LE(2 * (from * 8000 + at)));
  return Math.max(...samples);
}

describe("from photos", () => {
  test("meets the platforms' profile, even for a plain picture", async () => {
    const photos = [await flat("#808080").png().toBuffer()];
    const file = await rendered({ ratio: "9:16", duration: 1, color: "#c03020", source: { photos } });
    const [video, audio] = ffprobe(file).streams;
    expect(video).toMatchObject({ codec_name: "h264", pix_fmt: "yuv420p", color_space: "bt709", color_range: "tv" });
    expect(video).toMatchObject({
      width: 1080,
      height: 1920,
      r_frame_rate: "30/1",
      nb_frames: "30",
      duration: "1.000000",
    });
    expect(audio).toMatchObject({ codec_name: "aac", channels: 2, duration: "1.000000" });
    expect(Number(video.bit_rate)).toBeGreaterThan(516_000);
    const bytes = readFileSync(file);
    expect(bytes.indexOf("moov")).toBeLessThan(bytes.indexOf("mdat"));

    const frame = frameOf(file, 29, FRAME["9:16"]);
    for (const [x, y] of [
      [0, 0],
      [0, 1200],
      [1079, 1919],
    ]) {
      expect(distance(colorAt(frame, x, y), [0xc0, 0x30, 0x20])).toBeLessThan(5);
    }
  });

  test.each([
    ["#000000", "bold"],
    ["#ffffff", "minimal"],
  ])("a plain %s photo with no captions passes review", async (color, style) => {
    const photos = [await flat(color).png().toBuffer()];
    const file = await rendered({ style, color, duration: 1, captions: {}, source: { photos } });
    expect(await reviewOf(file, { ratio: "1:1", duration: 1 })).toEqual([]);
  });

  test("further photos become scenes, as far as there is time", async () => {
    const photos = await Promise.all(["#f00", "#0f0", "#00f"].map((color) => flat(color).png().toBuffer()));
    const file = await rendered({ duration: 3, captions: {}, source: { photos } });
    const centre = (index) => colorAt(frameOf(file, index, FRAME["1:1"]), 540, 540);
    expect(distance(centre(0), [255, 0, 0])).toBeLessThan(6);
    expect(distance(centre(89), [0, 255, 0])).toBeLessThan(6);
  });

  test.each([60, 131, 180])(
    "the camera moves an edge by a fraction of a pixel in each of %i frames",
    async (frames) => {
      const stage = { x: 0, y: 0, width: 400, height: 400 };
      const square = '<rect width="400" height="400"/><rect x="20" y="20" width="360" height="360" fill="#fff"/>';
      const stills = [await toPixels(svg(400, 400, square))];
      const sum = (read) => Array.from({ length: 200 }, (_, at) => (read(at) - 16) / 219).reduce((a, b) => a + b);
      const reach = Array.from(film({ ground: [0, 0, 0], stage, stills }, frames), (luma) => [
        sum((x) => luma[200 * 400 + x]),
        sum((y) => luma[y * 400 + 200]),
      ]);
      expect(reach).toHaveLength(frames);
      for (const axis of [0, 1]) {
        const steps = reach.slice(1).map((now, index) => now[axis] - reach[index][axis]);
        expect(Math.min(...steps)).toBeGreaterThanOrEqual(0);
        expect(steps.reduce((a, b) => a + b)).toBeGreaterThan(17);
        expect(Math.max(...steps)).toBeLessThan(40 / frames);
      }
    },
  );

  test("music is looped to the end and fades out", async () => {
    const file = await rendered({ duration: 1, captions: {}, musicFile: tone(0.2) });
    expect(peakOf(file, 0.625, 0.75)).toBeGreaterThan(2000);
    expect(peakOf(file, 0.96875, 1)).toBeLessThan(800);
  });
});

describe("over a clip", () => {
  test("covers the frame for the whole duration, with captions moving only inside the safe zone", async () => {
    const clipFile = synthesize(newFile(), "color=#808080:s=248x432:r=24:d=0.75[out0];sine=d=0.75[out1]");
    const file = await rendered({
      ratio: "9:16",
      duration: 1,
      captions: LONG,
      logo: example("logo.png"),
      source: { clipFile },
    });
    expect(await probeVideo(file)).toEqual({ duration: 1, width: 1080, height: 1920, hasAudio: true });
    expect(peakOf(file, 0.25, 0.5)).toBeGreaterThan(2000);

    const inks = [0, 1, 6, 13, 29].map((index) =>
      extentOf(
        frameOf(file, index, FRAME["9:16"]),
        (red, green, blue) => Math.abs(red - 128) + Math.abs(green - 128) + Math.abs(blue - 128) > 40,
      ),
    );
    for (const { left, top, right, bottom } of inks) {
      expect([left >= 65, top >= 290, right <= 880, bottom <= 1248]).toEqual([true, true, true, true]);
    }
    const [first, , withHeadline, , withDetails] = inks.map(({ count }) => count);
    expect(Math.min(withHeadline, withDetails)).toBeGreaterThan(80_000);
    expect(first / withHeadline).toBeCloseTo(1, 1);
  });

  test.each([
    ["bt709", "tv"],
    ["smpte170m", "tv"],
    ["smpte170m", "pc"],
  ])("keeps the colours of a %s clip in %s range", async (matrix, range) => {
    const graph = `color=#c03020:s=64x64:d=0.2,format=rgb24,scale=out_color_matrix=${matrix}:out_range=${range},format=yuv420p`;
    const tags = ["-colorspace", matrix, "-color_range", range];
    const clipFile = synthesize(newFile(), graph, ...tags);
    const file = await rendered({ duration: 0.1, captions: {}, source: { clipFile } });
    expect(distance(colorAt(frameOf(file, 0, FRAME["1:1"]), 9, 9), [0xc0, 0x30, 0x20])).toBeLessThan(7);
  });

  test("a silent clip of another shape gets sound, and is cropped, not squeezed", async () => {
    const clipFile = synthesize(newFile(), "color=black:s=320x180:d=1,drawbox=120:50:80:80:white:fill");
    const file = await rendered({ duration: 0.2, captions: {}, source: { clipFile } });
    expect(await probeVideo(file)).toEqual({ duration: 0.2, width: 1080, height: 1080, hasAudio: true });
    const { left, right, top, bottom } = extentOf(frameOf(file, 0, FRAME["1:1"]), (red) => red > 128);
    expect(distance([left, right, top, bottom], [300, 780, 300, 780])).toBeLessThan(3);
  });
});

test.each(RATIOS)("a rehearsal at %s passes review", async (ratio) => {
  const file = newFile();
  await renderRehearsal(example("images/headphones.jpg"), { ratio, duration: 0.6 }, file);
  expect(await reviewOf(file, { ratio, duration: 0.6 })).toEqual([]);
});

describe("ffmpeg", () => {
  test("leaves only the video, whatever its folder is called", async () => {
    const folder = `${newFile()} it's: [50%d],ü`;
    mkdirSync(folder);
    await renderVideo(sceneWith({ duration: 0.1 }), join(folder, "-out"));
    expect(readdirSync(folder)).toEqual(["-out"]);
  });

  test("does not follow a playlist given as music", async () => {
    const musicFile = newFile();
    writeFileSync(musicFile, `ffconcat version 1.0\nfile ${tone(1).split("/").at(-1)}\n`);
    await expect(rendered({ musicFile })).rejects.toThrow(/ffmpeg failed/);
  });
});

test("brand files are taken or refused by their content", async () => {
  const font = readFileSync(new URL("../../src/media/render/text/fonts/Inter_700Bold.ttf", import.meta.url));
  const logo = example("logo.png");
  await checkBrandFile("logo", logo);
  await checkBrandFile("font", font);
  await checkBrandFile("music", readFileSync(tone(1, "mp4")));
  await expect(checkBrandFile("logo", font)).rejects.toThrow(/logo.*unsupported format/);
  await expect(checkBrandFile("font", logo)).rejects.toThrow(/font cannot be read/);
  await expect(checkBrandFile("music", logo)).rejects.toThrow(/music holds no sound/);
});
