import { hashJson } from "../base/hash.ts";
import type { Setup } from "../evidence/import-files.ts";
import type { PricedRoute } from "../lifecycle/job.ts";
import type { Route, Shot, WantedClip } from "../plan/wanted.ts";

export function priceKey(
  { provider, model, params }: Route,
  { ratio, duration }: Pick<Shot, "ratio" | "duration">,
): string {
  return hashJson({ provider, model, params, ratio, duration }).slice(0, 16);
}

export function pricedRoutes(clip: WantedClip, prices: Setup["prices"]): PricedRoute[] {
  return clip.routes.map((route) => {
    const price = prices[priceKey(route, clip.shot)];
    if (!price) throw new Error(`The import has no price for ${route.model}.`);
    return { ...route, ...price };
  });
}
