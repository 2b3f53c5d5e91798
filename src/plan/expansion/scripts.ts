import { ownLocale } from "../locale.ts";
import { LIMITED_FIELDS, type Plan, type Template } from "../schema.ts";
import { BadRow, type ProductTexts } from "../texts/product-texts.ts";
import { NEVER } from "../times.ts";
import type { Captions, Ratio } from "../wanted.ts";
import { type Cut, type Edition, editionsOf } from "./cuts.ts";
import type { Screening } from "./screening.ts";
import type { Selected } from "./selection.ts";

/** The texts of one video, with blanks for what models have yet to write. */
export interface Script {
  template: Template;
  cut: Cut;
  locale: string;
  ratio: Ratio;
  texts: ProductTexts;
  prompt: string;
  captions: Captions;
}

/** Gives the scripts of a selected template and locale: one for each variant and ratio that passes the screening. */
export function scriptWriter(plan: Plan): (selected: Selected, texts: ProductTexts, screening: Screening) => Script[] {
  const editions = new Map(editionsOf(plan).map((edition) => [`${edition.template.name}/${edition.locale}`, edition]));

  return ({ period, template, locale, span }, texts, screening) => {
    if (!screening.isIntact(locale)) return [];
    const edition = editions.get(`${template.name}/${locale}`) as Edition;
    const isPriceKnown = span[0] < (period.product.price_until ?? NEVER);
    const scripts = edition.cuts
      .filter((cut) => plan.missing_translation === "fallback" || screening.isTranslated(cut, edition))
      .filter((cut) => screening.hasPrices(cut, period.product) && (isPriceKnown || cut.pricedIn.length === 0))
      .flatMap((cut) =>
        plan.aspect_ratios.map((ratio) => ({
          template,
          cut,
          locale,
          ratio,
          texts,
          prompt: texts.prompt(cut.prompt, ratio),
          captions: texts.captions(cut, locale, ratio),
        })),
      );
    if (template.footage?.prompt.trim() && scripts.some(({ prompt }) => prompt === "")) {
      throw new BadRow("prompt", `The prompt of ${template.name} is empty for this product.`);
    }
    return withinLimits(scripts, ownLocale(plan), screening) ? scripts : [];
  };
}

/** The scripts are of one template and locale. Every text is checked, so that a person sees all that is too long at once. */
function withinLimits(scripts: Script[], own: string, screening: Screening): boolean {
  if (!scripts[0]) return true;
  const { template, locale, texts } = scripts[0];
  const { limits } = template;
  const fits = LIMITED_FIELDS.flatMap((field) => {
    const [base, local] = [texts.view(own)[field], texts.view(locale)[field]];
    const usesBase = scripts.some(({ cut: { prompt } }) => prompt?.locale === own && prompt.text.fields.has(field));
    return [
      screening.fits(field, local, limits[field], local === base ? undefined : locale),
      !usesBase || screening.fits(field, base, limits[field]),
    ];
  });
  for (const { cut, prompt, captions } of scripts) {
    fits.push(screening.fits("prompt", prompt, limits.prompt, cut.prompt?.locale === own ? undefined : locale));
    for (const name of ["headline", "title", "cta"] as const) {
      fits.push(screening.fits(name, [captions[name] ?? []].flat().join(" "), limits[name], locale));
    }
  }
  return fits.every(Boolean);
}
