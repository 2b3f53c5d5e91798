import { tryFfmpeg, untrustedInput } from "../ffmpeg.ts";

/** Seconds. */
export interface Stretch {
  start: number;
  end: number;
}

export const LONGEST_VOICE = 120;

const RATE = 8000;
const WINDOW = RATE / 50;
/** Audible is within 30 dB of the loudest moment, and above -60 dB of full scale. */
const AUDIBLE = { ofLoudest: 10 ** (-30 / 20), least: 32768 * 10 ** (-60 / 20) };
/** Seconds. A shorter silence is part of speech. */
const SHORTEST_PAUSE = 0.25;

const EXTENSIONS: Record<string, string> = { mov: "m4a" };

/** Decodes a voice, up to a second past the longest that may be used. */
export async function listenTo(file: string): Promise<{ extension: string; duration: number; audible: Stretch[] }> {
  let format = "";
  const onLog = (line: string) => {
    format ||= /Input #0, (\w+)/.exec(line)?.[1] ?? "";
  };
  const output = ["-map", "0:a:0", "-t", `${LONGEST_VOICE + 1}`, "-ac", "1", "-ar", `${RATE}`, "-f", "s16le", "pipe:1"];
  const { outputs, failure } = await tryFfmpeg([...untrustedInput("audio", file), ...output], {
    timeLimit: 120,
    onLog,
  });
  const [samples] = outputs;
  if (failure !== undefined) throw new Error(`The sound cannot be read (${failure}).`);

  const levels = Array.from({ length: Math.floor(samples.length / 2 / WINDOW) }, (_, window) => {
    let sum = 0;
    for (let at = 0; at < WINDOW; at++) sum += samples.readInt16LE(2 * (window * WINDOW + at)) ** 2;
    return Math.sqrt(sum / WINDOW);
  });
  const least = Math.max(AUDIBLE.least, Math.max(...levels) * AUDIBLE.ofLoudest);
  const audible: Stretch[] = [];
  for (const [window, level] of levels.entries()) {
    if (level < least) continue;
    const [start, end, last] = [(window * WINDOW) / RATE, ((window + 1) * WINDOW) / RATE, audible.at(-1)];
    if (last && start - last.end < SHORTEST_PAUSE) last.end = end;
    else audible.push({ start, end });
  }
  return {
    extension: EXTENSIONS[format] ?? format,
    duration: Math.ceil((samples.length / 2 / RATE) * 1000) / 1000,
    audible,
  };
}

/** LUFS of a file's first `seconds` of sound, as `filters` leave it. Undefined for silence. */
export async function loudnessOf(input: string[], filters: string, seconds: number): Promise<number | undefined> {
  let loudness = Number.NEGATIVE_INFINITY;
  const onLog = (line: string) => {
    loudness = Number(/^(?:\[\w+\])?\s*I:\s+(-?[\d.]+) LUFS/.exec(line)?.[1] ?? loudness);
  };
  // The meter needs 0.4 s of sound for a first reading.
  const meter = `${filters},apad=pad_dur=0.4,ebur128=framelog=verbose`;
  await tryFfmpeg([...input, "-map", "0:a:0", "-t", `${seconds + 0.4}`, "-af", meter, "-f", "null", "-"], {
    timeLimit: 120,
    onLog,
  });
  return loudness > -70 ? loudness : undefined;
}
