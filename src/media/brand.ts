import { Refusal } from "../base/errors.ts";
import { withTemporaryFile } from "../base/temporary-file.ts";
import { tryFfmpeg, untrustedInput } from "./ffmpeg.ts";
import { inRenderer } from "./render/renderers.ts";
import { BadStyle } from "./styles/style.ts";
import { openFont } from "./text/coverage.ts";

/** Refuses a brand file that the renderer could not use, before any video depends on it. */
export async function checkBrandFile(kind: "logo" | "font" | "music", bytes: Buffer): Promise<void> {
  if (kind === "font") openFont(bytes);
  else if (kind === "logo") await checkLogo(bytes);
  else await checkMusic(bytes);
}

async function checkLogo(bytes: Buffer): Promise<void> {
  const problem = await inRenderer("inspectLogo", [bytes]).catch((error) =>
    error instanceof BadStyle ? error.message : Promise.reject(error),
  );
  if (problem) throw new Refusal(`The brand logo cannot be used: ${problem}.`);
}

async function checkMusic(bytes: Buffer): Promise<void> {
  // An M4A may keep its index at the end, which ffmpeg cannot reach through a pipe.
  const firstSecond = ["-map", "0:a:0", "-t", "1", "-f", "s16le", "pipe:1"];
  const { outputs, failure } = await withTemporaryFile(bytes, (file) =>
    tryFfmpeg([...untrustedInput("audio", file), ...firstSecond], { timeLimit: 60 }),
  );
  if (failure !== undefined || outputs[0].length === 0)
    throw new Refusal("The brand music holds no sound that can be read. Use an MP3, M4A, AAC, WAV, FLAC or Ogg file.");
}
