import { findingOn } from "../../catalog/findings.ts";
import type { Finding, Product } from "../../catalog/product.ts";
import { type AssetHashes, lookOf } from "../brand.ts";
import { videoId } from "../identity.ts";
import { productIn } from "../locale.ts";
import { clipSeconds, ownLocale, videosPerProduct } from "../rules.ts";
import { LIMITED_FIELDS, type Plan } from "../schema.ts";
import { BadRow, NoNumber, ProductTexts } from "../texts/product-texts.ts";
import { withinWorkLimit } from "../texts/work-limit.ts";
import { NEVER, type Period } from "../times.ts";
import type { Airing, WantedPurchase, WantedVideo } from "../wanted.ts";
import { type Edition, editionsOf } from "./cuts.ts";
import { Purchases, purchasesBehind, type Script } from "./purchases.ts";
import { Screening } from "./screening.ts";
import { type Selected, Selection } from "./selection.ts";

export interface ExpansionInputs extends AssetHashes {
  /** Whether a person has accepted the long text that this key names. */
  isAccepted(key: string): boolean;
  /** When the catalog was read. A campaign that was over by then gets no videos. */
  readAt?: number;
}

export interface Expansion {
  /** Each comes after its inputs. */
  purchases: WantedPurchase[];
  videos: WantedVideo[];
  findings: Finding[];
  /** One for each `copy_review` finding, in their order. */
  copyKeys: string[];
}

export interface Expander {
  photosWanted: number;
  /** `photos` are SHA-256s, at least one, the main one first. */
  expand(product: Product, photos: string[]): Expansion;
}

const MAX_PHOTOS = 3;

export function photosWantedBy({ templates }: Plan): number {
  return templates.some(({ captions }) => captions) ? MAX_PHOTOS : 1;
}

/** Adds a time to those of a video, which is the same before and after a sale, and also during one if it shows no price. */
function airingWith(before: Airing | undefined, { template, span, campaignFrom }: Selected): Airing | undefined {
  const [earlier, last] = [before?.times.slice(0, -1) ?? [], before?.times.at(-1)];
  const times: Airing["times"] =
    last?.[1] === span[0] ? [...earlier, [last[0], span[1]]] : [...(before?.times ?? []), span];
  const { replaces } = template;
  if (times[0]?.[0] === 0 && times[0][1] === NEVER && !replaces?.length) return undefined;
  return { times, ...(campaignFrom !== undefined && { campaignFrom }), ...(replaces?.length && { replaces }) };
}

export function createExpander(plan: Plan, inputs: ExpansionInputs): Expander {
  const own = ownLocale(plan);
  const editions = new Map(editionsOf(plan).map((edition) => [`${edition.template.name}/${edition.locale}`, edition]));
  const selection = new Selection(plan, inputs.readAt ?? 0);
  const mostVideos = videosPerProduct(plan);
  const looks = new Map(plan.templates.map((template) => [template, lookOf(plan, template, inputs)]));

  function scriptsFor(
    { period, template, locale, span }: Selected,
    texts: ProductTexts,
    screening: Screening,
  ): Script[] {
    const edition = editions.get(`${template.name}/${locale}`) as Edition;
    const isPriceKnown = span[0] < (period.product.price_until ?? NEVER);
    if (!screening.isIntact(edition.locale)) return [];
    const scripts = edition.cuts
      .filter((cut) => plan.missing_translation === "fallback" || screening.isTranslated(cut, edition))
      .filter((cut) => screening.hasPrices(cut, period.product) && (isPriceKnown || cut.pricedIn.length === 0))
      .flatMap((cut) =>
        plan.aspect_ratios.map((ratio) => ({
          ...{ template, cut, locale, ratio, texts },
          prompt: texts.prompt(cut.prompt, ratio),
          captions: texts.captions(cut, edition.locale, ratio),
        })),
      );
    if (edition.template.footage?.prompt.trim() && scripts.some(({ prompt }) => prompt === "")) {
      throw new BadRow("prompt", `The prompt of ${edition.template.name} is empty for this product.`);
    }
    return scripts.length > 0 && withinLimits(edition, scripts, texts, screening) ? scripts : [];
  }

  function withinLimits({ template, locale }: Edition, scripts: Script[], texts: ProductTexts, screening: Screening) {
    const { limits } = template;
    // Every text is checked, so that a person sees all that is too long at once.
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

  function expandRow(product: Product, photos: string[]): Expansion {
    const shown = [...new Set(photos)].slice(0, MAX_PHOTOS);
    const texts = new Map<Period, ProductTexts>();
    const screening = new Screening(product, (key) => inputs.isAccepted(key));
    const purchases = new Purchases(plan, product, photos[0] as string);
    const videos = new Map<string, WantedVideo>();

    function soundScriptsFor(selected: Selected) {
      const { period, template } = selected;
      const own = texts.get(period) ?? new ProductTexts((locale) => productIn(period.product, locale));
      texts.set(period, own);
      try {
        return scriptsFor(selected, own, screening).map((script) => ({ script, parts: purchases.addFor(script) }));
      } catch (error) {
        if (!(error instanceof NoNumber)) throw error;
        screening.skipTemplate(template, error);
        return [];
      }
    }

    for (const selected of selection.of(product)) {
      const { template, locale } = selected;
      for (const { script, parts } of soundScriptsFor(selected)) {
        const video = {
          catalog: plan.catalog,
          product: product.id,
          template: template.name,
          version: template.version,
          locale,
          ratio: script.ratio,
          variant: script.cut.variant,
          duration: template.duration,
          ...parts,
          ...(clipSeconds(template) !== template.duration && { footage: clipSeconds(template) }),
          ...(template.captions && { photos: shown, look: looks.get(template) }),
        };
        const id = videoId(video);
        const airing = airingWith(videos.get(id)?.airing, selected);
        videos.set(id, { kind: "video", id, ...video, ...(airing && { airing }) });
      }
    }
    const findings = screening.findings.map(
      (finding): Finding =>
        finding.action === "skip_template" && videos.size === 0 ? { ...finding, action: "skip_row" } : finding,
    );
    const wanted = [...videos.values()];
    return {
      purchases: purchasesBehind(wanted, purchases.all),
      videos: wanted,
      findings,
      copyKeys: screening.copyKeys,
    };
  }

  return {
    photosWanted: photosWantedBy(plan),
    expand(product, photos) {
      try {
        return withinWorkLimit(product, mostVideos, () => expandRow(product, photos));
      } catch (error) {
        if (!(error instanceof BadRow)) throw error;
        const finding = findingOn(product, {
          field: error.field,
          value: "",
          reason: error.message,
          action: "skip_row",
        });
        return { purchases: [], videos: [], findings: [finding], copyKeys: [] };
      }
    },
  };
}
