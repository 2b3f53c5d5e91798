import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import sharp from "sharp";
import { afterAll } from "vitest";
import { measureCaptions, renderStills } from "../../src/media/render/render.ts";
import { builtInStyle } from "../../src/media/styles/style.ts";
import { isBuiltIn } from "../../src/plan/wanted.ts";

export const example = (name: string) => readFileSync(new URL(`../../examples/${name}`, import.meta.url));

export const ffmpeg = (...args: string[]) =>
  execFileSync("ffmpeg", ["-v", "error", "-y", ...args], { maxBuffer: 2 ** 30 });

export const ffprobe = (file: string) =>
  JSON.parse(execFileSync("ffprobe", ["-v", "error", "-show_streams", "-show_format", "-of", "json", file]).toString());

/** Gives names in a folder that is removed after the file's tests. Like stored files, they have no extension. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "reelqueue-media-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  let count = 0;
  return () => join(folder, `file-${count++}`);
}

/** Encodes a filter graph of ffmpeg's own sources. */
export function synthesize(file: string, graph: string, ...args: string[]) {
  const format = ["-pix_fmt", "yuv420p", "-movflags", "+faststart", "-f", "mp4"];
  ffmpeg("-f", "lavfi", "-i", graph, "-c:v", "libx264", "-preset", "ultrafast", ...args, ...format, file);
  return file;
}

export const svg = (width: number, height: number, body: string) =>
  sharp(Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">${body}</svg>`));

export const flat = (background: string, width = 300, height = 300) =>
  sharp({ create: { width, height, channels: 3, background } });

export const pixelsOf = async (image: Buffer) => {
  const { data, info } = await sharp(image).ensureAlpha().raw().toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height };
};

export function frameOf(file: string, index: number, size) {
  const data = ffmpeg(
    "-i",
    file,
    "-vf",
    `select=eq(n\\,${index}),scale=flags=accurate_rnd+full_chroma_int`,
    "-frames:v",
    "1",
    "-pix_fmt",
    "rgba",
    "-f",
    "rawvideo",
    "-",
  );
  return { data, ...size };
}

export const colorAt = ({ data, width }, x: number, y: number) => [
  ...data.subarray((y * width + x) * 4).subarray(0, 3),
];

export const distance = (one: number[], other: number[]) =>
  Math.max(...one.map((level, channel) => Math.abs(level - other[channel])));

/** The box around the pixels that pass `test`, and how many do. */
export function extentOf({ data, width }, test: (red: number, green: number, blue: number) => boolean) {
  const extent = { left: Infinity, top: Infinity, right: -1, bottom: -1, count: 0 };
  for (let at = 0; at < data.length; at += 4) {
    if (!test(data[at], data[at + 1], data[at + 2])) continue;
    const x = (at / 4) % width;
    const y = Math.floor(at / 4 / width);
    extent.left = Math.min(extent.left, x);
    extent.top = Math.min(extent.top, y);
    extent.right = Math.max(extent.right, x + 1);
    extent.bottom = y + 1;
    extent.count++;
  }
  return extent;
}

export const SHORT = {
  headline: "New this spring",
  title: "Mug",
  price: "€19.90",
  former_price: "€24.90",
  cta: "Shop now",
};

/** A video to render. `style` is a built-in one's name, or HTML. */
export function videoWith(changes) {
  const { style = "bold", files = {}, color, logo, fonts = [], photos, ...rest } = changes;
  const { ratio = "1:1", duration = 0.5, locale = "en-US", captions = SHORT, footage, ...others } = rest;
  const own = isBuiltIn(style) ? builtInStyle(style) : { name: "own.html", html: style, files };
  return {
    design: { style: own, colors: { color }, logo, fonts },
    script: { ratio, duration, locale, captions, footage },
    photos: photos ?? [example("images/mug.png")],
    ...others,
  };
}

export async function stillOf(changes, frame = 0) {
  return (await renderStills(videoWith(changes), [frame])).stills[0];
}

/** What the renderer finds amiss with the captions, as "price is cut off". */
export async function problemsOf(changes) {
  const { design, script, photos } = videoWith(changes);
  return (await measureCaptions(design, script, photos.length)).map(({ caption, problem }) => `${caption} ${problem}`);
}

export const isRed = (red, green, blue) => red > 200 && green < 80 && blue < 80;
export const isDark = (red, green, blue) => red + green + blue < 200;
