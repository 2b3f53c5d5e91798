import type { PlanPath, PlanText } from "../../../operations/drafts/plan-text.ts";

/* The fields of a draft's forms, and where each is in the plan. They change the plan's first template. */

export const STEPS = {
  file: "File",
  style: "Style",
  texts: "Brand and texts",
  models: "Paid models",
  plan: "Plan",
  price: "Price",
} as const;

export type Step = keyof typeof STEPS;

/** A field's values: one, or one for each ticked box. */
type Values = string[];

export interface Setting {
  step: Step;
  label: string;
  path: PlanPath;
  read(plan: PlanText): Values;
  write(plan: PlanText, values: Values): void;
}

export const TEMPLATE = ["templates", 0] as const;
const CAPTIONS = [...TEMPLATE, "captions"] as const;

function field(step: Step, label: string, path: PlanPath, parse = (text: string): unknown => text): Setting {
  return {
    ...{ step, label, path },
    read: (plan) => (plan.has(path) ? [plan.text(path)] : []),
    write: (plan, [text]) => plan.set(path, text && parse(text)),
  };
}

function tick(step: Step, label: string, path: PlanPath, isOn: (text: string) => boolean, on: string): Setting {
  return {
    ...{ step, label, path },
    read: (plan) => (isOn(plan.text(path)) ? ["on"] : []),
    write: (plan, [ticked]) => plan.set(path, ticked && on),
  };
}

/** Text that is no number is kept, for the plan's own message to name. */
const amount = (text: string) => (/^\d+([.,]\d+)?$/.test(text) ? Number(text.replace(",", ".")) : text);
const colour = (text: string) => text.replace(/^#?/, "#");
const lines = (text: string) => (/^\{\{[^\n]*\}\}$/.test(text) ? text : text.split(/\s*\n\s*/));

export const ROUTES = {
  footage: { label: "Footage", path: [...TEMPLATE, "footage"], kind: "clip" },
  photo: { label: "Photo", path: [...TEMPLATE, "photo"], kind: "image" },
  voice: { label: "Voice", path: [...TEMPLATE, "voice"], kind: "speech" },
  text: { label: "Texts", path: ["models", "text"], kind: "text" },
  vision: { label: "Product check", path: ["models", "vision"], kind: "check" },
} as const;

export type RouteName = keyof typeof ROUTES;

function routeField(route: RouteName, key: string, label: string, parse?: (text: string) => unknown): Setting {
  const { path } = ROUTES[route];
  const setting = field("models", `${ROUTES[route].label}: ${label}`, [...path, key], parse);
  // The provider comes first, and without one the route is not in the plan.
  return { ...setting, write: (plan, values) => plan.has(path) && setting.write(plan, values) };
}

function routeFields(route: RouteName): Record<string, Setting> {
  const { label, path } = ROUTES[route];
  const provider: Setting = {
    ...field("models", `${label}: provider`, [...path, "provider"]),
    write(plan, [name]) {
      plan.set(name ? [...path, "provider"] : path, name);
      if (route === "vision") plan.set(["review", "product_check"], name && true);
    },
  };
  return {
    [`${route}.provider`]: provider,
    [`${route}.model`]: routeField(route, "model", "model"),
    [`${route}.price`]: routeField(route, "price", "price", amount),
  };
}

const SHORT_TITLE = { prompt: "Shorten this product name: {{ product.name }}", max: 40 };

export const SETTINGS: Record<string, Setting> = {
  name: field("file", "Catalog name", ["catalog"]),
  currency: field("file", "Currency", ["currency"]),
  price: tick("file", "Show the price", [...CAPTIONS, "price"], Boolean, "{{ product.price | money }}"),
  locales: {
    ...field("file", "Languages", ["locales"], (text) => text.split(/[\s,;]+/).filter(Boolean)),
    read: (plan) => (plan.has(["locales"]) ? [plan.list(["locales"]).join(", ")] : []),
  },
  missing_translation: field("file", "Where a translation is missing", ["missing_translation"]),
  where: field("file", "Only products where", ["where"]),

  style: field("style", "Style", [...TEMPLATE, "style"]),
  ratios: {
    ...field("style", "Shapes", ["aspect_ratios"]),
    read: (plan) => plan.list(["aspect_ratios"]),
    write: (plan, values) => plan.set(["aspect_ratios"], values),
  },
  duration: field("style", "Seconds", [...TEMPLATE, "duration"], amount),

  color: field("texts", "Brand colour", ["brand", "color"], colour),
  accent: field("texts", "Accent colour", ["brand", "accent"], colour),
  background: field("texts", "Background colour", ["brand", "background"], colour),
  logo: field("texts", "Logo", ["brand", "logo"]),
  font: field("texts", "Font", ["brand", "font"], (text) => (text.includes("\n") ? lines(text) : text)),
  music: field("texts", "Music", ["brand", "music"]),
  title: field("texts", "Title", [...CAPTIONS, "title"]),
  features: field("texts", "Features", [...CAPTIONS, "features"], lines),
  approval: tick("texts", "I approve each video", ["review", "approval"], (text) => text === "manual", "manual"),

  budget: field("models", "Budget", ["budget"], amount),
  ...Object.assign({}, ...(Object.keys(ROUTES) as RouteName[]).map(routeFields)),
  "footage.prompt": routeField("footage", "prompt", "prompt"),
  "footage.duration": routeField("footage", "duration", "seconds", amount),
  "photo.prompt": routeField("photo", "prompt", "prompt"),
  "voice.text": routeField("voice", "text", "what it says"),
  shorten: {
    ...tick("models", "Shorten product names", [...CAPTIONS, "title"], (text) => text.includes("copy.title"), ""),
    path: [...TEMPLATE, "copy", "title"],
    write(plan, [ticked]) {
      plan.set([...TEMPLATE, "copy", "title"], ticked && SHORT_TITLE);
      plan.set([...CAPTIONS, "title"], ticked ? "{{ copy.title }}" : "{{ product.name }}");
    },
  },
};

/** The captions that are the same for every product, and so are written in each language here. */
export const FIXED_TEXTS = { headline: "Headline", cta: "Button", badge: "Badge", legal: "Legal line" };

export const localesOf = (plan: PlanText) => (plan.has(["locales"]) ? plan.list(["locales"]) : ["en-US"]);

/** Only a variant's value can differ by language, so that is where such a text is kept. */
function variableOf(plan: PlanText, caption: string) {
  const [, name] = /^\{\{ *variant\.(\w+) *\}\}$/.exec(plan.text([...CAPTIONS, caption])) ?? [];
  const variants = plan.keys([...TEMPLATE, "variants"]);
  const paths = (variants.length > 0 ? variants : ["default"]).map((variant) => [
    ...TEMPLATE,
    "variants",
    variant,
    name ?? caption,
  ]);
  return { isUsed: name !== undefined, paths };
}

/** One for each of the plan's languages. */
export function readFixedText(plan: PlanText, caption: string): string[] {
  const { isUsed, paths } = variableOf(plan, caption);
  const path = (isUsed && paths[0]) || [...CAPTIONS, caption];
  const isByLocale = isUsed && plan.keys(path).length > 0;
  return localesOf(plan).map((locale, place) =>
    isByLocale ? plan.text([...path, locale]) : place === 0 ? plan.text(path) : "",
  );
}

function writeFixedText(plan: PlanText, caption: string, [first = "", ...others]: string[]): void {
  const { isUsed, paths } = variableOf(plan, caption);
  const isByLocale = others.some(Boolean);
  if (!isByLocale && !(first && isUsed)) return void plan.set([...CAPTIONS, caption], first);
  const isTranslated = first && plan.text(["missing_translation"]) === "translate";
  const texts = localesOf(plan).flatMap((locale, place) => {
    const own = [first, ...others][place];
    return !own && isTranslated ? [] : [[locale, own || first]];
  });
  const value = isByLocale ? Object.fromEntries(texts) : first;
  for (const path of isUsed ? paths.slice(0, 1) : paths) plan.set(path, value);
  if (!isUsed) plan.set([...CAPTIONS, caption], `{{ variant.${caption} }}`);
}

const isSame = (one: Values, other: Values) => one.join("\n") === other.join("\n");

/** Writes the fields of a step's form that differ from the plan. `valuesOf` gives those that were sent. */
export function applySettings(plan: PlanText, step: Step, valuesOf: (name: string) => Values): void {
  for (const [name, setting] of Object.entries(SETTINGS)) {
    const values = valuesOf(name).filter(Boolean);
    if (setting.step === step && !isSame(values, setting.read(plan))) setting.write(plan, values);
  }
  for (const caption of step === "texts" ? Object.keys(FIXED_TEXTS) : [])
    if (!isSame(valuesOf(caption), readFixedText(plan, caption))) writeFixedText(plan, caption, valuesOf(caption));
}
