import { ownLocale, PRICE_FIELDS, sameLanguage, TRANSLATED_FIELDS } from "../locale.ts";
import type { Plan, Template, Variant } from "../schema.ts";
import { type BoundText, createBinder, readsVariable } from "../texts/bound-text.ts";
import type { Written } from "../wanted.ts";

export interface LocalText {
  text: BoundText;
  locale: string;
}

export interface CaptionText {
  name: string;
  texts: BoundText[];
  isList: boolean;
}

export function linesOf(name: string, { text }: LocalText): CaptionText[] {
  return [{ name, texts: [text], isList: false }];
}

/** One variant of a template in one locale: all that can be worked out before a product is known. */
export interface Cut {
  variant: string;
  /** The two prompts are in the catalog's own locale, so that locales share what is bought, unless they mention `locale`. */
  prompt?: LocalText;
  photo?: LocalText;
  voice?: LocalText;
  captions: CaptionText[];
  /** The prompts of the copy that those read, by `LOCALE NAME`. */
  copy: Map<string, LocalText>;
  /** All of the above. */
  texts: LocalText[];
  /** The product's fields that must be translated for it. */
  needsTranslated: (typeof TRANSLATED_FIELDS)[number][];
  /** The other columns that it reads in a foreign language. */
  translatedColumns: string[];
  /** The variant's values that it uses, that the locale lacks, and that no model is to translate. */
  untranslated: string[];
  /** The locales whose price it shows or prompts with. */
  pricedIn: string[];
  /** Whether the plan itself says how the former price is shown. */
  showsFormerPrice: boolean;
}

export interface Edition {
  template: Template;
  locale: string;
  cuts: Cut[];
}

/** Blanks such as `[title]`, which take the place of a template's copy until it is written. */
function blanksOf({ copy = {} }: Template): Written {
  return Object.fromEntries(
    Object.entries(copy).map(([name, { items }]) => [
      `copy.${name}`,
      items ? Array(items).fill(`[${name}]`) : `[${name}]`,
    ]),
  );
}

/** Every template in every locale, in the plan's order. */
export function editionsOf(plan: Plan): Edition[] {
  const own = ownLocale(plan);
  const { bind, compile } = createBinder(own);
  const translates = plan.missing_translation === "translate";

  function cutOf(template: Template, locale: string, variant: string, values: Variant): Cut {
    const blanks = blanksOf(template);
    const inLocale = (source: string, at = locale) => ({ text: bind(source, values, at, blanks), locale: at });
    const shared = (source: string) => inLocale(source, readsVariable(compile(source), "locale") ? locale : own);
    const prompt = template.footage && shared(template.footage.prompt);
    const photo = template.photo && shared(template.photo.prompt);
    const voice = template.voice && inLocale(template.voice.text);
    const captions = Object.entries(template.captions ?? {}).map(([name, value]) => ({
      name,
      texts: [value].flat().map((source) => inLocale(source).text),
      isList: Array.isArray(value),
    }));
    const shown = [
      ...captions.flatMap(({ texts }) => texts).map((text) => ({ text, locale })),
      ...[prompt, photo, voice].flatMap((one) => one ?? []),
    ];
    // A model writes in the locale from the catalog's own words too, so its prompts need no translation.
    const copy = new Map(
      shown.flatMap(({ text, locale: at }) =>
        text.copy.map((name) => [`${at} ${name}`, inLocale(template.copy?.[name]?.prompt ?? "", at)] as const),
      ),
    );
    const local = shown.filter((each) => each.locale === locale).map(({ text }) => text);
    const foreign = sameLanguage(locale, own) || translates ? [] : local;
    return {
      variant,
      prompt,
      photo,
      voice,
      captions,
      copy,
      texts: [...shown, ...copy.values()],
      needsTranslated: TRANSLATED_FIELDS.filter((field) =>
        foreign.some(({ fields }) => fields.has(field) || (field === "description" && fields.has("bullets"))),
      ),
      translatedColumns: foreign.flatMap(({ columns }) => columns.flatMap((header) => header ?? [])),
      untranslated: local.flatMap(({ untranslated, translatable }) =>
        untranslated.filter((key) => !(translates && translatable.includes(key))),
      ),
      pricedIn: shown
        .filter(({ text }) => PRICE_FIELDS.some((field) => text.fields.has(field)))
        .map((each) => each.locale),
      showsFormerPrice: captions.some(
        ({ name, texts }) =>
          name === "former_price" || (name === "price" && texts.some(({ fields }) => fields.has("compare_at_price"))),
      ),
    };
  }

  return plan.templates.flatMap((template) =>
    plan.locales.map((locale) => ({
      template,
      locale,
      cuts: Object.entries(template.variants).map(([name, values]) => cutOf(template, locale, name, values)),
    })),
  );
}
