import { z } from "zod";
import { Refusal, Unreachable } from "../../base/errors.ts";
import { toMicros } from "../../base/money.ts";
import type { Setup } from "../../evidence/import-files.ts";
import { FaultError } from "../../lifecycle/error-classes.ts";
import { type Capability, KINDS } from "../../lifecycle/kinds.ts";
import { priceKey } from "../../plan/identity.ts";
import { type Plan, PROVIDER_NAMES } from "../../plan/plan.ts";
import { routesIn } from "../../plan/routes.ts";
import { paramProblems } from "../../providers/media-models.ts";
import { nameProblem } from "../../providers/models.ts";
import { offers, type Providers, providerRules } from "../../providers/registry.ts";

/** Every request that the plan can make, apart from its product. Only a clip has a shape. */
function requestsOf(plan: Plan) {
  return routesIn(plan).flatMap(({ path, kind, route, duration }) => {
    const { model, params } = route;
    const shapes = duration ? plan.aspect_ratios.map((ratio) => ({ model, params, ratio, duration })) : [undefined];
    return shapes.map((shape) => ({ path: z.core.toDotPath(path), kind, route, shape }));
  });
}

export function providersOf(plan: Plan): string[] {
  return [...new Set(routesIn(plan).map(({ route }) => route.provider))];
}

function problemsOf({ kind, route, shape }: ReturnType<typeof requestsOf>[number]): string[] {
  const rules = providerRules[route.provider];
  const capability = KINDS[kind].capability as Capability;
  if (!rules || !offers(route.provider, kind))
    return [
      `${route.provider} makes no ${capability} here; use ${PROVIDER_NAMES.filter((name) => offers(name, kind)).join(", ")}.`,
    ];
  if (shape) return rules.problems?.(shape) ?? [];
  return [nameProblem(rules, route.model) ?? [], paramProblems(capability, route.params)].flat();
}

export function refuseImpossibleRoutes(plan: Plan): void {
  const problems = requestsOf(plan).flatMap((request) =>
    problemsOf(request).map((problem) => `${request.path}: ${problem}`),
  );
  if (problems.length > 0) throw new Refusal(`The plan is not valid:\n  ${[...new Set(problems)].join("\n  ")}`);
}

/** Prices each route from its provider's quote, or else the plan. Offline, a route that could be quoted is left unpriced. */
export async function priceRoutes(plan: Plan, providers: Providers, offline = false): Promise<Setup["prices"]> {
  const prices: Setup["prices"] = {};
  for (const { path, kind, route, shape } of requestsOf(plan)) {
    const key = priceKey(route, { kind, spec: shape ?? {} });
    const known = prices[key];
    if (providerRules[route.provider]?.free) prices[key] = { amount: 0, basis: "free" };
    if (prices[key] && prices[key].basis !== "assumed") continue;

    const provider = providers.get(route.provider);
    if (offline && shape && provider.quote && route.price === undefined) continue;
    const quote =
      offline || known || !shape
        ? undefined
        : await provider.quote?.(shape).catch((error) => (error instanceof FaultError ? error : Promise.reject(error)));
    if (typeof quote === "number") prices[key] = { amount: quote, basis: "quoted" };
    // Templates that share a route share what it makes, so the higher price holds.
    else if (route.price !== undefined)
      prices[key] = { amount: Math.max(toMicros(route.price), known?.amount ?? 0), basis: "assumed" };
    else if (!known) {
      if (!shape)
        throw new Refusal(`${path}.price is needed to hold the budget: the most US dollars that one call may cost.`);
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
