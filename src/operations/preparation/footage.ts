import { Refusal, Unreachable } from "../../base/errors.ts";
import { toMicros } from "../../base/money.ts";
import type { Setup } from "../../evidence/import-files.ts";
import { FaultError } from "../../lifecycle/error-classes.ts";
import { priceKey } from "../../plan/identity.ts";
import { clipSeconds, type Plan } from "../../plan/plan.ts";
import { type Providers, providerRules } from "../../providers/registry.ts";

/** Every request that the plan can make, apart from its product. */
function shapesOf(plan: Plan) {
  return plan.templates.flatMap((template, index) =>
    (template.footage ? [template.footage, ...template.footage.fallbacks] : []).flatMap((route, place) =>
      plan.aspect_ratios.map((ratio) => ({
        path: `templates[${index}].footage${place > 0 ? `.fallbacks[${place - 1}]` : ""}`,
        route,
        shape: { model: route.model, params: route.params, ratio, duration: clipSeconds(template) },
      })),
    ),
  );
}

export function providersOf(plan: Plan): string[] {
  return [...new Set(shapesOf(plan).map(({ route }) => route.provider))];
}

export function refuseImpossibleFootage(plan: Plan): void {
  const problems = shapesOf(plan).flatMap(
    ({ path, route, shape }) =>
      providerRules[route.provider]?.problems(shape).map((problem) => `${path}: ${problem}`) ?? [],
  );
  if (problems.length > 0) throw new Refusal(`The plan is not valid:\n  ${[...new Set(problems)].join("\n  ")}`);
}

/** Prices each route from its provider's quote, or else the plan. Offline, a route that could be quoted is left unpriced. */
export async function priceFootage(plan: Plan, providers: Providers, offline = false): Promise<Setup["prices"]> {
  const prices: Setup["prices"] = {};
  for (const { path, route, shape } of shapesOf(plan)) {
    const key = priceKey(route, shape);
    const known = prices[key];
    if (providerRules[route.provider]?.free) prices[key] = { amount: 0, basis: "free" };
    if (prices[key] && prices[key].basis !== "assumed") continue;

    const provider = providers.get(route.provider);
    if (offline && provider.quote && route.price === undefined) continue;
    const quote =
      offline || known
        ? undefined
        : await provider.quote?.(shape).catch((error) => (error instanceof FaultError ? error : Promise.reject(error)));
    if (typeof quote === "number") prices[key] = { amount: quote, basis: "quoted" };
    // Templates that share a route share its clips, so the higher price holds.
    else if (route.price !== undefined)
      prices[key] = { amount: Math.max(toMicros(route.price), known?.amount ?? 0), basis: "assumed" };
    else if (!known) {
      if (quote?.fault.class === "auth")
        throw new Refusal(
          `${path} cannot be priced, since ${route.provider} gives no quote without a working key (${quote.message}).`,
        );
      const message = `${path}.price is needed to hold the budget, since ${route.provider} gave no quote${quote ? ` (${quote.message})` : ""}.`;
      throw quote?.fault.class === "network" ? new Unreachable(message) : new Refusal(message);
    }
  }
  return prices;
}
