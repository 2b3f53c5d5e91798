import { readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { fileUrl, runFfmpeg } from "../src/media/ffmpeg.ts";
import { FRAME } from "../src/media/frame.ts";
import { DRAWN_PICTURE, graphArgs, outputArgs, rawInput, SILENCE } from "../src/media/render/encoding.ts";
import { renderVideo, type Video } from "../src/media/render/render.ts";
import { builtInStyle, type Style } from "../src/media/styles/style.ts";
import { frameCount } from "../src/media/styles/timeline.ts";
import { BUILT_IN_STYLES } from "../src/plan/wanted.ts";
import { type Figure, ratioOfRounds } from "./figure.ts";
import { childrenOf, cpuSecondsWithChildren, megabytes } from "./process-use.ts";

const own = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** A scene, a cutout and a packshot. */
const PHOTOS = ["lamp.jpg", "mug.png", "headphones.jpg"].map((name) => own(`../examples/images/${name}`));
const LIMIT = { timeLimit: 600 };

const ROUNDS = 3;

function videoOf(style: Style, photos: string[]): Video {
  const captions = {
    ...{ headline: "New this spring", title: "Studio headphones", price: "€129.00", former_price: "€169.00" },
    ...{ badge: "−23%", features: ["Soft ear pads", "40 hours a charge", "Folds flat"], cta: "Shop now" },
  };
  return {
    design: { style, colors: { color: "#0b6b5a" }, logo: readFileSync(own("../examples/logo.png")), fonts: [] },
    script: { ratio: "9:16", duration: 6, locale: "en-US", captions },
    photos: photos.map((file) => readFileSync(file)),
  };
}

async function cpuOf(work: () => Promise<unknown>): Promise<number> {
  const before = cpuSecondsWithChildren();
  await work();
  return cpuSecondsWithChildren() - before;
}

/** The renderer process and its ffmpeg together, at their highest, without the libraries that all processes share. */
async function peakMemoryOf(work: () => Promise<unknown>): Promise<number> {
  let peak = 0;
  const timer = setInterval(() => {
    const tree = childrenOf(process.pid).flatMap((pid) =>
      childrenOf(pid).length > 0 ? [pid, ...childrenOf(pid)] : [],
    );
    try {
      peak = Math.max(
        peak,
        tree.reduce((sum, pid) => sum + megabytes(pid, "RssAnon"), 0),
      );
    } catch {
      // One has just ended.
    }
  }, 20);
  await work().finally(() => clearInterval(timer));
  return peak;
}

/** CPU seconds to draw and encode the video, and for ffmpeg to encode its frames from a raw file with the same settings. */
async function measure(video: Video, folder: string) {
  const [file, raw] = [join(folder, "video"), fileUrl(join(folder, "frames"))];
  let bitRate = 0;
  const memory = await peakMemoryOf(async () => {
    ({ bitRate } = await renderVideo(video, file));
  });
  await runFfmpeg(["-i", fileUrl(file), "-f", "rawvideo", "-y", raw], LIMIT);
  const encodeOnly = [
    ...rawInput(FRAME[video.script.ratio], "yuv420p", raw),
    ...graphArgs(DRAWN_PICTURE, SILENCE, frameCount(video.script.duration)),
    ...outputArgs(file, bitRate),
  ];
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    // With a byte more they count as new photos, as the next product's would.
    const photos = video.photos.map((bytes) => Buffer.concat([bytes, Buffer.alloc(round + 1)]));
    rounds.push([
      await cpuOf(() => renderVideo({ ...video, photos }, file)),
      await cpuOf(() => runFfmpeg(encodeOnly, LIMIT)),
    ]);
  }
  return { rounds, memory };
}

/** The busy ad has all three photos. A built-in style is given each in turn, and its figure is of the three videos. */
export async function benchRender({ style = own("busy-ad.html"), photo: photos = PHOTOS }): Promise<Figure[]> {
  const ad = { name: basename(style), html: readFileSync(style, "utf8"), files: {} };
  const loads = [
    [videoOf(ad, photos)],
    ...BUILT_IN_STYLES.map((name) => photos.map((photo) => videoOf(builtInStyle(name), [photo]))),
  ];
  const folder = await mkdtemp(join(tmpdir(), "reelqueue-bench-"));
  const figures: Figure[] = [];
  let peak = 0;
  try {
    for (const videos of loads) {
      const runs = [];
      for (const video of videos) runs.push(await measure(video, folder));
      peak = Math.max(peak, ...runs.map(({ memory }) => memory));
      const meanOf = (round: number, side: number) =>
        runs.reduce((sum, { rounds }) => sum + rounds[round][side], 0) / runs.length;
      const rounds = Array.from({ length: ROUNDS }, (_, round) => [meanOf(round, 0), meanOf(round, 1)]);
      const name = `a 6 s video in ${videos[0].design.style.name}, against encoding alone`;
      figures.push(ratioOfRounds(name, rounds, "CPU-s", { atMost: 2.2 }));
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  return [...figures, { name: "peak memory of one render, with its ffmpeg", value: peak, unit: "MB", atMost: 400 }];
}
