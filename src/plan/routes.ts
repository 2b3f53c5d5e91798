import type { Plan, PlannedRoute } from "./schema.ts";
import type { PaidKind, Route } from "./wanted.ts";

/** One place where a plan may buy, with its path in the plan. */
interface RouteInPlan {
  path: PropertyKey[];
  kind: PaidKind;
  route: Omit<PlannedRoute, "fallbacks">;
  /** Of a clip. */
  duration?: number;
}

/** The plan's choice, then its fallbacks, as a job keeps them. */
export function routesOf(planned: PlannedRoute): Route[] {
  return [planned, ...planned.fallbacks].map(({ provider, model, params, unknown_submit }) => ({
    provider,
    model,
    params,
    ...(unknown_submit && { unknownSubmit: unknown_submit }),
  }));
}

/** Every route and fallback that the plan has a use for. */
export function routesIn({ templates, models, missing_translation, review }: Plan): RouteInPlan[] {
  const at = (path: PropertyKey[], kind: PaidKind, planned: PlannedRoute | false | undefined, duration?: number) =>
    (planned ? [planned, ...planned.fallbacks] : []).map((route, place) => ({
      path: place > 0 ? [...path, "fallbacks", place - 1] : path,
      kind,
      route,
      duration,
    }));
  const writes = missing_translation === "translate" || templates.some(({ copy }) => copy);
  return [
    ...at(["models", "text"], "text", writes && models?.text),
    ...at(["models", "vision"], "check", review.product_check && models?.vision),
    ...templates.flatMap(({ footage, photo, voice, duration }, index) => [
      ...at(["templates", index, "photo"], "image", photo),
      ...at(["templates", index, "footage"], "clip", footage, footage?.duration ?? duration),
      ...at(["templates", index, "voice"], "speech", voice),
    ]),
  ];
}
