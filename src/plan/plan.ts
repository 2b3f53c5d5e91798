import { z } from "zod";
import { Refusal } from "../base/errors.ts";
import { ownLocale, PRICE_FIELDS } from "./locale.ts";
import { readYaml } from "./read-yaml.ts";
import { type Problem, problemsOf } from "./rules.ts";
import { type Plan, planFields } from "./schema.ts";
import { textsOf } from "./templates.ts";
import { createBinder } from "./texts/bound-text.ts";

export { type Plan, PROVIDER_NAMES, type Template } from "./schema.ts";
export { clipSeconds, videosPerProduct } from "./templates.ts";

export const MAX_VIDEOS_PER_IMPORT = 2_000_000;

const MAX_PROBLEMS_SHOWN = 20;

const planSchema = planFields.superRefine(
  (plan, context) => {
    for (const problem of problemsOf(plan)) context.addIssue({ code: "custom", ...problem });
  },
  { when: ({ issues }) => issues.length === 0 },
);

/** Reads YAML or JSON. The result is plain data, with its defaults applied. */
export function parsePlan(text: string): Plan {
  const result = planSchema.safeParse(readYaml(text), { error: wording });
  if (result.success) return result.data;
  const lines = result.error.issues
    .flatMap(problemsIn)
    .map(({ path, message }) => `${z.core.toDotPath(path) || "plan"}: ${message}`.slice(0, 400));
  const shown = lines.slice(0, MAX_PROBLEMS_SHOWN);
  if (lines.length > shown.length) shown.push(`and ${lines.length - shown.length} more`);
  throw new Refusal(`The plan is not valid:\n  ${shown.join("\n  ")}`);
}

const TYPE_NAMES: Record<string, string> = {
  string: "a text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
};

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_value") return `must be one of ${issue.values.join(", ")}`;
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "is required";
  if (isUnquotedLiquid(issue.input)) return "needs quotes around it, since it starts with {{";
  return `must be ${TYPE_NAMES[issue.expected] ?? "a mapping of names to values"}`;
}

/** YAML reads {{ x }} as a mapping whose key is a mapping. */
function isUnquotedLiquid(value: unknown): boolean {
  return typeof value === "object" && Object.keys(value ?? {}).some((key) => key.startsWith("{"));
}

function problemsIn(issue: z.core.$ZodIssue): Problem[] {
  const below = (inner: z.core.$ZodIssue) => problemsIn({ ...inner, path: [...issue.path, ...inner.path] });
  switch (issue.code) {
    case "unrecognized_keys":
      return issue.keys.map((key) => ({ path: [...issue.path, key], message: "is not a known field" }));
    case "invalid_key":
      return issue.issues.flatMap(below);
    case "invalid_union": {
      // The choice that got past the value's type is the one its writer meant.
      const meant = issue.errors.find(
        ([first]) =>
          first && (first.path.length > 0 ? !String(first.path[0]).startsWith("{") : first.code !== "invalid_type"),
      );
      return (meant ?? issue.errors[0])?.flatMap(below) ?? [issue];
    }
    default:
      return [issue];
  }
}

/** Whether some prompt or caption reads a price. `where` does not count: a missing price just fails it. */
export function usesPrice(plan: Plan): boolean {
  const { bind } = createBinder(ownLocale(plan));
  return plan.templates.some((template) =>
    textsOf(template).some(({ source }) =>
      Object.values(template.variants).some((variant) =>
        plan.locales.some((locale) => {
          const { fields } = bind(source, variant, locale);
          return PRICE_FIELDS.some((field) => fields.has(field));
        }),
      ),
    ),
  );
}
