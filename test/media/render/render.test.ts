import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkBrandFile } from "../../../src/media/brand.ts";
import { FRAME } from "../../../src/media/frame.ts";
import { probeVideo } from "../../../src/media/inspect/probe.ts";
import { factProblems, inspectFrames } from "../../../src/media/inspect/review.ts";
import { rehearseClip } from "../../../src/media/render/rehearsal.ts";
import { renderVideo } from "../../../src/media/render/render.ts";
import { RATIOS } from "../../../src/plan/wanted.ts";
import {
  colorAt,
  distance,
  example,
  extentOf,
  ffmpeg,
  ffprobe,
  flat,
  frameOf,
  pixelsOf,
  scratch,
  synthesize,
  videoWith,
} from "../support.ts";

const newFile = scratch();
const BARE = "<section data-footage></section>";

async function rendered(changes) {
  const file = newFile();
  await renderVideo(videoWith(changes), file);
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
    const file = await rendered({ ratio: "9:16", duration: 1, color: "#c03020", photos });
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
      [1079, 500],
    ]) {
      expect(distance(colorAt(frame, x, y), [0xc0, 0x30, 0x20])).toBeLessThan(5);
    }
  });

  test("the poster shows the offer beside the main photo, wherever the style has them", async () => {
    const style = `<style>p { margin: 300px; font-size: 90px }</style>
      <section data-duration="0.3"><img src="{{ photos[1].src }}"><p>{{ captions.price }}</p></section>
      <section data-duration="0.3" style="background: #f00"><img src="{{ photos[0].src }}" width="99"><p>{{ captions.price }}</p></section>
      <section>Goodbye</section>`;
    const file = newFile();
    const photos = [example("images/mug.png"), await flat("#00f", 99, 99).png().toBuffer()];
    const { posterAt } = await renderVideo(videoWith({ style, photos, duration: 1, scale: 0.25 }), file);
    const { poster } = await inspectFrames(file, { ...(await probeVideo(file)), posterAt });
    expect(distance(colorAt(await pixelsOf(poster), 900, 900), [255, 0, 0])).toBeLessThan(9);
  });

  test("music is looped to the end and fades out", async () => {
    const file = await rendered({ duration: 1, captions: {}, musicFile: tone(0.2) });
    expect(peakOf(file, 0.625, 0.75)).toBeGreaterThan(2000);
    expect(peakOf(file, 0.96875, 1)).toBeLessThan(800);
  });
});

describe("over a clip", () => {
  const colorsOf = (file, frames) => frames.map((index) => colorAt(frameOf(file, index, { width: 270 }), 200, 200));
  const expectColors = (found, wanted) =>
    expect(Math.max(...found.map((color, at) => distance(color, wanted[at])))).toBeLessThan(12);
  const [RED, GREEN, BLUE, WHITE] = [
    [255, 0, 0],
    [0, 255, 0],
    [0, 0, 255],
    [255, 255, 255],
  ];
  /** Red, green and blue for a second each. */
  const threeColors = () => {
    const parts = ["#f00", "#0f0", "#00f"].map(
      (color, at) => `color=0x${color.slice(1).replace(/./g, "$&$&")}:s=64x64:r=24:d=1[c${at}]`,
    );
    return synthesize(newFile(), `${parts.join(";")};[c0][c1][c2]concat=3[out0];sine=d=3[out1]`);
  };

  test("plays only behind its scenes, with its sound, and goes on where it left off", async () => {
    const style = `<section data-duration="1"></section><section data-duration="1.5" data-footage></section>
      <section data-duration="1"></section><section data-footage></section>`;
    const file = await rendered({ style, captions: {}, duration: 5, scale: 0.25, clipFile: threeColors() });
    expect(await probeVideo(file)).toMatchObject({ duration: 5, hasAudio: true });
    expectColors(colorsOf(file, [29, 30, 70, 90, 105, 149]), [WHITE, RED, GREEN, WHITE, GREEN, BLUE]);
    expect([0.25, 1.5, 2.75, 4].map((from) => peakOf(file, from, from + 0.25) > 2000)).toEqual([
      false,
      true,
      false,
      true,
    ]);
  });

  test("a clip far shorter than its scenes starts again", async () => {
    const file = await rendered({ style: BARE, captions: {}, duration: 5, scale: 0.25, clipFile: threeColors() });
    expectColors(colorsOf(file, [80, 100, 149]), [BLUE, RED, GREEN]);
  });

  test("comes in with its scene's transition, under the captions and the layers", async () => {
    const style = `<style>@keyframes in { from { opacity: 0 } } div { position: absolute; width: 400px; height: 400px }</style>
      <section data-duration="1" style="background: #000"></section>
      <section data-footage data-overlap="0.8" style="animation: in 0.8s linear"><div style="background: #00f8"></div></section>
      <div style="right: 0; background: #0f0"></div>`;
    const file = await rendered({ style, captions: {}, duration: 1.2, scale: 0.25, clipFile: threeColors() });
    expectColors(colorsOf(file, [5, 18, 33]), [[0, 0, 0], [128, 0, 0], RED]);
    const frame = frameOf(file, 33, { width: 270 });
    expectColors([colorAt(frame, 50, 50), colorAt(frame, 220, 50)], [[119, 0, 136], GREEN]);
  });

  test("untagged HD is read as BT.709", async () => {
    const graph =
      "color=#c03020:s=1280x720:d=0.1,format=rgb24,scale=out_color_matrix=bt709,format=yuv420p,setparams=colorspace=unknown";
    const clipFile = synthesize(newFile(), graph);
    expect(ffprobe(clipFile).streams[0].color_space).toBeUndefined();
    const file = await rendered({ style: BARE, captions: {}, duration: 0.1, scale: 0.25, clipFile });
    expect(distance(colorsOf(file, [0])[0], [0xc0, 0x30, 0x20])).toBeLessThan(7);
  });

  test.each(["smpte2084", "arib-std-b67"])("HDR in %s is tone-mapped, also for its poster", async (transfer) => {
    const toHdr = `zscale=tin=bt709:pin=bt709:t=${transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203,format=yuv420p10le`;
    const clipFile = newFile();
    const tags = ["-color_trc", transfer, "-color_primaries", "bt2020", "-colorspace", "bt2020nc"];
    ffmpeg(
      "-f",
      "lavfi",
      "-i",
      `color=#c03020:s=64x64:d=0.5,format=gbrp,${toHdr}`,
      "-c:v",
      "libx264",
      ...tags,
      "-f",
      "mp4",
      clipFile,
    );
    const file = await rendered({ style: BARE, captions: {}, duration: 0.1, scale: 0.25, clipFile });
    const { poster } = await inspectFrames(clipFile, await probeVideo(clipFile));
    for (const color of [colorsOf(file, [0])[0], colorAt(await pixelsOf(poster), 9, 9)])
      expect(distance(color, [0xc0, 0x30, 0x20])).toBeLessThan(14);
  });

  test.each([
    ["bt709", "tv"],
    ["smpte170m", "tv"],
    ["smpte170m", "pc"],
  ])("keeps the colours of a %s clip in %s range", async (matrix, range) => {
    const graph = `color=#c03020:s=64x64:d=0.2,format=rgb24,scale=out_color_matrix=${matrix}:out_range=${range},format=yuv420p`;
    const tags = ["-colorspace", matrix, "-color_range", range];
    const clipFile = synthesize(newFile(), graph, ...tags);
    const file = await rendered({ duration: 0.1, style: BARE, captions: {}, clipFile });
    expect(distance(colorAt(frameOf(file, 0, FRAME["1:1"]), 9, 9), [0xc0, 0x30, 0x20])).toBeLessThan(7);
  });

  test("a silent clip of another shape gets sound, and is cropped, not squeezed", async () => {
    const clipFile = synthesize(newFile(), "color=black:s=320x180:d=1,drawbox=120:50:80:80:white:fill");
    const file = await rendered({ duration: 0.2, style: BARE, captions: {}, clipFile });
    expect(await probeVideo(file)).toEqual({ duration: 0.2, width: 1080, height: 1080, hasAudio: true });
    const { left, right, top, bottom } = extentOf(frameOf(file, 0, FRAME["1:1"]), (red) => red > 128);
    expect(distance([left, right, top, bottom], [300, 780, 300, 780])).toBeLessThan(3);
  });
});

test.each(RATIOS)("a rehearsal at %s passes review", async (ratio) => {
  const file = newFile();
  await rehearseClip(example("images/headphones.jpg"), { ratio, duration: 0.6 }, "REHEARSAL", file);
  expect(await reviewOf(file, { ratio, duration: 0.6 })).toEqual([]);
});

describe("ffmpeg", () => {
  test("leaves only the video, whatever its folder is called", async () => {
    const folder = `${newFile()} it's: [50%d],ü`;
    mkdirSync(folder);
    await renderVideo(videoWith({ duration: 0.1 }), join(folder, "-out"));
    expect(readdirSync(folder)).toEqual(["-out"]);
  });

  test("does not follow a playlist given as music", async () => {
    const musicFile = newFile();
    writeFileSync(musicFile, `ffconcat version 1.0\nfile ${tone(1).split("/").at(-1)}\n`);
    await expect(rendered({ musicFile })).rejects.toThrow(/ffmpeg failed/);
  });
});

test("brand files are taken or refused by their content", async () => {
  const font = readFileSync(new URL("../../../src/media/text/fonts/Inter_700Bold.ttf", import.meta.url));
  const logo = example("logo.png");
  await checkBrandFile("logo", logo);
  await checkBrandFile(
    "logo",
    Buffer.from('<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 3"><circle r="2"/></svg>'),
  );
  await expect(checkBrandFile("logo", Buffer.from("<svg><g></svg>"))).rejects.toThrow(/SVG is damaged/);
  await checkBrandFile("font", font);
  await checkBrandFile("music", readFileSync(tone(1, "mp4")));
  await expect(checkBrandFile("logo", font)).rejects.toThrow(/logo.*unsupported format/);
  await expect(checkBrandFile("font", logo)).rejects.toThrow(/font cannot be read/);
  await expect(checkBrandFile("music", logo)).rejects.toThrow(/music holds no sound/);
});
