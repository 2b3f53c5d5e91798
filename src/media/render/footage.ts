import { untrustedInput } from "../ffmpeg.ts";
import { FPS, type Size } from "../frame.ts";
import type { VideoFacts } from "../inspect/probe.ts";
import { framesWithin, type Span } from "../styles/timeline.ts";
import { STEREO } from "./encoding.ts";

/* ffmpeg's filters for a clip, input 1, that plays during `spans` and goes on each time where it left off. */

export interface Clip extends VideoFacts {
  file: string;
  /** The filters that bring its colours to ours. */
  toBt709: string;
}

/** A clip that is a little short is slowed down, which shows less than a held frame. */
const MOST_SLOWING = 1.12;
/** Seconds for which its last frame may be held after that. Beyond them it starts again. */
const LONGEST_HOLD = 0.5;
const SOUND_FADE = 0.15;

function pacing({ duration }: Clip, spans: Span[]): { slowing: number; loops: boolean } {
  const needed = framesWithin(spans) / FPS;
  const loops = needed > duration * MOST_SLOWING + LONGEST_HOLD;
  return { loops, slowing: loops ? 1 : Math.min(MOST_SLOWING, Math.max(1, needed / duration)) };
}

export function clipInput(clip: Clip, spans: Span[]): string[] {
  const loop = pacing(clip, spans).loops
    ? ["-stream_loop", `${Math.floor(framesWithin(spans) / FPS / clip.duration)}`]
    : [];
  return ["-threads", "1", ...loop, ...untrustedInput("video", clip.file)];
}

/** Fills the frame with the clip. Between spans it holds a frame, which the scenes of that time cover. */
export function clipPicture(clip: Clip, spans: Span[], frame: Size): string {
  const scale = Math.max(frame.width / clip.width, frame.height / clip.height);
  const kept = (side: keyof Size) => (frame[side] / scale / clip[side]).toFixed(6);
  const waits = spans.map(
    ({ start }, at) => `gte(N,${framesWithin(spans, start)})*${start - (spans[at - 1]?.end ?? 0)}`,
  );
  const filters = [
    `setpts=(PTS-STARTPTS)*${pacing(clip, spans).slowing.toFixed(5)}`,
    `crop=iw*${kept("width")}:ih*${kept("height")}`,
    `${clip.toBt709}:w=${frame.width}:h=${frame.height},format=yuv420p,setsar=1`,
    `fps=${FPS},tpad=stop_mode=clone:stop=-1,trim=end_frame=${framesWithin(spans)}`,
    `setpts='N+${waits.join("+")}',fps=${FPS}:start_time=0,tpad=stop_mode=clone:stop=-1`,
  ];
  return `[1:v:0]${filters.join(",")}`;
}

/** The clip's own sound, heard while it is seen. */
export function clipSound(spans: Span[]): string {
  const names = (prefix: string) => spans.map((_, at) => `[${prefix}${at}]`).join("");
  const pieces = spans.map(({ start, end }, at) => {
    const [from, length] = [framesWithin(spans, start) / FPS, (end - start) / FPS];
    const piece = `atrim=start=${from}:duration=${length},asetpts=PTS-STARTPTS`;
    const fade = `afade=out:st=${Math.max(0, length - SOUND_FADE)}:d=${SOUND_FADE}`;
    return `[whole${at}]${piece},${fade},adelay=${Math.round((start / FPS) * 1000)}:all=1,apad[piece${at}]`;
  });
  const split = `[1:a:0]${STEREO},asetpts=N/SR/TB,apad,asplit=${spans.length}${names("whole")}`;
  return [split, ...pieces, `${names("piece")}amix=${spans.length}:normalize=0`].join(";");
}
