import { fileUrl, untrustedInput } from "../ffmpeg.ts";
import { type Box, FPS, type Size } from "../frame.ts";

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

export function rawInput({ width, height }: Size, pixelFormat: "yuv420p" | "rgba", url: string): string[] {
  const shape = ["-pixel_format", pixelFormat, "-video_size", `${width}x${height}`, "-framerate", `${FPS}`];
  return ["-f", "rawvideo", ...shape, "-i", url];
}

/**
 * Sets the piped stage in the frame and continues its edges outwards. Giving `pad` the colour instead would leave
 * a seam, since it converts colours differently from one version of ffmpeg to the next.
 */
export function stagedPicture(stage: Box, { width, height }: Size): Stream {
  const borders = [stage.x, width - stage.x - stage.width, stage.y, height - stage.y - stage.height];
  const surround = `pad=${width}:${height}:${stage.x}:${stage.y},fillborders=${borders.join(":")}:smear`;
  return {
    input: rawInput(stage, "yuv420p", "pipe:0"),
    filter: `[0:v]setparams=colorspace=bt709:range=tv,${surround}`,
  };
}

/** Fills the frame with the clip. One that is a little short is slowed down, which shows less than a held frame. */
export function clipPicture(file: string, clip: Size & { duration: number }, frame: Size, duration: number): Stream {
  const scale = Math.max(frame.width / clip.width, frame.height / clip.height);
  const kept = (side: keyof Size) => (frame[side] / scale / clip[side]).toFixed(6);
  const crop = `crop=iw*${kept("width")}:ih*${kept("height")}`;
  const stretch = Math.min(1.12, Math.max(1, duration / clip.duration));
  const filters = [
    `setpts=(PTS-STARTPTS)*${stretch.toFixed(5)}`,
    `${crop},scale=${frame.width}:${frame.height}:out_color_matrix=bt709:out_range=tv`,
    "format=yuv420p,setsar=1",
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
