import type { Ratio } from "../../plan/wanted.ts";
import { tryFfmpeg, untrustedInput } from "../ffmpeg.ts";
import { aspectOf, FPS, fitInside, inSeconds } from "../frame.ts";
import { colorReader } from "./color-space.ts";
import type { VideoFacts } from "./probe.ts";
import { gridOf, someResembles } from "./resemblance.ts";

/** Models round each side to a multiple of 16 or 32. The nearest wrong ratio, 3:4 for 4:5, is 6.7% off. */
const RATIO_TOLERANCE = 0.05;
/** Seconds, or this share of the wanted duration if that is more. */
const DURATION_TOLERANCE = { seconds: 0.5, share: 0.1 };

/** Frames are judged as grids of mean brightness (0-255) and colour, which averages compression noise away. */
const GRID = 96;
const SAMPLES_PER_SECOND = 5;
const BLACK = { brightest: 14, share: 0.4 };
const FROZEN = { change: 4, share: 0.6 };
const MISSING_SECONDS = 0.5;
/** Pixels on the short side: a fifth of a frame's. */
const SMALLEST_SIDE = 216;

/** A clip's poster is taken at the share `at` of its duration, before any closing fade. */
const POSTER = { at: 0.8, room: { x: 0, y: 0, width: 960, height: 960 } };

export function factProblems(facts: VideoFacts, wanted: { ratio: Ratio; duration: number }): string[] {
  const problems: string[] = [];
  const slack = Math.max(DURATION_TOLERANCE.seconds, wanted.duration * DURATION_TOLERANCE.share);
  if (!(Math.abs(facts.duration - wanted.duration) <= slack)) {
    problems.push(`the duration is ${inSeconds(facts.duration)}, not ${inSeconds(wanted.duration)}`);
  }
  if (!(Math.abs(Math.log(facts.width / facts.height / aspectOf(wanted.ratio))) <= RATIO_TOLERANCE)) {
    problems.push(`the picture is ${facts.width}x${facts.height}, not the aspect ratio ${wanted.ratio}`);
  }
  return problems;
}

export interface Inspection {
  /** `photo` is one that some frame must be like. */
  rules?: { black: boolean; frozen: boolean; small?: boolean; photo?: Buffer };
  /** We encoded it as BT.709, so its colour tags need not be read. */
  isOurs?: boolean;
  signal?: AbortSignal;
}

type Facts = VideoFacts & { posterAt?: number };

/** Decodes the video once, for both the checks and the poster. */
export async function inspectFrames(
  file: string,
  facts: Facts,
  { rules = { black: true, frozen: true }, isOurs, signal }: Inspection = {},
): Promise<{ problems: string[]; poster?: Buffer }> {
  const colors = isOurs ? "scale=in_color_matrix=bt709" : await colorReader(file, facts, signal);
  const { outputs, failure } = await tryFfmpeg(inspection(file, facts, colors), {
    timeLimit: 120 + facts.duration * 10,
    signal,
  });
  const [grids, jpeg] = outputs;
  const cells = GRID * GRID;
  const frames = Array.from({ length: Math.floor(grids.length / 3 / cells) }, (_, index) =>
    grids.subarray(3 * index * cells, 3 * (index + 1) * cells),
  );
  const samples = frames.map((frame) => frame.subarray(0, cells));
  const poster = jpeg.length > 0 ? jpeg : undefined;
  const decoded = samples.length / SAMPLES_PER_SECOND;
  const cause = failure ? ` (${failure})` : "";
  if (decoded > 0 && decoded < facts.duration - MISSING_SECONDS) {
    return {
      problems: [`the video is cut off after ${inSeconds(decoded)} of ${inSeconds(facts.duration)}${cause}`],
      poster,
    };
  }
  if (decoded === 0 || failure !== undefined) return { problems: [`the video does not decode${cause}`], poster };
  const problems = pictureProblems(samples, rules);
  if (rules.small && Math.min(facts.width, facts.height) < SMALLEST_SIDE)
    problems.push(`the picture is only ${facts.width}x${facts.height}, far too small for the frame`);
  if (rules.photo && !someResembles(frames, await gridOf(rules.photo, GRID)))
    problems.push("no frame is anything like the photo that was sent");
  return { problems, poster };
}

/** As PNG. Just before the end there may be no frame left, so it never asks for the last fifth of a second. */
export async function frameAt(file: string, second: number): Promise<Buffer> {
  const output = ["-map", "0:v:0", "-frames:v", "1", "-c:v", "png", "-f", "image2pipe", "pipe:1"];
  const start = ["-ss", Math.max(0, second - 0.2).toFixed(2)];
  const { outputs, failure } = await tryFfmpeg([...start, ...untrustedInput("video", file), ...output], {
    timeLimit: 120,
  });
  if (outputs[0].length === 0) throw new Error(`The clip has no frame at ${inSeconds(second)} (${failure}).`);
  return outputs[0];
}

function inspection(file: string, facts: Facts, colors: string): string[] {
  const { width, height } = fitInside(facts, POSTER.room);
  // Half a frame early, since a frame's time is rounded.
  const posterAt = (facts.posterAt ?? Math.min(facts.duration * POSTER.at, facts.duration - 0.2)) - 0.5 / FPS;
  const graph = [
    `[0:v:0]setpts=PTS-STARTPTS,split[all][one]`,
    `[all]fps=${SAMPLES_PER_SECOND},scale=${GRID}:${GRID}:flags=area:out_range=pc,format=yuv444p[grids]`,
    // JPEG is always BT.601, whatever the video is.
    `[one]select='gte(t,${posterAt})*isnan(prev_selected_t)',${colors}:w=${width}:h=${height}:out_color_matrix=bt601:out_range=pc,setsar=1,format=yuvj420p[poster]`,
  ];
  return [
    ["-xerror", "-threads", "1", "-err_detect", "explode", ...untrustedInput("video", file)],
    ["-filter_complex_threads", "1", "-filter_complex", graph.join(";"), "-fps_mode", "passthrough"],
    ["-map", "[grids]", "-f", "rawvideo", "pipe:1"],
    ["-map", "[poster]", "-fps_mode", "passthrough", "-c:v", "mjpeg", "-q:v", "3", "-f", "image2pipe", "pipe:3"],
  ].flat();
}

function pictureProblems(samples: Buffer[], rules: Required<Inspection>["rules"]): string[] {
  const span = (count: number) =>
    `${inSeconds(count / SAMPLES_PER_SECOND)} of ${inSeconds(samples.length / SAMPLES_PER_SECOND)}`;
  const black = samples.filter((grid) => grid.every((cell) => cell <= BLACK.brightest)).length;
  if (rules.black && black > samples.length * BLACK.share) return [`the picture is black for ${span(black)}`];
  const still = longestStill(samples);
  if (rules.frozen && still > 1 && still > samples.length * FROZEN.share)
    return [`the picture is frozen for ${span(still)}`];
  return [];
}

/** Compares with the first sample of each stretch, not the previous one, so that slow motion adds up. */
function longestStill(samples: Buffer[]): number {
  let longest = 0;
  let start = 0;
  for (const [index, grid] of samples.entries()) {
    const first = samples[start] as Buffer;
    if (grid.some((cell, at) => Math.abs(cell - (first[at] as number)) > FROZEN.change)) start = index;
    longest = Math.max(longest, index - start + 1);
  }
  return longest;
}
