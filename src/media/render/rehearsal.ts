import type { Ratio } from "../../plan/wanted.ts";
import { tryFfmpeg } from "../ffmpeg.ts";
import { decode, fromPixels, layer, toPixels } from "../photos/decode.ts";
import type { Design } from "../styles/style.ts";
import { BARE_FOOTAGE, renderStills, renderVideo } from "./render.ts";

/* What the sandbox gives in place of what is bought. Each is marked, so that nobody posts it by mistake. */

const LETTERS_A_SECOND = 16;

const STAMP: Design = {
  style: {
    name: "stamp",
    html: '<section style="display: flex; align-items: center; justify-content: center; background: #111; color: #fff; font: 700 150px var(--font-text)">{{ captions.label }}</section>',
    files: {},
  },
  colors: {},
  fonts: [],
};

/** A half-size clip that zooms in on the photo. */
export async function rehearseClip(
  photo: Buffer,
  shape: { ratio: Ratio; duration: number },
  standInLabel: string,
  outFile: string,
  signal?: AbortSignal,
): Promise<void> {
  const script = { ...shape, locale: "en", captions: {} };
  await renderVideo({ design: BARE_FOOTAGE, script, photos: [photo], scale: 0.5, standInLabel }, outFile, signal);
}

/** The photo with a stamp in its middle, where no crop takes it off. */
export async function rehearsePhoto(photo: Buffer, label: string, outFile: string): Promise<void> {
  const script = { ratio: "1:1" as const, duration: 1, locale: "en", captions: { label } };
  const [pixels, { stills }] = await Promise.all([
    decode(photo, 1440),
    renderStills({ design: STAMP, script, photos: [], scale: 0.5 }, [0]),
  ]);
  const width = Math.ceil(Math.min(pixels.width, pixels.height) / 3);
  const stamp = await toPixels(fromPixels(stills[0] as (typeof stills)[number]).resize(width, Math.ceil(width / 5)));
  const middle = { x: (pixels.width - stamp.width) >> 1, y: (pixels.height - stamp.height) >> 1 };
  await fromPixels(pixels)
    .composite([layer(stamp, middle)])
    .png()
    .toFile(outFile);
}

/** Beeps for as long as the text would take to say, as FLAC. */
export async function rehearsedVoice(text: string): Promise<Buffer> {
  const seconds = Math.min(60, Math.max(0.6, text.length / LETTERS_A_SECOND)).toFixed(2);
  const beeps = `aevalsrc='0.3*sin(2*PI*(330+55*mod(floor(4*t),3))*t)*abs(sin(4*PI*t))':s=16000:d=${seconds}`;
  const { outputs, failure } = await tryFfmpeg(["-f", "lavfi", "-i", beeps, "-f", "flac", "pipe:1"], { timeLimit: 60 });
  if (failure !== undefined) throw new Error(`ffmpeg failed: ${failure}`);
  return outputs[0];
}
