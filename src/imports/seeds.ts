import type { Setup, Snapshot } from "../evidence/import-files.ts";
import type { Job, PricedRoute, Seed } from "../lifecycle/job.ts";
import type { Owner } from "../lifecycle/ownership.ts";
import { priceKey } from "../plan/identity.ts";
import type { WantedPurchase, WantedVideo } from "../plan/wanted.ts";

/* Between what a snapshot wants and the jobs that make it. */

function pricedRoutes(wanted: WantedPurchase, prices: Setup["prices"]): PricedRoute[] {
  return wanted.routes.map((route) => {
    const price = prices[priceKey(route, wanted)];
    if (!price) throw new Error(`The import has no price for ${route.model}.`);
    return { ...route, ...price };
  });
}

/** Whether one of the product's videos needs more than one purchase. */
export function hasChains({ purchases, videos }: Pick<Snapshot, "purchases" | "videos">): boolean {
  return purchases.some(({ inputs }) => inputs) || videos.some(({ inputs = {} }) => Object.keys(inputs).length > 1);
}

export function purchaseSeed(wanted: WantedPurchase, prices: Setup["prices"], by: Owner, isChained = false): Seed {
  const { kind, id, product, template, spec, inputs } = wanted;
  const purchase = { routes: pricedRoutes(wanted, prices), ...(isChained && { chained: true as const }) };
  return { kind, id, catalog: by.catalog, product, template, owner: by.id, spec, inputs, purchase };
}

export function videoSeed(
  { kind, id, catalog, product, template, inputs, airing, ...spec }: WantedVideo,
  by: Owner,
): Seed<"video"> {
  return { kind, id, catalog, product, template, owner: by.id, spec, inputs };
}

/** What a snapshot must have wanted for these jobs to exist, with the prices of their routes. */
export function wantedBy(videos: Job<"video">[], paid: Job[]) {
  const wanted: Pick<Snapshot, "purchases" | "videos"> = {
    purchases: paid.map(({ kind, id, product, template, spec, inputs, purchase }) => {
      const routes = (purchase?.routes ?? []).map(({ amount, basis, ...route }) => route);
      return { kind, id, product, template, spec, inputs, routes } as WantedPurchase;
    }),
    videos: videos.map(({ kind, id, catalog, product, template, spec, inputs }) => {
      return { kind, id, catalog, product, template, ...spec, inputs };
    }),
  };
  const prices = paid.flatMap((job) =>
    (job.purchase?.routes ?? []).map((route) => [priceKey(route, job), { amount: route.amount, basis: route.basis }]),
  );
  return { ...wanted, prices: Object.fromEntries(prices) as Setup["prices"] };
}
