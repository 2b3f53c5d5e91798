import type { Cue } from "../../lifecycle/job.ts";
import { untrustedInput } from "../ffmpeg.ts";
import { STEREO } from "../render/encoding.ts";
import { LONGEST_VOICE, loudnessOf } from "./listen.ts";

/** Seconds before the voice starts, and after it ends. */
const [LEAD, TAIL] = [0.3, 0.4];

/** LUFS. */
const LOUDNESS = { voice: -16, bed: -20 };
const MOST_GAIN_DB = 36;
const DUCKING = { gain: 10 ** (-12 / 20), seconds: 0.25 };

/** The video's seconds, and its subtitles on its own clock. */
export function timesWith(duration: number, voice: { duration?: number; cues?: Cue[] } | undefined) {
  if (!voice) return { length: duration };
  const later = (seconds: number) => Number((seconds + LEAD).toFixed(2));
  return {
    length: Math.max(duration, LEAD + (voice.duration ?? 0) + TAIL),
    subtitles: voice.cues?.map(({ text, start, end }) => ({ text, start: later(start), end: later(end) })),
  };
}

/** One gain for the whole sound, since a gain that follows its level is audible. */
async function gainFor(input: string[], seconds: number, loudness: number): Promise<string> {
  const measured = await loudnessOf(input, STEREO, seconds);
  return `volume=${Math.min(MOST_GAIN_DB, loudness - (measured ?? loudness)).toFixed(1)}dB`;
}

/** The filters that put the voice over the bed: the music or the clip's sound, given as its filters and its file. */
export async function voiceOver(
  voice: { file: string; inputIndex: number; subtitles: Cue[] },
  bed: { filters: string; input: string[] } | undefined,
  length: number,
): Promise<string> {
  const gain = await gainFor(untrustedInput("audio", voice.file), LONGEST_VOICE, LOUDNESS.voice);
  const spoken = `[${voice.inputIndex}:a:0]${STEREO},asetpts=N/SR/TB,${gain},adelay=${LEAD * 1000}:all=1,apad`;
  const limit = "alimiter=limit=0.85:level=0";
  if (!bed) return `${spoken},${limit}`;
  const [from, until] = [voice.subtitles[0]?.start ?? 0, voice.subtitles.at(-1)?.end ?? length];
  const depth = `clip(min(t-${from}+${DUCKING.seconds},${until}+${DUCKING.seconds}-t)/${DUCKING.seconds},0,1)`;
  const ducked = `${await gainFor(bed.input, length, LOUDNESS.bed)},asetnsamples=240,volume='1-${(1 - DUCKING.gain).toFixed(3)}*${depth}':eval=frame`;
  return `${bed.filters},${ducked}[bed];${spoken}[voice];[bed][voice]amix=2:normalize=0,${limit}`;
}
