import { fileUrl, untrustedInput } from "./ffmpeg.ts";
import { FPS, type Size } from "./frame.ts";

/** Kilobits a second. A photo moves in only part of the frame; footage moves everywhere. */
export const BIT_RATE = { photos: 2500, footage: 6000, rehearsal: 1200 };

const SAMPLE_RATE = 48000;
const STEREO = `aresample=${SAMPLE_RATE},aformat=channel_layouts=stereo`;

export interface Stream {
  /** ffmpeg's arguments for its input, if it has its own. */
  input: string[];
  /** Its filters, starting with their source. */
  filter: string;
}

export function rawPicture({ width, height }: Size, url = "pipe:0"): Stream {
  return {
    input: [
      "-f",
      "rawvideo",
      "-pixel_format",
      "yuv420p",
      "-video_size",
      `${width}x${height}`,
      "-framerate",
      `${FPS}`,
      "-i",
      url,
    ],
    filter: "[0:v]setparams=colorspace=bt709:range=tv",
  };
}

/** Fills the frame with the clip. One that is a little short is slowed down, which shows less than a held frame. */
export function clipPicture(file: string, clip: Size & { duration: number }, frame: Size, duration: number): Stream {
  const scale = Math.max(frame.width / clip.width, frame.height / clip.height);
  const cover = (length: number) => 2 * Math.ceil((length * scale) / 2 - 1e-6);
  const stretch = Math.min(1.12, Math.max(1, duration / clip.duration));
  const filters = [
    `setpts=(PTS-STARTPTS)*${stretch.toFixed(5)}`,
    `scale=${cover(clip.width)}:${cover(clip.height)}:flags=bicubic:out_color_matrix=bt709:out_range=tv`,
    `format=yuv420p,crop=${frame.width}:${frame.height},setsar=1`,
    `fps=${FPS},tpad=stop_mode=clone:stop=-1`,
  ];
  return { input: ["-threads", "1", ...untrustedInput("video", file)], filter: `[0:v:0]${filters.join(",")}` };
}

export const SILENCE: Stream = { input: [], filter: `anullsrc=r=${SAMPLE_RATE}:cl=stereo` };

export const CLIP_SOUND: Stream = { input: [], filter: `[0:a:0]asetpts=PTS-STARTPTS,${STEREO},apad` };

export function music(file: string, inputIndex: number, duration: number): Stream {
  const fade = Math.min(1, duration / 4);
  const loop = `atrim=duration=${duration},aloop=loop=-1:size=${Math.ceil(duration * SAMPLE_RATE)},asetpts=N/SR/TB`;
  return {
    input: untrustedInput("audio", file),
    filter: `[${inputIndex}:a:0]${STEREO},asetpts=N/SR/TB,${loop},afade=in:d=0.05,afade=out:st=${duration - fade}:d=${fade}`,
  };
}

/** The one profile that Meta, Google and TikTok all take, from the streams `[video]` and `[audio]`. */
export function outputArgs(file: string, bitRate: number): string[] {
  return [
    ["-map", "[video]", "-map", "[audio]", "-map_metadata", "-1", "-map_chapters", "-1", "-r", `${FPS}`],
    // One thread wastes the least; a worker fills its cores with several videos.
    ["-c:v", "libx264", "-preset", "veryfast", "-threads", "1", "-profile:v", "high", "-pix_fmt", "yuv420p"],
    // TikTok refuses less than 516 kbps, which a plain picture would not reach without filler.
    ["-crf", "18", "-maxrate", `${bitRate}k`, "-bufsize", `${bitRate * 2}k`, "-x264-params", "filler=1"],
    ["-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709", "-color_range", "tv"],
    ["-c:a", "aac", "-b:a", "128k", "-movflags", "+faststart", "-f", "mp4", "-y", fileUrl(file)],
  ].flat();
}

/** The filter graph that ends both streams at the same instant. */
export function graphArgs(filters: string[], picture: string, sound: Stream, frames: number): string[] {
  const ends = [
    `${picture}trim=end_frame=${frames}[video]`,
    `${sound.filter},atrim=end_sample=${(frames * SAMPLE_RATE) / FPS}[audio]`,
  ];
  return ["-filter_complex_threads", "1", "-filter_complex", [...filters, ...ends].join(";")];
}
