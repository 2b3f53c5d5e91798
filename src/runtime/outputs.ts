import { readFile, writeFile } from "node:fs/promises";
import { parseDocument } from "../evidence/documents.ts";
import type { Cue, Job, Output } from "../lifecycle/job.ts";
import { type Kind, promptOf } from "../lifecycle/kinds.ts";
import { type ChatReply, readText, readVerdict } from "../lifecycle/replies.ts";
import { isRehearsed } from "../lifecycle/sends.ts";
import { probeVideo } from "../media/inspect/probe.ts";
import { readHeader } from "../media/photos/decode.ts";
import { formatOf } from "../media/photos/image-format.ts";
import { LONGEST_VOICE, listenTo } from "../media/sound/listen.ts";
import { subtitlesOf } from "../media/sound/subtitles.ts";
import { REHEARSAL } from "../providers/adapters/sandbox.ts";

/* What is noted of each kind's output as it is stored. */

const SMALLEST_PHOTO = 200;

export const NO_MEASURES = { duration: 0, width: 0, height: 0, hasAudio: false };

export type Facts = Omit<Output, "key" | "sha256" | "bytes"> & { extension: string };

/** `bytes` are there if the file is small. */
type Examiner<K extends Kind> = (
  job: Job<K>,
  made: { file: string; bytes?: Buffer; timings?: Cue[] },
) => Promise<Facts>;

export function textFile(text: string | string[]): Buffer {
  return Buffer.from(`${[text].flat().join("\n")}\n`);
}

/** The file holds the reply, and is left holding the text. */
async function textFrom(file: string, read: (reply: ChatReply) => ReturnType<typeof readText>): Promise<Facts> {
  const reading = read(parseDocument("reply", await readFile(file)));
  await writeFile(file, textFile(reading.text));
  return { ...NO_MEASURES, ...reading, extension: "txt" };
}

const video: Examiner<"clip" | "video"> = async (_, { file, bytes }) => ({
  ...(await probeVideo(bytes ?? file)),
  extension: "mp4",
});

const EXAMINERS: { [K in Kind]: Examiner<K> } = {
  clip: video,
  video,
  text: ({ spec }, { file }) => textFrom(file, (reply) => readText(reply, spec)),
  check: (_, { file }) => textFrom(file, readVerdict),

  async image(_, { file }) {
    const bytes = await readFile(file);
    const { width, height } = (await readHeader(bytes)).autoOrient;
    const flaws = Math.min(width, height) < SMALLEST_PHOTO ? [`the photo is only ${width}x${height}`] : [];
    return { ...NO_MEASURES, width, height, flaws, extension: formatOf(bytes) as string };
  },

  async speech(job, { file, timings }) {
    const { extension, duration, audible } = await listenTo(file);
    const text = `${isRehearsed(job, job.generation) ? `${REHEARSAL}: ` : ""}${promptOf(job)}`;
    const flaws = [
      ...(audible.length === 0 ? ["the voice is silent"] : []),
      ...(duration > LONGEST_VOICE ? [`the voice is longer than ${LONGEST_VOICE} s, and would be cut there`] : []),
    ];
    const cues = subtitlesOf(text, job.spec.locale, audible, timings);
    return { ...NO_MEASURES, duration, hasAudio: true, cues, flaws, extension };
  },
};

export function examineOutput<K extends Kind>(job: Job<K>, made: Parameters<Examiner<K>>[1]): Promise<Facts> {
  return EXAMINERS[job.kind](job, made);
}
