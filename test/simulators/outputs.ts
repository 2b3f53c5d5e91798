import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import sharp from "sharp";

const CACHE = fileURLToPath(new URL("../../node_modules/.cache/simulated-outputs", import.meta.url));
const footage = new Map<string, Promise<Buffer>>();

/** ffmpeg's source for each picture, up to its size. */
const SOURCES = { moving: "testsrc2=", frozen: "smptebars=", black: "color=color=black:" };

export type Picture = keyof typeof SOURCES;

/** A small MP4, by default with real motion. Each shape is encoded once and kept on disk for later runs. */
export function footageOf(
  ratio: string,
  seconds: number,
  shortSide: number,
  picture: Picture = "moving",
): Promise<Buffer> {
  const sides = ratio.split(":").map(Number);
  const size = sides.map((side) => 2 * Math.round((side * shortSide) / Math.min(...sides) / 2)).join("x");
  const name = `${picture}-${size}-${seconds}s`;
  if (!footage.has(name)) footage.set(name, encode(join(CACHE, `${name}.mp4`), picture, size, seconds));
  return footage.get(name);
}

/** Players skip a `free` box, so this makes a task's bytes its own and leaves the video as it is. */
export function signatureOf(task: string): Buffer {
  const box = Buffer.from(`....free${task}`);
  box.writeUInt32BE(box.length);
  return box;
}

export function padded(footage: Buffer, bytes: number): Buffer {
  return bytes > 0 ? Buffer.concat([footage, signatureOf(" ".repeat(bytes))]) : footage;
}

async function encode(file: string, picture: Picture, size: string, seconds: number) {
  if (!existsSync(file)) {
    await mkdir(CACHE, { recursive: true });
    const draft = `${file}.${randomUUID()}.mp4`;
    const source = ["-f", "lavfi", "-i", `${SOURCES[picture]}size=${size}:rate=24:duration=${seconds}`];
    const codec = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "38", "-pix_fmt", "yuv420p"];
    await promisify(execFile)("ffmpeg", ["-v", "error", ...source, ...codec, "-movflags", "+faststart", draft]);
    await rename(draft, file);
  }
  return readFile(file);
}

/** A WAV file with a tone during each span of seconds. */
export function voiceOf(spans: number[][], seconds: number, { level = 0.3, hertz = 440 } = {}): Buffer {
  const RATE = 8000;
  const samples = Int16Array.from({ length: seconds * RATE }, (_, at) => {
    const isHeard = spans.some(([from, until]) => at >= from * RATE && at < until * RATE);
    return isHeard ? 32767 * level * Math.sin((2 * Math.PI * hertz * at) / RATE) : 0;
  });
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const format = words(16, 0x10001, RATE, 2 * RATE, 0x100002);
  const parts = [
    "RIFF",
    words(36 + samples.byteLength),
    "WAVEfmt ",
    format,
    "data",
    words(samples.byteLength),
    samples.buffer,
  ];
  return Buffer.concat(parts.map((part) => Buffer.from(part)));
}

export function cutOutOf(background: string): Promise<Buffer> {
  const clear = { top: 40, bottom: 40, left: 40, right: 40, background: "#0000" };
  return sharp({ create: { width: 240, height: 240, channels: 4, background } })
    .extend(clear)
    .png()
    .toBuffer();
}
