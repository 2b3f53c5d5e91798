import { readFileSync, writeFileSync } from "node:fs";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { probeVideo, UnreadableVideo } from "../../../src/media/inspect/probe.ts";
import { factProblems, inspectFrames } from "../../../src/media/inspect/review.ts";
import { colorAt, distance, ffmpeg, pixelsOf, scratch, synthesize } from "../support.ts";

const newFile = scratch();
const MOVING = "testsrc2=s=180x320:r=24:d=4";
const STILL = "smptebars=s=180x320:r=24:d=4";

function written(bytes) {
  const file = newFile();
  writeFileSync(file, bytes);
  return file;
}

const inspect = async (file) => inspectFrames(file, await probeVideo(file));
const problemsOf = async (graph) => (await inspect(synthesize(newFile(), graph))).problems;

describe("probeVideo", () => {
  test("gives the picture's duration, not the sound's", async () => {
    const file = synthesize(newFile(), `${MOVING}[out0];sine=d=6[out1]`);
    expect(await probeVideo(file)).toEqual({ duration: 4, width: 180, height: 320, hasAudio: true });
  });

  test("gives the displayed size", async () => {
    const facts = await probeVideo(synthesize(newFile(), `${MOVING},setsar=2`));
    expect(facts).toEqual({ duration: 4, width: 360, height: 320, hasAudio: false });
  });

  test("refuses what is no video", async () => {
    const sound = newFile();
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", "-f", "mp4", sound);
    const head = readFileSync(synthesize(newFile(), MOVING)).subarray(0, 200);
    for (const file of [written(""), written("<html>Expired</html>"), written(head), sound]) {
      await expect(probeVideo(file)).rejects.toThrow(UnreadableVideo);
    }
  });

  test("notices a missing end without decoding", async () => {
    const bytes = readFileSync(synthesize(newFile(), MOVING));
    await expect(probeVideo(written(bytes.subarray(0, bytes.length - 200)))).rejects.toThrow(/cut off/);
  });

  test("does not blame the video for a missing file", async () => {
    await expect(probeVideo(newFile())).rejects.toMatchObject({ code: "ENOENT" });
  });
});

describe("factProblems", () => {
  const problems = (width, height, duration, ratio = "9:16") =>
    factProblems({ width, height, duration, hasAudio: false }, { ratio, duration: 5 });

  test("takes what real models return", () => {
    expect([...problems(704, 1248, 5.04), ...problems(496, 864, 4.8), ...problems(1920, 1088, 5.37, "16:9")]).toEqual(
      [],
    );
  });

  test("names a wrong duration or ratio", () => {
    expect(problems(720, 1280, 4)).toEqual(["the duration is 4 s, not 5 s"]);
    expect(problems(720, 960, 5, "4:5")).toEqual(["the picture is 720x960, not the aspect ratio 4:5"]);
  });
});

describe("inspectFrames", () => {
  test.each([
    ["a moving picture", MOVING],
    ["fades at both ends", `${MOVING},fade=in:0:24,fade=out:72:24`],
    [
      "a dark product on black",
      "color=black:s=180x320:r=24:d=4[a];color=#222222:s=60x60:r=24:d=4[b];[a][b]overlay=t*8:90",
    ],
    ["a drift of two pixels a second", "smptebars=s=800x1280:r=6:d=4,crop=720:1280:t*2:0"],
    ["a held last second", "testsrc2=s=180x320:r=24:d=3,tpad=stop_mode=clone:stop_duration=1"],
  ])("passes %s", async (_, graph) => {
    expect(await problemsOf(graph)).toEqual([]);
  });

  test.each([
    ["black throughout", "color=black:s=180x320:r=24:d=4", /black for 4 s of 4 s/],
    ["going black", `${MOVING},fade=out:24:1`, /black for/],
    ["frozen throughout", STILL, /frozen for 4 s of 4 s/],
    ["frozen under grain", "smptebars=s=720x1280:r=5:d=2,noise=c0s=4:c0f=t", /frozen/],
    ["freezing early", "testsrc2=s=180x320:r=24:d=1,tpad=stop_mode=clone:stop_duration=3", /frozen for 3/],
  ])("catches %s", async (_, graph, problem) => {
    expect(await problemsOf(graph)).toEqual([expect.stringMatching(problem)]);
  });

  test("catches a file whose headers are whole but whose frames are not", async () => {
    const whole = synthesize(newFile(), MOVING);
    const bytes = readFileSync(whole);
    const problems = async (damaged) =>
      (await inspectFrames(written(damaged), await probeVideo(whole))).problems.join();
    expect(await problems(bytes.subarray(0, bytes.length / 2))).toMatch(/cut off after [\d.]+ s of 4 s/);
    expect(await problems(bytes.subarray(0, bytes.length - 200))).toMatch(/does not decode/);
    expect(await problems(bytes.fill(0, bytes.indexOf("mdat") + 4))).toMatch(/does not decode/);
  });

  test("writes a poster in the video's shape and colours", async () => {
    const graph = "color=#c03020:s=180x320:d=1,format=rgb24,scale=out_color_matrix=bt709,format=yuv420p";
    const { poster } = await inspect(synthesize(newFile(), graph, "-colorspace", "bt709"));
    expect(await sharp(poster).metadata()).toMatchObject({ format: "jpeg", width: 540, height: 960 });
    expect(distance(colorAt(await pixelsOf(poster), 9, 9), [0xc0, 0x30, 0x20])).toBeLessThan(6);
  });

  test("does not follow a playlist to another file", async () => {
    const other = synthesize(newFile(), MOVING);
    const list = written(`ffconcat version 1.0\nfile ${other.split("/").at(-1)}\n`);
    expect(await inspectFrames(list, await probeVideo(other))).toEqual({
      problems: [expect.stringMatching(/does not decode/)],
      poster: undefined,
    });
  });
});
