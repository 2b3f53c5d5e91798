import { mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Cue } from "../../lifecycle/job.ts";
import type { WantedVideo } from "../../plan/wanted.ts";
import type { CaptionProblem } from "../layout/legibility.ts";
import type { Script } from "../layout/storyboard.ts";
import { timesWith } from "../sound/mix.ts";
import { type Design, namingStyle } from "../styles/style.ts";
import { withSmallPhotos } from "./large-photos.ts";
import { inRenderer } from "./renderers.ts";
import type { Drawn, Video } from "./tasks.ts";

export type { CaptionProblem, Script, Video };

/** Until there is a `voice`, one line stands for its subtitles, so that the style leaves room for them. */
export function scriptOf(
  video: Pick<WantedVideo, "ratio" | "duration" | "locale" | "captions" | "footage" | "inputs">,
  voice?: { duration?: number; cues?: Cue[] },
): Script {
  const { ratio, duration, locale, captions = {}, footage = duration, inputs } = video;
  const draft = inputs?.voice ? { cues: [{ text: "[voice]", start: 0, end: duration }] } : undefined;
  return {
    ratio,
    duration,
    locale,
    captions,
    footage: inputs?.clip ? footage : undefined,
    ...timesWith(duration, voice ?? draft),
  };
}

function blaming<Result>({ style }: { style: { name: string } }, work: Promise<Result>): Promise<Result> {
  return work.catch((error) => Promise.reject(namingStyle(style.name, error)));
}

/** `outFile` appears whole or not at all. */
export async function renderVideo(video: Video, outFile: string, signal?: AbortSignal): Promise<Drawn> {
  const folder = await mkdtemp(join(dirname(outFile), ".render-"));
  try {
    const draft = join(folder, "video");
    const drawn = await blaming(video.design, inRenderer("drawVideo", [await withSmallPhotos(video), draft], signal));
    await rename(draft, outFile);
    return drawn;
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** `frames` are those to draw, or how many to choose from across the video. */
export async function renderStills(video: Video, frames: number | number[]) {
  return blaming(video.design, inRenderer("drawStills", [await withSmallPhotos(video), frames]));
}

export function measureCaptions(design: Design, script: Script, photos: number): Promise<CaptionProblem[]> {
  return blaming(design, inRenderer("measureCaptions", [design, script, photos]));
}

/** The files and captions that a style names, and what is wrong with those names. */
export function outlineStyle(style: { name: string; html: string }) {
  return blaming({ style }, inRenderer("outlineStyle", [style.html]));
}

export function inspectStyle(design: Design, scripts: Script[]) {
  return blaming(design, inRenderer("inspectStyle", [design, scripts]));
}

/** Draws nothing over the footage. */
export const BARE_FOOTAGE: Design = {
  style: { name: "footage", html: "<section data-footage></section>", files: {} },
  colors: { background: "#dfe3ea" },
  fonts: [],
};
