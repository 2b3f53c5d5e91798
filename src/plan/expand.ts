import { findingOn } from "../catalog/findings.ts";
import type { Finding, Product } from "../catalog/product.ts";
import { type AssetHashes, lookOf } from "./brand.ts";
import { type Cut, type Edition, editionsOf } from "./cuts.ts";
import { clipId, videoId } from "./identity.ts";
import { BadRow, NoNumber, ProductTexts } from "./product-texts.ts";
import { clipSeconds, ownLocale } from "./rules.ts";
import { LIMITED_FIELDS, type Plan, type Template } from "./schema.ts";
import { Screening } from "./screening.ts";
import { type Selected, Selection } from "./selection.ts";
import { NEVER, type Period } from "./times.ts";
import type { Airing, Captions, Ratio, WantedClip, WantedVideo } from "./wanted.ts";

export interface ExpansionInputs extends AssetHashes {
  /** Whether a person has accepted the long text that this key names. */
  isAccepted(key: string): boolean;
  /** When the catalog was read. A campaign that was over by then gets no videos. */
  readAt?: number;
}

export interface Expansion {
  clips: WantedClip[];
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

/** The texts of one video. */
interface Script {
  cut: Cut;
  ratio: Ratio;
  prompt: string;
  captions: Captions;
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
          cut,
          ratio,
          prompt: texts.prompt(cut, ratio),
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
    const image = photos[0] as string;
    const shown = [...new Set(photos)].slice(0, MAX_PHOTOS);
    const texts = new Map<Period, ProductTexts>();
    const screening = new Screening(product, (key) => inputs.isAccepted(key));
    const clips = new Map<string, WantedClip>();
    const videos = new Map<string, WantedVideo>();

    function clipFor(template: Template, { prompt, ratio }: Script): string | undefined {
      const { name, footage } = template;
      if (!footage) return undefined;
      const shot = { prompt, ratio, duration: clipSeconds(template), image };
      const id = clipId(footage, shot);
      if (!clips.has(id)) {
        const routes = [footage, ...footage.fallbacks].map(({ provider, model, params }) => ({
          provider,
          model,
          params,
        }));
        clips.set(id, { kind: "clip", id, product: product.id, template: name, shot, routes });
      }
      return id;
    }

    function soundScriptsFor(selected: Selected): Script[] {
      const { period, template } = selected;
      const own = texts.get(period) ?? new ProductTexts(period.product);
      texts.set(period, own);
      try {
        return scriptsFor(selected, own, screening);
      } catch (error) {
        if (!(error instanceof NoNumber)) throw error;
        screening.skipTemplate(template, error);
        return [];
      }
    }

    for (const selected of selection.of(product)) {
      const { template, locale } = selected;
      for (const script of soundScriptsFor(selected)) {
        const clip = clipFor(template, script);
        const video = {
          catalog: plan.catalog,
          product: product.id,
          template: template.name,
          version: template.version,
          locale,
          ratio: script.ratio,
          variant: script.cut.variant,
          duration: template.duration,
          ...(clip && { clip }),
          ...(clipSeconds(template) !== template.duration && { footage: clipSeconds(template) }),
          ...(template.captions && { photos: shown, captions: script.captions, look: looks.get(template) }),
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
    return { clips: [...clips.values()], videos: [...videos.values()], findings, copyKeys: screening.copyKeys };
  }

  return {
    photosWanted: photosWantedBy(plan),
    expand(product, photos) {
      try {
        return expandRow(product, photos);
      } catch (error) {
        if (!(error instanceof BadRow)) throw error;
        const finding = findingOn(product, {
          field: error.field,
          value: "",
          reason: error.message,
          action: "skip_row",
        });
        return { clips: [], videos: [], findings: [finding], copyKeys: [] };
      }
    },
  };
}
