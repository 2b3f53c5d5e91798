import { PRICE_FIELDS, sameLanguage, TRANSLATED_FIELDS } from "./locale.ts";
import { ownLocale } from "./rules.ts";
import type { Plan, Template } from "./schema.ts";
import { type BoundText, createBinder, readsVariable } from "./text.ts";

/** One variant of a template in one locale: all that can be worked out before a product is known. */
export interface Cut {
  variant: string;
  /** In the catalog's own locale, so that locales share clips, unless it mentions `locale`. */
  prompt?: { text: BoundText; locale: string };
  captions: { name: string; texts: BoundText[]; isList: boolean }[];
  /** The product's fields that must be translated for it. */
  needsTranslated: (typeof TRANSLATED_FIELDS)[number][];
  /** The other columns that it reads in a foreign language. */
  translatedColumns: string[];
  /** The variant's values that it uses and the locale lacks. */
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

/** Every template in every locale, in the plan's order. */
export function editionsOf(plan: Plan): Edition[] {
  const own = ownLocale(plan);
  const { bind, compile } = createBinder(own);

  return plan.templates.flatMap((template) => {
    const source = template.footage?.prompt;
    const promptIsLocal = source !== undefined && readsVariable(compile(source), "locale");

    return plan.locales.map((locale) => {
      const promptLocale = promptIsLocal ? locale : own;
      const foreign = !sameLanguage(locale, own);
      const cuts = Object.entries(template.variants).map(([name, values]): Cut => {
        const prompt =
          source === undefined ? undefined : { text: bind(source, values, promptLocale), locale: promptLocale };
        const captions = Object.entries(template.captions ?? {}).map(([caption, value]) => ({
          name: caption,
          texts: [value].flat().map((text) => bind(text, values, locale)),
          isList: Array.isArray(value),
        }));
        const texts = [
          ...captions.flatMap((each) => each.texts).map((text) => ({ text, locale })),
          ...(prompt ? [prompt] : []),
        ];
        const local = texts.filter((each) => each.locale === locale).map(({ text }) => text);
        return {
          variant: name,
          prompt,
          captions,
          needsTranslated: TRANSLATED_FIELDS.filter(
            (field) =>
              foreign &&
              local.some(({ fields }) => fields.has(field) || (field === "description" && fields.has("bullets"))),
          ),
          translatedColumns: foreign ? local.flatMap(({ columns }) => columns.flatMap((header) => header ?? [])) : [],
          untranslated: local.flatMap((text) => text.untranslated),
          pricedIn: texts
            .filter(({ text }) => PRICE_FIELDS.some((field) => text.fields.has(field)))
            .map((each) => each.locale),
          showsFormerPrice: captions.some(
            ({ name, texts }) =>
              name === "former_price" ||
              (name === "price" && texts.some(({ fields }) => fields.has("compare_at_price"))),
          ),
        };
      });
      return { template, locale, cuts };
    });
  });
}
