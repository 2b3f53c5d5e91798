import { findingOn } from "../../catalog/findings.ts";
import type { Finding, Product } from "../../catalog/product.ts";
import { type AssetHashes, lookOf } from "../brand.ts";
import { videoId } from "../identity.ts";
import { productIn } from "../locale.ts";
import type { Plan } from "../schema.ts";
import { clipSeconds, videosPerProduct } from "../templates.ts";
import { BadRow, NoNumber, ProductTexts } from "../texts/product-texts.ts";
import { withinWorkLimit } from "../texts/work-limit.ts";
import { NEVER, type Period } from "../times.ts";
import type { Airing, WantedPurchase, WantedVideo } from "../wanted.ts";
import { Purchases, purchasesBehind } from "./purchases.ts";
import { Screening } from "./screening.ts";
import { scriptWriter } from "./scripts.ts";
import { type Selected, Selection } from "./selection.ts";

interface ExpansionInputs extends AssetHashes {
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
  const scriptsFor = scriptWriter(plan);
  const selection = new Selection(plan, inputs.readAt ?? 0);
  const mostVideos = videosPerProduct(plan);
  const looks = new Map(plan.templates.map((template) => [template, lookOf(plan, template, inputs)]));

  function expandRow(product: Product, photos: string[]): Expansion {
    const shown = [...new Set(photos)].slice(0, MAX_PHOTOS);
    const textsByPeriod = new Map<Period, ProductTexts>();
    const screening = new Screening(product, (key) => inputs.isAccepted(key));
    const purchases = new Purchases(plan, product, photos[0] as string);
    const videos = new Map<string, WantedVideo>();

    /** A sum with no result costs the product this template's videos, and leaves its others. */
    function scriptsWithPurchases(selected: Selected) {
      const { period, template } = selected;
      const texts = textsByPeriod.get(period) ?? new ProductTexts((locale) => productIn(period.product, locale));
      textsByPeriod.set(period, texts);
      try {
        return scriptsFor(selected, texts, screening).map((script) => ({ script, parts: purchases.addFor(script) }));
      } catch (error) {
        if (!(error instanceof NoNumber)) throw error;
        screening.skipTemplate(template, error);
        return [];
      }
    }

    for (const selected of selection.of(product)) {
      const { template, locale } = selected;
      for (const { script, parts } of scriptsWithPurchases(selected)) {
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
