import { CURRENCY_MARK } from "../../base/currency-marks.ts";
import type { Cue } from "../../lifecycle/job.ts";
import type { Stretch } from "./listen.ts";

/** In narrow letters. One line of the built-in styles holds so many. */
const WIDEST_CUE = 28;
/** Seconds. A cue stays up through a shorter gap, and the last one this long after the voice. */
const LINGER = 0.4;

const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303f\uff00-\uff60]/gu;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

const ENDS_IN_MARK = new RegExp(`${CURRENCY_MARK} ?$`, "u");
const CONTINUES_AMOUNT = new RegExp(`^(\\p{Nd}{3}|${CURRENCY_MARK})`, "u");

const widthOf = (text: string) => text.replace(/\p{M}/gu, "").replace(WIDE, "..").length;
const weightOf = (text: string) => text.match(/[\p{L}\p{N}]/gu)?.length ?? 0;

/** The pieces that a line may end after, each with its space. An amount is never split, or parted from its currency. */
function piecesOf(text: string, locale: string): string[] {
  const words = new Intl.Segmenter(locale, { granularity: "word" });
  const pieces: string[] = [];
  for (const spaced of text.replace(/[^\S\u00a0\u202f]+/g, " ").split(/(?<= )/)) {
    const parts = UNSPACED.test(spaced) ? [...words.segment(spaced)].map(({ segment }) => segment) : [spaced];
    for (const part of parts) {
      const last = pieces.at(-1) ?? "";
      const clings = ENDS_IN_MARK.test(last) && !/\p{Nd}/u.test(last) && /^\p{Nd}/u.test(part);
      const belongs = weightOf(part) === 0 || (/\p{Nd} ?$/u.test(last) && CONTINUES_AMOUNT.test(part));
      if (last && (clings || (belongs && (/\p{Nd} ?$/u.test(last) || !/^\p{Sc}/u.test(part)))))
        pieces.push(pieces.pop() + part);
      else pieces.push(part);
    }
  }
  return pieces;
}

/** Each sentence in lines of about equal length. */
function linesOf(text: string, locale: string): string[] {
  const sentences = [...new Intl.Segmenter(locale, { granularity: "sentence" }).segment(text)];
  return sentences.flatMap(({ segment }) => {
    const whole = widthOf(segment.trim());
    const aim = whole / Math.ceil(whole / WIDEST_CUE);
    const lines = [""];
    for (const piece of piecesOf(segment, locale)) {
      const line = lines.at(-1) as string;
      const isFull = line && (widthOf(line) > aim || widthOf((line + piece).trim()) > WIDEST_CUE);
      if (isFull) lines.push(piece);
      else lines[lines.length - 1] = line + piece;
    }
    return lines.map((line) => line.trim()).filter(Boolean);
  });
}

/** When the voice has come `share` of the way. At a pause, a line ends before it and the next starts after it. */
function timeAt(share: number, spans: (Stretch & { weight: number })[], side: keyof Stretch): number {
  let left = share * spans.reduce((sum, { weight }) => sum + weight, 0) + (side === "start" ? 1e-6 : -1e-6);
  for (const { start, end, weight } of spans) {
    if (left <= weight) return start + (Math.max(0, left) / weight) * (end - start);
    left -= weight;
  }
  return spans.at(-1)?.end ?? 0;
}

/**
 * Subtitles of the text that was sent, never of the provider's own wording of it. They follow its timings letter by
 * letter, and without any are spread over the audible part.
 */
export function subtitlesOf(text: string, locale: string, audible: Stretch[], timings: Cue[] = []): Cue[] {
  const end = audible.at(-1)?.end ?? 0;
  const timed = timings.map((one) => ({ ...one, weight: weightOf(one.text) })).filter(({ weight }) => weight > 0);
  const isBelievable =
    timed.length > 0 && timed.every((one, at) => one.start >= (timed[at - 1]?.start ?? 0) && one.start <= end);
  const spans = isBelievable ? timed : audible.map((one) => ({ ...one, weight: one.end - one.start }));
  const lines = linesOf(text, locale);
  const total = weightOf(text) || 1;
  let said = 0;
  const cues = lines.map((line) => {
    const start = timeAt(said / total, spans, "start");
    said += weightOf(line);
    return { text: line, start, end: timeAt(said / total, spans, "end") };
  });
  const rounded = (seconds: number) => Math.round(seconds * 100) / 100;
  return cues.map(({ text: line, start, end: last }, at) => ({
    text: line,
    start: rounded(start),
    end: rounded(Math.min(last + LINGER, cues[at + 1]?.start ?? Number.POSITIVE_INFINITY)),
  }));
}
