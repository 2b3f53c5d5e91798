import type { Plan, Template } from "./schema.ts";

/* What follows from a plan's templates, before any product is known. */

/** At most: findings can only lower it. */
export function videosPerProduct(plan: Plan): number {
  const variants = plan.templates.reduce((sum, template) => sum + Object.keys(template.variants).length, 0);
  return variants * plan.locales.length * plan.aspect_ratios.length;
}

export function clipSeconds({ footage, duration }: Template): number {
  return footage?.duration ?? duration;
}

/** A template's prompts, spoken text and captions, each with its path in the template. */
export function textsOf(template: Template): { path: PropertyKey[]; source: string }[] {
  const captions = Object.entries(template.captions ?? {}).flatMap(([name, value]) =>
    Array.isArray(value)
      ? value.map((source, index) => ({ path: ["captions", name, index], source }))
      : { path: ["captions", name], source: value },
  );
  const { footage, photo, voice, copy = {} } = template;
  return [
    ...Object.entries(copy).map(([name, { prompt }]) => ({ path: ["copy", name, "prompt"], source: prompt })),
    ...(photo ? [{ path: ["photo", "prompt"], source: photo.prompt }] : []),
    ...(footage ? [{ path: ["footage", "prompt"], source: footage.prompt }] : []),
    ...(voice ? [{ path: ["voice", "text"], source: voice.text }] : []),
    ...captions,
  ];
}
