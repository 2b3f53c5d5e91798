import { sha256 } from "../../base/hash.ts";
import { memoize } from "../../base/memoize.ts";
import { type Film, framesOf, stillsOf } from "../compose/film.ts";
import type { Canvas } from "../compose/motion.ts";
import { standInSheet } from "../compose/stand-in.ts";
import { runFfmpeg, untrustedInput } from "../ffmpeg.ts";
import { FPS, FRAME } from "../frame.ts";
import { colorReader } from "../inspect/color-space.ts";
import { probeVideo } from "../inspect/probe.ts";
import { engineFor, type PreparedDesign, prepareDesign } from "../layout/design.ts";
import type { CaptionProblem } from "../layout/legibility.ts";
import { type Script, type Storyboard, storyboardOf } from "../layout/storyboard.ts";
import { UnusableImage } from "../photos/decode.ts";
import { readLogo } from "../photos/logo.ts";
import { type Photo, readPhoto } from "../photos/photo.ts";
import { trimmed } from "../photos/placement.ts";
import { voiceOver } from "../sound/mix.ts";
import { readSource, type StyleSource } from "../styles/source.ts";
import type { Design, StyleProblem } from "../styles/style.ts";
import { unsupportedCss } from "../styles/support.ts";
import { joined } from "../styles/timeline.ts";
import { rootVariables } from "../styles/variables.ts";
import { drawContactPage, type Row, type Still } from "./contact-page.ts";
import { BIT_RATE, DRAWN_PICTURE, graphArgs, musicSound, outputArgs, rawInput, SILENCE } from "./encoding.ts";
import { type Clip, clipInput, clipPicture, clipSound } from "./footage.ts";
import { longestPhotoSide } from "./large-photos.ts";
import { allow } from "./watchdog.ts";

/* What a renderer process does. Only such a process loads this, since a style may crash or hang it. */

export interface Video {
  design: Design;
  script: Script;
  /** The main one first. */
  photos: Buffer[];
  clipFile?: string;
  musicFile?: string;
  voiceFile?: string;
  /** Of the frame's size, for previews and rehearsals. */
  scale?: number;
  /** Written on the photo that stands in for a clip. */
  standInLabel?: string;
}

export interface Drawn {
  problems: CaptionProblem[];
  /** Seconds. */
  posterAt: number;
  /** Kilobits a second. */
  bitRate: number;
}

/** Takes the place of every photo where only texts are measured. */
const ANY_PHOTO: Photo = {
  pixels: { data: Buffer.alloc(64 * 64 * 4, 128), width: 64, height: 64 },
  kind: "packshot",
  edge: [255, 255, 255],
  subject: { x: 0, y: 0, width: 64, height: 64 },
  extent: { x: 0, y: 0, width: 64, height: 64 },
  cut: [],
  tone: [128, 128, 128],
};

/** One product's photos, since its videos come one after another. */
const recentPhotos = memoize<Photo>(3);

function canvasOf({ ratio }: Script, scale: number): Canvas {
  const frame = FRAME[ratio];
  const [width = 0, height = 0] = [frame.width, frame.height].map((length) => 2 * Math.round((length * scale) / 2));
  return { width, height, scale: Math.max(width / frame.width, height / frame.height) };
}

function prepare(design: Design): Promise<PreparedDesign> {
  allow("files");
  return prepareDesign(design);
}

async function filmOf(design: PreparedDesign, video: Omit<Video, "design" | "photos">, photos: Photo[]): Promise<Film> {
  const { script, scale = 1, clipFile, standInLabel } = video;
  allow("layout");
  const board = await storyboardOf(design, script, photos, scale);
  const needsStandIn = !clipFile && board.scenes.some(({ hasFootage }) => hasFootage);
  const standIn = needsStandIn ? await standInSheet(design, script, board, standInLabel) : undefined;
  return { board, canvas: canvasOf(script, scale), standIn };
}

async function open(video: Video) {
  const design = await prepare(video.design);
  const longest = longestPhotoSide(video.scale);
  const photos: Photo[] = [];
  for (const bytes of video.photos) {
    allow("files");
    photos.push(await recentPhotos(`${sha256(bytes)} ${longest}`, () => readPhoto(bytes, longest).then(trimmed)));
  }
  return { photos, film: await filmOf(design, video, photos) };
}

async function clipOf(file: string): Promise<Clip> {
  const facts = await probeVideo(file);
  return { ...facts, file, toBt709: `${await colorReader(file, facts)}:out_color_matrix=bt709:out_range=tv` };
}

async function* watched<Frame>(frames: AsyncIterable<Frame>, count: number): AsyncGenerator<Frame> {
  const allowFrame = allow("frames", count);
  for await (const frame of frames) {
    yield frame;
    allowFrame();
  }
}

async function drawVideo(video: Video, outFile: string): Promise<Drawn> {
  const { clipFile, musicFile, voiceFile, script, scale = 1 } = video;
  const { film, photos } = await open(video);
  const { board, canvas } = film;
  const spans = joined(board.scenes.filter(({ hasFootage }) => hasFootage));
  const clip = clipFile && spans.length > 0 ? await clipOf(clipFile) : undefined;
  const duration = board.frames / FPS;

  const picture = clip
    ? `${clipPicture(clip, spans, canvas)}[clip];${DRAWN_PICTURE}[drawn];[clip][drawn]overlay`
    : DRAWN_PICTURE;
  const inputs = [
    rawInput(canvas, clip ? "yuva420p" : "yuv420p", "pipe:0"),
    ...(clip ? [clipInput(clip, spans)] : []),
    ...[musicFile, voiceFile].flatMap((file) => (file ? [untrustedInput("audio", file)] : [])),
  ];
  const bed = musicFile
    ? { filters: musicSound(clip ? 2 : 1, duration), input: untrustedInput("audio", musicFile) }
    : clip?.hasAudio
      ? { filters: clipSound(spans), input: untrustedInput("video", clip.file) }
      : undefined;
  allow("files");
  const voice = voiceFile && { file: voiceFile, inputIndex: inputs.length - 1, subtitles: script.subtitles ?? [] };
  const sound = voice ? await voiceOver(voice, bed, duration) : (bed?.filters ?? SILENCE);
  const isDetailed = clip || photos.some(({ kind }) => kind === "scene");
  const bitRate = BIT_RATE[scale < 1 ? "small" : isDetailed ? "detailed" : "plain"];
  const args = [...inputs.flat(), ...graphArgs(picture, sound, board.frames), ...outputArgs(outFile, bitRate)];
  const input = watched(framesOf(film, clip !== undefined), board.frames);
  await runFfmpeg(args, { timeLimit: 120 + duration * 60, input });
  return { problems: board.problems, posterAt: board.posterFrame / FPS, bitRate };
}

/** The first and the last frame, and between them each scene once it has settled. Further ones fill the longest gaps. */
function representativeFrames({ scenes, frames }: Storyboard, count: number): number[] {
  const settled = scenes.slice(0, -1).map(({ start }, at) => Math.max(start, (scenes[at + 1]?.start ?? 0) - 1));
  const stride = Math.max(1, settled.length / (count - 2));
  const spread = Array.from({ length: count - 2 }, (_, at) => settled[Math.floor(at * stride)] ?? 0);
  const chosen = [...new Set([0, ...spread, frames - 1])];
  while (chosen.length < count) {
    const gaps = chosen.slice(1).map((frame, at) => frame - (chosen[at] as number));
    const widest = gaps.indexOf(Math.max(...gaps));
    chosen.splice(widest + 1, 0, (chosen[widest] as number) + ((gaps[widest] ?? 0) >> 1));
  }
  return chosen;
}

/** `frames` are those to draw, or how many to choose. */
async function drawStills(
  video: Video,
  frames: number | number[],
): Promise<{ stills: Still[]; problems: CaptionProblem[] }> {
  const { film } = await open(video);
  const chosen = Array.isArray(frames) ? frames : representativeFrames(film.board, frames);
  const stills: Still[] = [];
  for await (const pixels of watched(stillsOf(film, chosen), chosen.length))
    stills.push({ ...pixels, seconds: (chosen[stills.length] as number) / FPS });
  return { stills, problems: film.board.problems };
}

const anyPhotos = (count: number) => Array.from({ length: count }, () => ANY_PHOTO);

/** What would be amiss with the captions, on packshots. Nothing is drawn. */
async function measureCaptions(design: Design, script: Script, photos: number): Promise<CaptionProblem[]> {
  const prepared = await prepare(design);
  allow("layout");
  return (await storyboardOf(prepared, script, anyPhotos(photos))).problems;
}

/** Reads all of a style's CSS, lays out each script, and draws some frames of the first, to see that it can be done. */
async function inspectStyle(
  design: Design,
  scripts: Script[],
): Promise<{ problems: StyleProblem[]; notes: StyleProblem[]; showsFootage: boolean }> {
  const prepared = await prepare(design);
  const { engine, source } = prepared;
  allow("layout");
  const found = await unsupportedCss(engine, source, { ...rootVariables({}, "1:1", false), ...engine.fontVariables });
  for (const { text, line } of source.texts) {
    const missing = prepared.coverage.missing(text).slice(0, 10).join(" ");
    if (missing)
      found.problems.push({ line, message: `no font has ${missing}; use an image, or add a font that has it` });
  }
  let showsFootage = true;
  for (const script of found.problems.length > 0 ? [] : scripts) {
    const film = await filmOf(prepared, { script }, anyPhotos(3));
    showsFootage &&= film.board.scenes.some(({ hasFootage }) => hasFootage);
    const frames = script === scripts[0] ? representativeFrames(film.board, 4) : [];
    for await (const _ of watched(stillsOf(film, frames), frames.length));
  }
  return { ...found, showsFootage };
}

async function outlineStyle(html: string): Promise<Omit<StyleSource, "css" | "texts">> {
  const { css, texts, ...outline } = readSource(html);
  return outline;
}

/** Why the logo cannot be used, if it cannot. */
async function inspectLogo(logo: Buffer): Promise<string | undefined> {
  allow("files");
  return readLogo(logo).then(
    () => undefined,
    (error) => (error instanceof UnusableImage ? error.message : Promise.reject(error)),
  );
}

async function drawContactSheet(rows: Row[], fonts: Buffer[]): Promise<Buffer> {
  allow("files");
  return drawContactPage(await engineFor(fonts), rows);
}

export const TASKS = {
  drawVideo,
  drawStills,
  drawContactSheet,
  measureCaptions,
  outlineStyle,
  inspectStyle,
  inspectLogo,
};
export type Tasks = typeof TASKS;
