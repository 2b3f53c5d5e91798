import { hashJson } from "../base/hash.ts";
import type { Route, Shot, WantedVideo } from "./wanted.ts";

// Any change to what is hashed here gives every clip a new id, and so bills every user again.
const FORMAT = 1;

export const ID_PREFIXES = { clip: "c-", video: "v-" };

function digest(kind: string, content: object): string {
  return hashJson({ format: FORMAT, kind, ...content }).slice(0, 32);
}

export function clipId({ provider, model, params }: Route, { prompt, ratio, duration, image }: Shot): string {
  return ID_PREFIXES.clip + digest("clip", { provider, model, params, prompt, ratio, duration, image });
}

export function videoId(video: Omit<WantedVideo, "kind" | "id">): string {
  const { catalog, product, template, version, locale, ratio, variant, duration, clip, photos, captions, look } = video;
  const inputs = { duration, clip, photos, captions, look };
  return ID_PREFIXES.video + digest("video", { catalog, product, template, version, locale, ratio, variant, inputs });
}

/** Names the requests that cost the same. */
export function priceKey(
  { provider, model, params }: Route,
  { ratio, duration }: Pick<Shot, "ratio" | "duration">,
): string {
  return hashJson({ provider, model, params, ratio, duration }).slice(0, 16);
}

/** Names a long text that a person may accept. An edit to the text needs a new acceptance. */
export function copyKey(product: string, field: string, text: string): string {
  return digest("copy", { product, field, text });
}
