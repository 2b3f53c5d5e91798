/* Version 1 had a record for clips and another for videos. Version 2 has one, with a spec, inputs and a purchase. */

type Fields = Record<string, unknown>;
type Send = Fields & { mark: string };

function sendFrom({ mark, ...send }: Send) {
  return { ...send, nonce: mark };
}

function sourcesFrom(clip: unknown) {
  return clip ? { clip } : undefined;
}

function seedFrom(old: Fields) {
  const { shot, routes, clip, version, locale, ratio, variant, duration, photos, captions, look, ...common } = old;
  if (old.kind === "clip") return { ...common, spec: shot, purchase: { routes } };
  const spec = { version, locale, ratio, variant, duration, photos, captions, look };
  return { ...common, spec, inputs: clip ? { clip } : undefined };
}

export function job(old: Fields & { sends?: Send[] }) {
  const { sends, route, collecting, catalogs, asset, earlier, source, videosBehind, decisions, ...rest } = old;
  const { routes, state, hold, endedBy } = old;
  return {
    ...seedFrom(rest),
    purchase: routes ? { routes, sends: sends?.map(sendFrom), route, collecting, catalogs } : undefined,
    hold: hold === "clip" ? "input" : hold,
    endedBy: endedBy === "clip" ? "input" : endedBy,
    sources: sourcesFrom(source),
    output: asset,
    // Version 1 kept it after the regeneration had ended, when it is no longer to be shown.
    earlier: state === "complete" || endedBy === "person" ? undefined : earlier,
    dependentsStale: videosBehind,
    lastDecision: decisions,
  };
}

export function intent({ seed, send }: { seed: Fields; send: Send }) {
  return { seed: seedFrom(seed), send: sendFrom(send) };
}

export const receipt = sendFrom;

export function decision({ seed, decision: { asset, source, ...rest } }: { seed: Fields; decision: Fields }) {
  // In version 1 only a clip had an earlier output, and only until a new one was stored.
  const keepsEarlier = (seed.kind === "clip" && !asset) || undefined;
  return { seed: seedFrom(seed), decision: { ...rest, output: asset, sources: sourcesFrom(source), keepsEarlier } };
}

export function manifest({ seed, manifest: { asset, source, ...rest } }: { seed: Fields; manifest: Fields }) {
  return { seed: seedFrom(seed), manifest: { ...rest, output: asset, sources: sourcesFrom(source) } };
}

export function checkpoint(old: Fields) {
  return { ...old, versions: {} };
}
