import { FRAME } from "../frame.ts";
import { type CaptionProblem, renderStills, type Video } from "./render.ts";
import { inRenderer } from "./renderers.ts";

const FRAMES_SHOWN = 6;
const FRAME_WIDTH = { upright: 270, wide: 320 };

/** A JPEG with a labelled row of frames for each video, and what is amiss with each one's captions. */
export async function contactSheet(
  rows: { label: string; video: Video }[],
): Promise<{ jpeg: Buffer; problems: CaptionProblem[][] }> {
  const drawn = await Promise.all(
    rows.map(async ({ label, video }) => {
      const { width, height } = FRAME[video.script.ratio];
      const scale = FRAME_WIDTH[width > height ? "wide" : "upright"] / width;
      return { label, ...(await renderStills({ ...video, scale }, FRAMES_SHOWN)) };
    }),
  );
  const jpeg = await inRenderer("drawContactSheet", [drawn, rows[0]?.video.design.fonts ?? []]);
  return { jpeg, problems: drawn.map(({ problems }) => problems) };
}
