import { messageOf } from "../base/errors.ts";
import { splitColumnKey } from "../catalog/fields.ts";
import { fold } from "../catalog/files/headers.ts";
import { marketNames } from "../catalog/locales/locale-columns.ts";
import { BLANK_PRODUCT, ownLocale, PRICE_FIELDS, textFor } from "./locale.ts";
import { routesIn } from "./routes.ts";
import type { Plan, Template } from "./schema.ts";
import { clipSeconds, textsOf, videosPerProduct } from "./templates.ts";
import { createBinder, LIST_INDEX, propertiesRead } from "./texts/bound-text.ts";
import { type Compiled, compileCondition, compileText, type VariablePath } from "./texts/liquid.ts";
import { spanOf } from "./times.ts";
import { isBuiltIn } from "./wanted.ts";

export interface Problem {
  path: PropertyKey[];
  message: string;
}

const MAX_VIDEOS_PER_PRODUCT = 2_000;

const PRODUCT_FIELDS = Object.keys(BLANK_PRODUCT);
const WHERE_VARIABLES = ["product", "locale"];
const VALUE_VARIABLES = ["product", "locale", "aspect_ratio"];
const COPY_VARIABLES = [...VALUE_VARIABLES, "variant"];
const TEXT_VARIABLES = [...COPY_VARIABLES, "copy"];

/** What is wrong between the fields of a plan, and inside its Liquid. */
export function* problemsOf(plan: Plan): Generator<Problem> {
  const videos = videosPerProduct(plan);
  if (videos > MAX_VIDEOS_PER_PRODUCT) {
    const message = `make ${videos} videos of each product; the limit is ${MAX_VIDEOS_PER_PRODUCT}`;
    yield { path: ["templates"], message };
    return;
  }
  yield* modelProblems(plan);
  if (plan.where !== undefined) yield* liquidProblems(["where"], plan.where, WHERE_VARIABLES, compileCondition);
  yield* localeProblems(plan);
  for (const [index, template] of plan.templates.entries()) {
    if (plan.templates.findIndex(({ name }) => name === template.name) < index) {
      yield { path: ["templates", index, "name"], message: `"${template.name}" is the name of an earlier template` };
    }
    for (const { path, message } of [
      ...templateProblems(template, ownLocale(plan)),
      ...campaignProblems(template, plan),
    ]) {
      yield { path: ["templates", index, ...path], message };
    }
  }
}

function* modelProblems(plan: Plan): Generator<Problem> {
  const { models, missing_translation, review, templates, budget } = plan;
  const paid = routesIn(plan).find(({ route }) => route.provider !== "sandbox");
  if (paid && budget === undefined) {
    const what = paid.kind === "clip" ? "footage" : "models";
    yield { path: ["budget"], message: `is required for paid ${what}: the US dollars this catalog may spend a month` };
  }
  const writesFor = missing_translation === "translate" ? "translations" : templates.some(({ copy }) => copy) && "copy";
  if (writesFor && !models?.text) yield { path: ["models", "text"], message: `is required to write ${writesFor}` };
  if (review.product_check && !models?.vision)
    yield { path: ["models", "vision"], message: "is required for review.product_check" };
}

function* localeProblems({ locales, markets = {}, columns }: Plan): Generator<Problem> {
  const message = `is for none of the plan's locales: ${locales.join(", ")}`;
  for (const [locale, { name, currency }] of Object.entries(markets)) {
    if (!locales.includes(locale)) yield { path: ["markets", locale], message };
    if (name && !currency && !marketNames(locale, undefined, locales[0] ?? locale).includes(fold(name)))
      yield {
        path: ["markets", locale, "currency"],
        message: "is required for a market that is not the locale's country",
      };
  }
  for (const key of Object.keys(columns)) {
    const tag = splitColumnKey(key)?.locale;
    if (tag && !locales.some((locale) => locale === tag || locale.split("-")[0] === tag))
      yield { path: ["columns", key], message };
  }
}

function* campaignProblems(template: Template, plan: Plan): Generator<Problem> {
  const [from, until] = spanOf(template, plan);
  for (const [field, time] of Object.entries({ from, until }))
    if (Number.isNaN(time)) yield { path: [field], message: "is not a day of the calendar" };
  if (until <= from) yield { path: ["until"], message: "must come after from" };

  const named = (name: string) => plan.templates.find((other) => other.name === name);
  for (const name of template.replaces ?? [])
    if (!named(name)) yield { path: ["replaces"], message: `"${name}" is not the name of a template` };
  const replaced = new Set(template.replaces);
  for (const name of replaced) for (const next of named(name)?.replaces ?? []) replaced.add(next);
  if (replaced.has(template.name))
    yield { path: ["replaces"], message: "leads back to this template, so none would be shown" };
}

function* templateProblems(template: Template, locale: string): Generator<Problem> {
  if (template.where !== undefined) yield* liquidProblems(["where"], template.where, WHERE_VARIABLES, compileCondition);
  yield* partProblems(template);
  yield* variantProblems(template, locale);
  yield* textProblems(template, locale);
}

function hasPaidFootage({ footage }: Template): boolean {
  return footage !== undefined && [footage, ...footage.fallbacks].some(({ provider }) => provider !== "sandbox");
}

/** Footage, captions, voice and style must fit together. */
function* partProblems(template: Template): Generator<Problem> {
  const { captions, footage, voice, style, duration } = template;
  if (!captions) {
    const needsCaptions = "needs captions, since without them the clip is the video";
    if (!footage) yield { path: [], message: "needs footage, captions or both" };
    if (!isBuiltIn(style))
      yield { path: ["captions"], message: "is required with a style file; write `captions: {}` if it draws none" };
    if (footage && voice) yield { path: ["voice"], message: `${needsCaptions}; \`captions: {}\` will do` };
    if (clipSeconds(template) !== duration) yield { path: ["footage", "duration"], message: needsCaptions };
  }
  if (hasPaidFootage(template) && !footage?.prompt.trim())
    yield { path: ["footage", "prompt"], message: "is required for paid footage" };
}

function* variantProblems({ variants }: Template, locale: string): Generator<Problem> {
  for (const [name, variant] of Object.entries(variants)) {
    for (const [key, value] of Object.entries(variant)) {
      const path = ["variants", name, key];
      if (typeof value === "string") {
        yield* liquidProblems(path, value, VALUE_VARIABLES);
        continue;
      }
      if (textFor(value, locale) === undefined) yield { path, message: `needs a text for ${locale}, the first locale` };
      for (const [tag, source] of Object.entries(value)) yield* liquidProblems([...path, tag], source, VALUE_VARIABLES);
    }
  }
}

function* textProblems(template: Template, locale: string): Generator<Problem> {
  for (const { path, source } of textsOf(template)) {
    const isCopy = path[0] === "copy";
    const problems = liquidProblems(path, source, isCopy ? COPY_VARIABLES : TEXT_VARIABLES);
    yield* problems;
    if (problems.length > 0) continue;
    const text = compileText(source);
    const aboutCopy = isCopy ? pricesInPrompt(source, template, locale) : unknownCopy(text, template);
    for (const message of [...missingValues(text, template, locale), ...aboutCopy]) yield { path, message };
  }
}

function unknownCopy(text: Compiled<string>, { copy = {} }: Template): string[] {
  return text.variables.flatMap(([root, name, next]) => {
    if (root !== "copy" || !name) return [];
    if (!Object.hasOwn(copy, name)) return `unknown variable copy.${name}: the template's copy has no ${name}`;
    return next === undefined || next === "size" || copy[name]?.items
      ? []
      : `copy.${name} is no list; give it \`items\``;
  });
}

function pricesInPrompt(source: string, { variants }: Template, locale: string): string[] {
  const { bind } = createBinder(locale);
  const read = (field: string) =>
    Object.values(variants).some((variant) => {
      // A value that is no Liquid has a problem of its own.
      try {
        return bind(source, variant, locale).fields.has(field);
      } catch {
        return false;
      }
    });
  return PRICE_FIELDS.filter(read).map(
    (field) =>
      `cannot read product.${field}, since a model never supplies a price; put it in a caption, beside the copy`,
  );
}

function liquidProblems(
  path: PropertyKey[],
  source: string,
  known: string[],
  compile: (source: string) => Compiled<unknown> = compileText,
): Problem[] {
  try {
    const { variables, assigned } = compile(source);
    const messages = [
      ...assigned.filter((name) => COPY_VARIABLES.includes(name)).map((name) => `cannot assign to ${name}`),
      ...variables.flatMap((variable) => variableProblem(variable, known) ?? []),
    ];
    return [...new Set(messages)].map((message) => ({ path, message }));
  } catch (error) {
    const message = messageOf(error).replace(
      /^undefined filter: (date\w*|sample)\b/,
      "$1 is not available, as a text that changes by itself would make new videos on every import",
    );
    return [{ path, message }];
  }
}

function variableProblem([root, property, next]: VariablePath, known: string[]): string | undefined {
  if (!root || !known.includes(root)) return `unknown variable ${root ?? "in brackets"}; use ${known.join(", ")}`;
  if (!["product", "variant", "copy"].includes(root)) return undefined;
  if (!property) return `${root} must be followed by a dot and the name of a field`;
  if (root === "product" && !PRODUCT_FIELDS.includes(property)) {
    return `unknown variable product.${property}; a product has ${PRODUCT_FIELDS.join(", ")}`;
  }
  if (root === "product" && property === "columns") {
    return next === undefined ? 'product.columns must name a column, as in product.columns["Material"]' : undefined;
  }
  if ((root === "copy" || (root === "product" && property === "bullets")) && LIST_INDEX.test(next ?? ""))
    return undefined;
  return next === undefined || next === "size" ? undefined : `unknown variable ${root}.${property}.${next}`;
}

/** A value that only some variants have is fine under `if` or `default`, which rendering it once shows. */
function* missingValues(text: Compiled<string>, template: Template, locale: string): Generator<string> {
  const variants = Object.entries(template.variants);
  const keys = [...new Set(propertiesRead(text, "variant"))];
  for (const key of keys) {
    const lacking = variants.filter(([, variant]) => !Object.hasOwn(variant, key)).map(([name]) => name);
    if (lacking.length === 0) continue;
    if (lacking.length === variants.length) {
      yield `unknown variable variant.${key}: no variant has it`;
      continue;
    }
    const variant = Object.fromEntries(keys.filter((other) => other !== key).map((other) => [other, "1"]));
    try {
      const copy = Object.fromEntries(Object.keys(template.copy ?? {}).map((name) => [name, ["1"]]));
      text.run({ product: BLANK_PRODUCT, locale, aspect_ratio: "9:16", variant, copy });
    } catch (error) {
      if (messageOf(error).includes(`variant.${key}`)) yield `variant.${key} is missing from ${lacking.join(", ")}`;
    }
  }
}
