import { mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Ratio } from "../../plan/wanted.ts";
import { runFfmpeg } from "../ffmpeg.ts";
import { FPS, FRAME } from "../frame.ts";
import { probeVideo } from "../inspect/probe.ts";
import { drawArtwork, drawCaptions } from "./artwork.ts";
import { film, frameCount } from "./camera.ts";
import {
  BIT_RATE,
  CLIP_SOUND,
  clipPicture,
  graphArgs,
  music,
  outputArgs,
  SILENCE,
  type Stream,
  stagedPicture,
} from "./encoding.ts";
import type { Layout } from "./layout.ts";
import { overlayFilters, overlayInputs, writeOverlays } from "./overlays.ts";
import { drawRehearsal } from "./rehearsal.ts";
import type { Scene } from "./scene.ts";

export type { Scene };

interface Encoding {
  frames: number;
  picture: Stream;
  /** The frames, where the picture is raw. */
  feed?: Iterable<Uint8Array>;
  captions: Omit<Layout, "stage">;
  sound: Stream;
  musicFile?: string;
  bitRate: number;
}

/** Photos that would get less time than this are left out. */
const SHORTEST_SCENE_SECONDS = 1.5;

/** `outFile` appears whole or not at all. */
export async function renderVideo(scene: Scene, outFile: string, signal?: AbortSignal): Promise<void> {
  const { source, duration, musicFile } = scene;
  const size = FRAME[scene.ratio];
  const frames = frameCount(duration);
  const common = { frames, musicFile };
  if ("clipFile" in source) {
    const clip = await probeVideo(source.clipFile);
    const picture = clipPicture(source.clipFile, clip, size, duration);
    const sound = clip.hasAudio ? CLIP_SOUND : SILENCE;
    const captions = await drawCaptions(scene);
    return encode({ ...common, picture, captions, sound, bitRate: BIT_RATE.footage }, outFile, signal);
  }
  const photos = source.photos.slice(0, Math.max(1, Math.floor(duration / SHORTEST_SCENE_SECONDS)));
  const artwork = await drawArtwork(scene, photos);
  const filmed = { picture: stagedPicture(artwork.stage, size), feed: film(artwork, frames), captions: artwork };
  return encode({ ...common, ...filmed, sound: SILENCE, bitRate: BIT_RATE.photos }, outFile, signal);
}

/** Stands in for bought footage: the photo in motion, small, and marked so that nobody posts it by mistake. */
export async function renderRehearsal(
  photo: Buffer,
  shape: { ratio: Ratio; duration: number },
  outFile: string,
  signal?: AbortSignal,
): Promise<void> {
  const { size, staging, marks } = await drawRehearsal(photo, shape.ratio);
  const frames = frameCount(shape.duration);
  const filmed = { picture: stagedPicture(staging.stage, size), feed: film(staging, frames), captions: { marks } };
  return encode({ frames, ...filmed, sound: SILENCE, bitRate: BIT_RATE.rehearsal }, outFile, signal);
}

async function encode(encoding: Encoding, outFile: string, signal?: AbortSignal): Promise<void> {
  const { picture, frames } = encoding;
  const duration = frames / FPS;
  const folder = await mkdtemp(join(dirname(outFile), ".render-"));
  try {
    const overlays = await writeOverlays(encoding.captions, frames, folder);
    const sound = encoding.musicFile ? music(encoding.musicFile, overlays.length + 1, duration) : encoding.sound;
    const filters = [`${picture.filter}[picture0]`, ...overlayFilters(overlays)];
    const draft = join(folder, "video");
    const args = [
      ...picture.input,
      ...overlayInputs(overlays),
      ...sound.input,
      ...graphArgs(filters, `[picture${overlays.length}]`, sound, frames),
      ...outputArgs(draft, encoding.bitRate),
    ];
    await runFfmpeg(args, { timeLimit: 120 + duration * 30, signal, input: encoding.feed });
    await rename(draft, outFile);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
