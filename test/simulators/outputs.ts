import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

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
