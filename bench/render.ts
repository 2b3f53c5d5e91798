import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileUrl, runFfmpeg } from "../src/media/ffmpeg.ts";
import { FRAME } from "../src/media/frame.ts";
import { frameCount } from "../src/media/render/camera.ts";
import { BIT_RATE, graphArgs, outputArgs, rawInput, SILENCE } from "../src/media/render/encoding.ts";
import { renderVideo, type Scene } from "../src/media/render/render.ts";
import { cpuSeconds } from "./process-use.ts";

const PHOTOS = ["mug.png", "headphones.jpg", "lamp.jpg"];
const LIMIT = { timeLimit: 600 };
/** On a shared host the same work can take half as much CPU again, and never less. So the least of these counts. */
const ROUNDS = 4;

const example = (name: string) => readFile(new URL(`../examples/${name}`, import.meta.url));

async function cpuOf(work: () => Promise<unknown>): Promise<number> {
  const before = cpuSeconds();
  await work();
  return cpuSeconds() - before;
}

async function sceneOf(photo: string): Promise<Scene> {
  return {
    ratio: "9:16",
    duration: 6,
    locale: "en-US",
    style: "bold",
    color: "#0b6b5a",
    logo: await example("logo.png"),
    captions: {
      headline: "New this spring",
      title: "Wireless studio headphones",
      price: "€129.00",
      former_price: "€169.00",
      cta: "Shop now",
    },
    source: { photos: [await example(`images/${photo}`)] },
  };
}

/**
 * CPU seconds for a 6 s 1080x1920 video from a photo, and for ffmpeg to encode that video's frames from a raw file
 * with the same settings. Each is the mean over a cutout, a photo on white and a scene.
 */
export async function benchRender(): Promise<{ ours: number; baseline: number }> {
  const folder = await mkdtemp(join(tmpdir(), "reelqueue-bench-"));
  const video = join(folder, "video");
  const raw = fileUrl(join(folder, "frames"));
  const result = { ours: 0, baseline: 0 };
  try {
    for (const photo of PHOTOS) {
      const scene = await sceneOf(photo);
      await renderVideo(scene, video);
      await runFfmpeg(["-i", fileUrl(video), "-f", "rawvideo", "-y", raw], LIMIT);
      const encodeOnly = [
        ...rawInput(FRAME[scene.ratio], "yuv420p", raw),
        ...graphArgs([], "[0:v]", SILENCE, frameCount(scene.duration)),
        ...outputArgs(video, BIT_RATE.photos),
      ];
      const [ours, baseline] = [[], []];
      for (let round = 0; round < ROUNDS; round++) {
        ours.push(await cpuOf(() => renderVideo(scene, video)));
        baseline.push(await cpuOf(() => runFfmpeg(encodeOnly, LIMIT)));
      }
      result.ours += Math.min(...ours) / PHOTOS.length;
      result.baseline += Math.min(...baseline) / PHOTOS.length;
    }
    return result;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
