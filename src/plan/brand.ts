import type { Plan, Template } from "./schema.ts";
import { type BrandFiles, isBuiltIn, type Look } from "./wanted.ts";

export const BRAND_FILES = ["logo", "font", "music"] as const;

/** The SHA-256s of a plan's files. Imports of formats 1 and 2 stored no styles. */
export interface AssetHashes {
  brand: BrandFiles;
  /** By the name of each template that has a brand of its own. */
  brands?: Record<string, BrandFiles>;
  styles?: Record<string, string>;
}

/** The plan's brand and then each template's, with the path to it in the plan. */
export function brandsOf({ brand, templates }: Plan): { path: string; template?: string; brand: Plan["brand"] }[] {
  const own = templates.flatMap(({ name, brand }, index) =>
    brand ? { path: `templates[${index}].brand`, template: name, brand } : [],
  );
  return [{ path: "brand", brand }, ...own];
}

/** The files that the plan names, as it spells them. */
export function brandFiles(plan: Plan): string[] {
  const styles = plan.templates.map(({ style }) => style).filter((style) => !isBuiltIn(style));
  const files = brandsOf(plan).flatMap(({ brand }) => BRAND_FILES.flatMap((kind) => brand[kind] ?? []));
  return [...new Set([...files, ...styles])];
}

export function lookOf(plan: Plan, { name, style, brand }: Template, hashes: AssetHashes): Look {
  const { color, accent, background } = { ...plan.brand, ...brand };
  const layers = [
    { styleHash: hashes.styles?.[style], color, accent, background },
    hashes.brand,
    brand && hashes.brands?.[name],
  ];
  return {
    style,
    ...Object.fromEntries(layers.flatMap((layer) => Object.entries(layer ?? {})).filter(([, value]) => value)),
  };
}
