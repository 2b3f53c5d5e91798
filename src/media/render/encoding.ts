import { fileUrl } from "../ffmpeg.ts";
import { FPS, type Size } from "../frame.ts";

/** Kilobits a second. A product on a plain ground moves in only part of the frame; footage and scenes move everywhere. */
export const BIT_RATE = { plain: 2500, detailed: 6000, small: 1200 };

const SAMPLE_RATE = 48000;
export const STEREO = `aresample=${SAMPLE_RATE},aformat=channel_layouts=stereo`;

export const SILENCE = `anullsrc=r=${SAMPLE_RATE}:cl=stereo`;

export function rawInput({ width, height }: Size, pixelFormat: "yuv420p" | "yuva420p", url: string): string[] {
  const shape = ["-pixel_format", pixelFormat, "-video_size", `${width}x${height}`, "-framerate", `${FPS}`];
  // ffmpeg would otherwise read several frames ahead, and hold them all.
  return ["-probesize", "32", "-thread_queue_size", "1", "-f", "rawvideo", ...shape, "-i", url];
}

export function musicSound(inputIndex: number, duration: number): string {
  const fade = Math.min(1, duration / 4);
  const loop = `atrim=duration=${duration},aloop=loop=-1:size=${Math.ceil(duration * SAMPLE_RATE)},asetpts=N/SR/TB`;
  return `[${inputIndex}:a:0]${STEREO},asetpts=N/SR/TB,${loop},afade=in:d=0.05,afade=out:st=${duration - fade}:d=${fade}`;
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

/** The filter graph that ends a picture's filters and a sound's at the same instant. */
export function graphArgs(picture: string, sound: string, frames: number): string[] {
  const ends = [
    `${picture},trim=end_frame=${frames}[video]`,
    `${sound},atrim=end_sample=${(frames * SAMPLE_RATE) / FPS}[audio]`,
  ];
  return ["-filter_complex_threads", "1", "-filter_complex", ends.join(";")];
}

/** Tells the filters that the drawn frames, input 0, need no converting. */
export const DRAWN_PICTURE = "[0:v]setparams=colorspace=bt709:range=tv";
