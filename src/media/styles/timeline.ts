import { FPS, inSeconds } from "../frame.ts";
import { BadStyle, STYLE_LIMITS } from "./style.ts";

/** Frames. `end` is the first that is no longer in it. */
export interface Span {
  start: number;
  end: number;
}

export function frameCount(seconds: number): number {
  return Math.max(1, Math.round(seconds * FPS));
}

type Attributes = Record<string, string | undefined>;

function secondsIn(attributes: Attributes, name: string): number | undefined {
  const text = attributes[name]?.trim();
  if (!text) return undefined;
  if (!/^(\d+\.?\d*|\.\d+)s?$/.test(text)) throw new BadStyle(`${name}="${text}" must be seconds, such as 2.5`);
  return Number.parseFloat(text);
}

/** When each scene is on screen, from its section's `data-duration` and `data-overlap`. */
export function timelineOf(sections: Attributes[], duration: number): Span[] {
  if (sections.length > STYLE_LIMITS.scenes) throw new BadStyle(`it has more than ${STYLE_LIMITS.scenes} scenes`);
  const scenes = sections.map((attributes, index) => ({
    length: secondsIn(attributes, "data-duration"),
    overlap: index === 0 ? 0 : (secondsIn(attributes, "data-overlap") ?? 0),
  }));
  const sharing = scenes.filter(({ length }) => length === undefined).length;
  const taken = scenes.reduce((sum, { length = 0, overlap }) => sum + length - overlap, 0);
  const left = duration - taken;
  if (left < -0.001)
    throw new BadStyle(`its scenes take ${inSeconds(taken)}, and the template's duration is ${inSeconds(duration)}`);

  const spans: Span[] = [];
  let end = 0;
  for (const [index, { length = left / sharing, overlap }] of scenes.entries()) {
    const start = end - overlap;
    end = index === scenes.length - 1 ? duration : start + length;
    const [span, before] = [{ start: Math.round(start * FPS), end: Math.round(end * FPS) }, spans.at(-1)];
    if (span.start < (before?.start ?? 0))
      throw new BadStyle(`the data-overlap of scene ${index + 1} is longer than the scene before it`);
    if (span.end <= (before?.end ?? 0))
      throw new BadStyle(
        `scene ${index + 1} has no time of its own in the template's duration of ${inSeconds(duration)}`,
      );
    spans.push(span);
  }
  return spans;
}

/** The same frames, as spans that neither touch nor overlap. `spans` are in order. */
export function joined(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const { start, end } of spans) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = end;
    else merged.push({ start, end });
  }
  return merged;
}

/** How many frames of `spans` have passed before `frame`. */
export function framesWithin(spans: Span[], frame = Number.POSITIVE_INFINITY): number {
  return spans.reduce((sum, { start, end }) => sum + Math.max(0, Math.min(end, frame) - start), 0);
}
