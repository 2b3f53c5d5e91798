import { hashJson } from "../base/hash.ts";
import { type Inputs, isGate, type Orders, type PaidKind, type Route, type Shot, type WantedVideo } from "./wanted.ts";

// Any change to what is hashed here gives every purchase a new id, and so bills every user again.
const FORMAT = 1;

export const ID_PREFIXES = { clip: "c-", video: "v-", text: "t-", image: "f-", speech: "a-", check: "q-" };

/** In a voice's `params`, it stands for the language of the video. */
export const LANGUAGE = "$language";

function digest(kind: string, content: object): string {
  return hashJson({ format: FORMAT, kind, ...content }).slice(0, 32);
}

/** Checks are not hashed, so that turning them on buys no clip again. Nor is a late prompt's draft: its blanks are our wording. */
export function purchaseId<K extends PaidKind>(kind: K, route: Route, spec: Orders[K], inputs: Inputs = {}): string {
  const { provider, model, params } = route;
  const sources = Object.entries(inputs).filter(([name]) => !isGate(name));
  const isSameInAnyLocale = kind === "speech" && !Object.values(params).includes(LANGUAGE);
  const recipe = {
    ...spec,
    ...("late" in spec && { prompt: undefined }),
    ...(isSameInAnyLocale && { locale: undefined }),
    inputs: sources.length > 0 ? Object.fromEntries(sources) : undefined,
  };
  return ID_PREFIXES[kind] + digest(kind, { provider, model, params, ...recipe });
}

export function videoId(video: Omit<WantedVideo, "kind" | "id">): string {
  const { catalog, product, template, version, locale, ratio, variant, duration, photos, captions, look, late } = video;
  const inputs = { duration, photos, captions, look, late, ...video.inputs };
  return ID_PREFIXES.video + digest("video", { catalog, product, template, version, locale, ratio, variant, inputs });
}

/** Names the requests that cost the same. */
export function priceKey({ provider, model, params }: Route, { kind, spec }: { kind: string; spec: object }): string {
  const { ratio, duration } = spec as Partial<Shot>;
  return hashJson({ provider, model, params, ...(kind === "clip" ? { ratio, duration } : { kind }) }).slice(0, 16);
}

/** Names a long text that a person may accept. An edit to the text needs a new acceptance. */
export function copyKey(product: string, field: string, text: string): string {
  return digest("copy", { product, field, text });
}
