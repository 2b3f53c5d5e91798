import type { Capability } from "../lifecycle/kinds.ts";
import { LANGUAGE } from "../plan/identity.ts";
import type { ImageRequest, SpeechRequest } from "./contract.ts";
import { IMAGE } from "./models.ts";

/* The inputs of image and speech models. Values in `params` stand for what a model takes under a name of its own. */

const TEXT = "$text";

export interface MediaModel {
  /** The models that this row is for. The first row that fits is used. */
  names: RegExp;
  promptField: string;
  imageField?: string;
  takesList?: true;
  /** Sent unless `params` says otherwise. */
  defaults?: Record<string, unknown>;
}

/** These would change the form of the reply, or of the request. */
const NEVER_SET: Record<Capability, string[]> = {
  video: [],
  text: ["model", "messages", "stream", "n", "tools"],
  image: ["model", "prompt", "enable_sync_mode", "enable_base64_output", "sync_mode"],
  speech: ["model", "enable_sync_mode", "enable_base64_output", "sync_mode", "stream_format"],
};
const SPOKEN_FIELDS = ["text", "input", "prompt"];

export function paramProblems(capability: Capability, params: Record<string, unknown>): string[] {
  return Object.entries(params).flatMap(([name, value]) => {
    const isSpoken = capability === "speech" && SPOKEN_FIELDS.includes(name);
    if ((NEVER_SET[capability].includes(name) || isSpoken) && value !== false && value !== TEXT)
      return `params.${name} cannot be set.`;
    const isBare = capability === "speech" && name.endsWith("format") && /^(pcm|hex)/.test(String(value));
    return isBare ? `params.${name} cannot be ${value}, which is no sound file; leave it out.` : [];
  });
}

export function paramsFor(request: ImageRequest | SpeechRequest, image?: string): Record<string, unknown> {
  const language = "locale" in request ? request.locale.split("-")[0] : undefined;
  const values = new Map<unknown, unknown>([
    [IMAGE, image],
    [TEXT, request.prompt],
    [LANGUAGE, language],
  ]);
  const filled = (value: unknown): unknown => (Array.isArray(value) ? value.map(filled) : (values.get(value) ?? value));
  return Object.fromEntries(Object.entries(request.params).map(([name, value]) => [name, filled(value)]));
}

/** `image` is the photo's address at the provider. */
export function mediaInput(table: MediaModel[], request: ImageRequest | SpeechRequest, image?: string) {
  const { promptField, imageField, takesList, defaults } = table.find(({ names }) =>
    names.test(request.model),
  ) as MediaModel;
  const placed = Object.values(request.params).flat();
  return {
    ...defaults,
    ...paramsFor(request, image),
    ...(imageField && !placed.includes(IMAGE) && { [imageField]: takesList ? [image] : image }),
    ...(request.prompt && !placed.includes(TEXT) && { [promptField]: request.prompt }),
  };
}
