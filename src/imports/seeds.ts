import type { Setup, Snapshot } from "../evidence/import-files.ts";
import type { Job, PricedRoute, Seed } from "../lifecycle/job.ts";
import type { Owner } from "../lifecycle/ownership.ts";
import { priceKey } from "../plan/identity.ts";
import type { WantedClip, WantedVideo } from "../plan/wanted.ts";

/* Between what a snapshot wants and the jobs that make it. */

export function pricedRoutes(clip: WantedClip, prices: Setup["prices"]): PricedRoute[] {
  return clip.routes.map((route) => {
    const price = prices[priceKey(route, clip.shot)];
    if (!price) throw new Error(`The import has no price for ${route.model}.`);
    return { ...route, ...price };
  });
}

export function clipSeed(clip: WantedClip, prices: Setup["prices"], by: Owner): Seed<"clip"> {
  const { kind, id, product, template, shot } = clip;
  const purchase = { routes: pricedRoutes(clip, prices) };
  return { kind, id, catalog: by.catalog, product, template, owner: by.id, spec: shot, purchase };
}

export function videoSeed(
  { kind, id, catalog, product, template, clip, airing, ...spec }: WantedVideo,
  by: Owner,
): Seed<"video"> {
  return { kind, id, catalog, product, template, owner: by.id, spec, inputs: clip ? { clip } : undefined };
}

/** What a snapshot must have wanted for these jobs to exist, with the prices of their routes. */
export function wantedBy(videos: Job<"video">[], clips: Job<"clip">[]) {
  const wanted: Pick<Snapshot, "clips" | "videos"> = {
    clips: clips.map(({ kind, id, product, template, spec, purchase }) => {
      const routes = (purchase?.routes ?? []).map(({ provider, model, params }) => ({ provider, model, params }));
      return { kind, id, product, template, shot: spec, routes };
    }),
    videos: videos.map(({ kind, id, catalog, product, template, spec, inputs }) => {
      return { kind, id, catalog, product, template, ...spec, clip: inputs?.clip };
    }),
  };
  const prices = clips.flatMap(({ spec, purchase }) =>
    (purchase?.routes ?? []).map((route) => [priceKey(route, spec), { amount: route.amount, basis: route.basis }]),
  );
  return { ...wanted, prices: Object.fromEntries(prices) as Setup["prices"] };
}
