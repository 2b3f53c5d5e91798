import { z } from "zod";
import { USD_TEXT } from "../base/money.ts";
import { splitColumnKey } from "../catalog/fields.ts";
import { canonicalLocale } from "./locale.ts";
import { PLATFORMS } from "./platforms.ts";
import { BUILT_IN_STYLES, isBuiltIn, RATIOS } from "./wanted.ts";

export const PROVIDER_NAMES = ["atlas", "fal", "replicate", "runway", "kling", "openai", "sandbox"] as const;
export const LIMITED_FIELDS = ["name", "description", "category", "brand"] as const;
const LIMITED_TEXTS = ["headline", "title", "cta", "prompt"] as const;

const MAX_TEXT_LENGTH = 10_000;
const MAX_CAPTIONS = 50;
const MAX_LIST_ITEMS = 50;
const MAX_FONTS = 8;

/** YAML reads `version: 3` and `catalog: 2027` as numbers, though their writer means text. */
function text<Schema extends z.ZodType>(schema: Schema) {
  return z.preprocess((value) => (typeof value === "number" ? String(value) : value), schema);
}

function distinctList<Item extends z.ZodType>(item: Item) {
  return z.array(item).refine((items) => new Set(items).size === items.length, "lists the same value twice");
}

const name = text(
  z
    .string()
    .normalize()
    .regex(
      /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]{0,63}$/u,
      "must be up to 64 letters, digits, spaces, dots, hyphens or underscores, starting with a letter or digit",
    ),
);

const liquid = text(z.string().max(MAX_TEXT_LENGTH));

const usd = text(z.string().regex(USD_TEXT, "must be an amount of US dollars, such as 200 or 0.60"));

const locale = z.string().superRefine((tag, context) => {
  const canonical = canonicalLocale(tag);
  if (canonical !== tag) context.addIssue(canonical ? `write it as ${canonical}` : "must be a locale, such as de-DE");
});

const CURRENCIES = new Set(Intl.supportedValuesOf("currency"));
const currency = z
  .string()
  .toUpperCase()
  .refine((code) => CURRENCIES.has(code), "must be an ISO 4217 code, such as EUR");

const color = z
  .string({ error: 'must be a colour in quotes, such as "#00bb55": without them, # starts a comment' })
  .toLowerCase()
  .regex(/^#([0-9a-f]{3}){1,2}$/, 'must be a hex colour, such as "#00bb55"')
  // One spelling per colour, since it is part of a video's id.
  .overwrite((hex) => (hex.length === 4 ? hex.replace(/[0-9a-f]/g, "$&$&") : hex));

const file = z
  .string()
  .min(1)
  .max(255)
  .refine(
    (path) => !/^[\\/]|:|\p{Cc}/u.test(path) && !path.split(/[\\/]/).includes(".."),
    "must name a file beside the plan, or in a folder below it",
  );

const style = z
  .string()
  .refine(
    (written) => isBuiltIn(written) || written.endsWith(".html"),
    `must be one of ${BUILT_IN_STYLES.join(", ")}, or a file whose name ends in .html`,
  )
  .pipe(file);

const seconds = z.number().min(1).max(60);

const captionName = z
  .string()
  .regex(
    /^\p{L}[\p{L}\p{N}_-]{0,63}$/u,
    "must be up to 64 letters, digits, hyphens or underscores, starting with a letter",
  );

const captions = z
  .record(captionName, z.union([liquid, z.array(liquid).max(MAX_LIST_ITEMS)]))
  .refine((all) => Object.keys(all).length <= MAX_CAPTIONS, `may be ${MAX_CAPTIONS} at most`);

const unknownSubmit = z.enum(["hold", "resubmit"]);

const routeFields = {
  provider: z.enum(PROVIDER_NAMES),
  // Some providers take the model as a path of their address.
  model: z
    .string()
    .max(200)
    .regex(/^\w[\w.:@+-]*(\/\w[\w.:@+-]*)*$/, "must be the provider's name for a model, not an address")
    .optional(),
  params: z.record(z.string(), z.json()).default({}),
  price: usd.refine((amount) => Number(amount) !== 0, "must be above 0, or the budget would cap nothing").optional(),
  unknown_submit: unknownSubmit.optional(),
};

function withModel<Route extends { provider: string; model?: string }>(route: Route, context: z.RefinementCtx) {
  if (route.provider !== "sandbox" && route.model === undefined) {
    context.addIssue({ code: "custom", path: ["model"], message: `is required for ${route.provider}` });
  }
  return { ...route, model: route.model ?? "sandbox" };
}

const route = z.strictObject({
  ...routeFields,
  fallbacks: z.array(z.strictObject(routeFields).transform(withModel)).max(5).default([]),
});
const plainRoute = route.transform(withModel);

const footage = route.extend({ prompt: liquid.default(""), duration: seconds.optional() }).transform(withModel);
const photo = route.extend({ prompt: liquid.default("") }).transform(withModel);
const voice = route.extend({ text: liquid }).transform(withModel);

const copy = z
  .record(
    captionName,
    z.strictObject({
      prompt: liquid,
      max: z.int().positive().max(MAX_TEXT_LENGTH).optional(),
      items: z.int().positive().max(MAX_LIST_ITEMS).optional(),
    }),
  )
  .refine((all) => Object.keys(all).length <= MAX_CAPTIONS, `may be ${MAX_CAPTIONS} at most`);

const variantValue = z.union([liquid, z.record(locale, liquid)]);

const brand = z.strictObject({
  logo: file.optional(),
  color: color.optional(),
  accent: color.optional(),
  background: color.optional(),
  font: z.union([file, distinctList(file).max(MAX_FONTS)]).optional(),
  music: file.optional(),
});

const TIME_WORDING = "must be a day or a time, such as 2027-11-26 or 2027-11-26T00:00+01:00";
const time = z
  .string(TIME_WORDING)
  .regex(
    /^\d{4}-\d\d-\d\d(?:[T ](?:[01]\d|2[0-4]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)? ?(?:Z|[+-]\d\d(?::?\d\d)?)?)?$/,
    TIME_WORDING,
  );

const timezone = z.string().refine((timeZone) => {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}, "must be a time zone, such as Europe/Berlin");

const columnKey = z.string().refine(splitColumnKey, "is not a known field");

const market = z.strictObject({ name: text(z.string().min(1).max(100)).optional(), currency: currency.optional() });

const template = z.strictObject({
  name,
  version: name.default("1"),
  where: liquid.optional(),
  from: time.optional(),
  until: time.optional(),
  replaces: distinctList(name).max(50).optional(),
  brand: brand.optional(),
  duration: seconds.default(6),
  style: style.default("bold"),
  limits: z.partialRecord(z.enum([...LIMITED_FIELDS, ...LIMITED_TEXTS]), z.int().positive()).default({}),
  variants: z
    .record(name, z.record(z.string(), variantValue))
    .default({})
    .overwrite((variants) => (Object.keys(variants).length > 0 ? variants : { default: {} })),
  copy: copy.optional(),
  photo: photo.optional(),
  footage: footage.optional(),
  voice: voice.optional(),
  captions: captions.optional(),
});

/** Each field by itself. What must hold between fields is in rules.ts. */
export const planFields = z.strictObject({
  catalog: name,
  currency: currency.optional(),
  columns: z.record(columnKey, text(z.string().min(1))).default({}),
  locales: distinctList(locale).min(1).max(50).default(["en-US"]),
  markets: z.record(locale, market).optional(),
  timezone: timezone.optional(),
  aspect_ratios: distinctList(z.enum(RATIOS)).min(1).default(["9:16"]),
  missing_translation: z.enum(["skip", "fallback", "translate"]).default("skip"),
  models: z.strictObject({ text: plainRoute.optional(), vision: plainRoute.optional() }).optional(),
  where: liquid.optional(),
  budget: usd.optional(),
  unknown_submit: unknownSubmit.default("hold"),
  review: z
    .strictObject({
      approval: z.enum(["auto", "manual"]).default("auto"),
      decode: z.boolean().default(true),
      product_check: z.boolean().optional(),
    })
    .prefault({}),
  brand: brand.default({}),
  platforms: distinctList(z.enum(PLATFORMS)).default([]),
  templates: z.array(template).min(1).max(50),
});

export type Plan = z.output<typeof planFields>;
export type Template = Plan["templates"][number];
export type Variant = Template["variants"][string];
export type PlannedRoute = z.output<typeof plainRoute>;
