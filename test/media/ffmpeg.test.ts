import { execFileSync } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Refusal } from "../../src/base/errors.ts";
import { assertFfmpeg, runFfmpeg } from "../../src/media/ffmpeg.ts";
import { probeVideo } from "../../src/media/inspect/probe.ts";
import { inspectFrames } from "../../src/media/inspect/review.ts";
import { renderVideo } from "../../src/media/render/render.ts";
import { scratch, synthesize, videoWith } from "./support.ts";

const ENDLESS = ["-re", "-f", "lavfi", "-i", "anullsrc", "-f", "null", "-"];
const CORES = availableParallelism();

const newFile = scratch();
const running = new Set();
let mostAtOnce = 0;
subscribe("child_process", ({ process: child }) => {
  child.on("spawn", () => {
    if (child.spawnfile === "ffmpeg") mostAtOnce = Math.max(mostAtOnce, running.add(child).size);
  });
  child.on("close", () => running.delete(child));
});

afterEach(() => vi.unstubAllEnvs());

const signalling = (name) => () => [...running][0].kill(name);

describe.each([
  ["Ctrl-C", signalling("SIGINT"), /stopped by a signal/],
  ["SIGTERM", signalling("SIGTERM"), /stopped by a signal/],
  ["SIGKILL", signalling("SIGKILL"), /stopped by a signal/],
  ["an abort", (controller) => controller.abort(new Error("lease lost")), /lease lost/],
])("%s", (_, stop, reason) => {
  // A named pipe holds ffmpeg at a chosen byte. Half of the video is more than the pipe takes in unread.
  test.each([
    ["opens", 0],
    ["decodes", 0.5],
  ])("while a review %s a good video is an error, not a verdict", async (_, share) => {
    const video = synthesize(newFile(), "testsrc2=s=180x320:r=24:d=12");
    const bytes = readFileSync(video);
    const pipe = newFile();
    execFileSync("mkfifo", [pipe]);
    const controller = new AbortController();
    const outcome = inspectFrames(pipe, await probeVideo(video), { isOurs: true, signal: controller.signal }).catch(
      (error) => error,
    );
    const writer = await open(pipe, "w");
    await writer.writeFile(bytes.subarray(0, bytes.length * share));
    stop(controller);
    await writer.close();
    expect(await outcome).toMatchObject({ message: expect.stringMatching(reason) });
  });
});

test("an abort ends a render with an error, and leaves nothing", async () => {
  const folder = newFile();
  mkdirSync(folder);
  const controller = new AbortController();
  const render = renderVideo(videoWith({ duration: 60, captions: {} }), join(folder, "out"), controller.signal);
  await expect.poll(() => readdirSync(folder, { recursive: true }).join()).toMatch(/video/);
  controller.abort(new Error("lease lost"));
  await expect(render).rejects.toThrow("lease lost");
  expect(readdirSync(folder)).toEqual([]);
});

test("no more run at once than there are cores", async () => {
  mostAtOnce = 0;
  await Promise.all(
    Array.from({ length: CORES + 4 }, () =>
      runFfmpeg([...ENDLESS.slice(1, 5), "-t", "1", "-f", "null", "-"], { timeLimit: 60 }),
    ),
  );
  expect(mostAtOnce).toBe(CORES);
});

test("an abort does not wait for a free core", async () => {
  const [busy, waiting] = [new AbortController(), new AbortController()];
  const run = ({ signal }) => runFfmpeg(ENDLESS, { timeLimit: 600, signal });
  const others = Promise.allSettled(Array.from({ length: CORES }, () => run(busy)));
  const last = run(waiting);
  waiting.abort(new Error("lease lost"));
  await expect(last).rejects.toThrow("lease lost");
  busy.abort();
  await others;
  await assertFfmpeg();
  expect(running.size).toBe(0);
});

test("is killed at its time limit", async () => {
  await expect(runFfmpeg(ENDLESS, { timeLimit: 0.2 })).rejects.toThrow(/did not finish within 0.2 s/);
});

test("a failure is told by its complaints alone", async () => {
  const failure = runFfmpeg(["-f", "lavfi", "-i", "anullsrc", "-c:a", "nonesuch", "-f", "null", "-"], {
    timeLimit: 60,
  });
  await expect(failure).rejects.toThrow(/^ffmpeg failed: Unknown encoder 'nonesuch'/);
});

test("when missing, is refused with the command that installs it", async () => {
  vi.stubEnv("PATH", newFile());
  const error = await assertFfmpeg().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Refusal);
  expect(error.message).toMatch(/not on PATH.*install/);
});
