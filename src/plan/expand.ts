import { Refusal } from "../base/errors.ts";
import { findingOn } from "../catalog/findings.ts";
import type { Finding, Product } from "../catalog/product.ts";
import { type Cut, type Edition, editionsOf } from "./cuts.ts";
import { clipId, videoId } from "./identity.ts";
import { compileCondition } from "./liquid.ts";
import { productIn } from "./locale.ts";
import { BadRow, ProductTexts } from "./product-texts.ts";
import { clipSeconds, ownLocale } from "./rules.ts";
import { LIMITED_FIELDS, type Plan, type Template } from "./schema.ts";
import { Screening } from "./screening.ts";
import { columnsRead } from "./text.ts";
import type { BrandFiles, Captions, Look, Ratio, WantedClip, WantedVideo } from "./wanted.ts";

/** The SHA-256s of a plan's files. Imports of formats 1 and 2 stored no styles. */
export interface AssetHashes {
  brand: BrandFiles;
  styles?: Record<string, string>;
}

export interface ExpansionInputs extends AssetHashes {
  /** Whether a person has accepted the long text that this key names. */
  isAccepted(key: string): boolean;
}

export interface Expansion {
  clips: WantedClip[];
  videos: WantedVideo[];
  findings: Finding[];
  /** One for each `copy_review` finding, in their order. */
  copyKeys: string[];
}

export interface Expander {
  /** Whether the product meets the plan's `where`. Throws a `Refusal` if that names a column the catalog lacks. */
  selects(product: Product): boolean;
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

export function lookOf({ brand }: Plan, { style }: Template, hashes: AssetHashes): Look {
  const { color, accent, background } = brand;
  const given = Object.entries({ styleHash: hashes.styles?.[style], color, accent, background, ...hashes.brand });
  return { style, ...Object.fromEntries(given.filter(([, value]) => value)) };
}

export function createExpander(plan: Plan, inputs: ExpansionInputs): Expander {
  const own = ownLocale(plan);
  const editions = editionsOf(plan);
  const where = plan.where === undefined ? undefined : compileCondition(plan.where);
  const whereColumns = where ? columnsRead(where).filter((name) => name !== null) : [];
  const looks = new Map(plan.templates.map((template) => [template, lookOf(plan, template, inputs)]));

  function scriptsFor(edition: Edition, texts: ProductTexts, screening: Screening): Script[] {
    if (!screening.isIntact(edition.locale)) return [];
    const scripts = edition.cuts
      .filter((cut) => plan.missing_translation === "fallback" || screening.isTranslated(cut, edition))
      .filter((cut) => screening.hasPrices(cut))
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
    const texts = new ProductTexts(product);
    const screening = new Screening(product, (key) => inputs.isAccepted(key));
    const clips = new Map<string, WantedClip>();
    const videos: WantedVideo[] = [];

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

    for (const edition of editions) {
      const { template, locale } = edition;
      for (const script of scriptsFor(edition, texts, screening)) {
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
        videos.push({ kind: "video", id: videoId(video), ...video });
      }
    }
    return { clips: [...clips.values()], videos, findings: screening.findings, copyKeys: screening.copyKeys };
  }

  return {
    selects(product) {
      // Left to select nothing, a mistyped column would cancel all of the last import's unpaid work.
      const unknown = whereColumns.find((column) => !Object.hasOwn(product.columns, column));
      if (unknown) throw new Refusal(`The plan's \`where\` reads the column "${unknown}", which the catalog lacks.`);
      return where?.run({ product: productIn(product, own), locale: own }) ?? true;
    },
    photosWanted: plan.templates.some(({ captions }) => captions) ? MAX_PHOTOS : 1,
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
