import { tryFfmpeg, untrustedInput } from "../ffmpeg.ts";
import type { Size } from "../frame.ts";

const HDR_TRANSFERS = ["smpte2084", "arib-std-b67"];
/** Video with more lines than this is HD. */
const STANDARD_LINES = 576;

/** 203 nits is the white of HDR (ITU-R BT.2408). Möbius leaves all that is well below it as it is. */
const TONE_MAP = [
  "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709",
  "tonemap=mobius:param=0.7:desat=0",
  "zscale=t=bt709:m=bt709:r=tv,format=yuv420p",
].join(",");

/** ffmpeg's decoder knows the tags of both the container and the stream. */
async function tagsOf(file: string, signal?: AbortSignal): Promise<Record<string, string>> {
  const tags: Record<string, string> = {};
  const onLog = (line: string) => {
    for (const [, name = "", value = ""] of line.matchAll(/\bcolor_(space|trc):([\w-]+)/g)) tags[name] = value;
  };
  const firstFrame = ["-map", "0:v:0", "-frames:v", "1", "-vf", "showinfo=checksum=0", "-f", "null", "-"];
  await tryFfmpeg(["-threads", "1", ...untrustedInput("video", file), ...firstFrame], { timeLimit: 60, signal, onLog });
  return tags;
}

/** The filters that read a clip's colours as a player would. The last is `scale`, open for its output's options. */
export async function colorReader(file: string, { width, height }: Size, signal?: AbortSignal): Promise<string> {
  const { space = "unknown", trc = "unknown" } = await tagsOf(file, signal);
  if (HDR_TRANSFERS.includes(trc)) return `${TONE_MAP},scale=in_color_matrix=bt709`;
  // ffmpeg alone would take every untagged video for BT.601.
  const isUntaggedHd = space === "unknown" && Math.min(width, height) > STANDARD_LINES;
  return `scale=in_color_matrix=${isUntaggedHd ? "bt709" : "auto"}`;
}
