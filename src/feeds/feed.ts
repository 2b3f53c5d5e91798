import { stringify } from "csv-stringify/sync";
import { counted } from "../base/counted.ts";
import type { Platform } from "../plan/platforms.ts";
import { RATIOS, type Ratio } from "../plan/wanted.ts";
import { type Listed, matchBySku, matchToFeed } from "./match.ts";
import type { FeedItem } from "./platform-feed.ts";
import { breaches, type Media, RULES } from "./platform-rules.ts";

export interface FeedVideo extends Listed {
  id: string;
  /** Its product has no SKU, so `skus` holds the product's id. */
  lacksSku?: boolean;
  isCampaign?: boolean;
  /** The templates whose place it takes. */
  replaces?: string[];
  locale: string;
  ratio: Ratio;
  template: string;
  variant: string;
  url: string;
  media: Media;
}

interface Feed {
  csv: string;
  rows: number;
  /** Every video that is on no row, those of products that the matched feed lacks included. */
  leftOut: { video: string; product: string; reason: string }[];
  /** Ids in the matched feed that no one product answers to; without a feed, SKUs that products share. */
  unmatched: string[];
  notes: string[];
}

const EXPIRY_PARAMETER = /^(x-amz-|x-goog-)?expires$/i;

/** A supplemental feed: a row for each of the platform's items, with its product's videos. */
export function buildFeed(platform: Platform, videos: FeedVideo[], options: { match?: FeedItem[] } = {}): Feed {
  const rules = RULES[platform];
  const ordered = videos.toSorted(byPreference);
  const match = options.match ? matchToFeed(ordered, options.match) : matchBySku(ordered);
  const matched = new Set(match.products.values());
  const urlsByProduct = new Map<string, string[]>();
  const leftOut: Feed["leftOut"] = [];
  const replacers = replacersAmong(videos.filter((video) => video.replaces && refusals(platform, video).length === 0));

  for (const video of ordered) {
    const replacer = replacers.get(placeOf(video, video.template));
    if (replacer) {
      leftOut.push({ video: video.id, product: video.product, reason: `${replacer} takes its place for now.` });
      continue;
    }
    const urls = urlsByProduct.get(video.product) ?? [];
    const reasons = refusals(platform, video);
    if (!matched.has(video.product)) {
      const lack = options.match ? "matches no item of the feed, by SKU or link" : "has no SKU of its own";
      reasons.push(`Product ${video.product} ${lack}`);
    }
    if (reasons.length === 0 && urls.length === rules.videosPerItem) {
      reasons.push(`${rules.name} takes ${rules.videosPerItem} for each item; choose by ratio or variant`);
    }
    if (reasons.length > 0) leftOut.push({ video: video.id, product: video.product, reason: `${reasons.join(". ")}.` });
    else urlsByProduct.set(video.product, [...urls, feedUrl(video.url)]);
  }

  const width = [...urlsByProduct.values()].reduce((most, urls) => Math.max(most, urls.length), 1);
  const rows = [...match.products]
    .sort(([a], [b]) => compare(a, b))
    .flatMap(([id, product]) => {
      const urls = urlsByProduct.get(product);
      return urls ? [[id, ...rules.cells(urls, width)]] : [];
    });
  // No BOM and no escaped formulas: a platform knows an item only by its exact id.
  const csv = stringify([rules.header(width), ...rows], { quoted_match: /\s/ });
  return {
    csv,
    rows: rows.length,
    leftOut,
    unmatched: match.unmatched,
    notes: options.match ? [] : notesOnIds(videos, urlsByProduct),
  };
}

function placeOf({ product, locale, ratio }: FeedVideo, template: string): string {
  return `${template}/${locale}/${ratio}/${product}`;
}

/** By the place of each video that is replaced: the template that replaces it. */
function replacersAmong(videos: FeedVideo[]): Map<string, string> {
  return new Map(
    videos.flatMap((video) => (video.replaces ?? []).map((name) => [placeOf(video, name), video.template])),
  );
}

function notesOnIds(videos: FeedVideo[], inFeed: Map<string, unknown>): string[] {
  const [first, ...others] = new Set(
    videos.flatMap(({ lacksSku, product }) => (lacksSku && inFeed.has(product) ? product : [])),
  );
  if (first === undefined) return [];
  return [
    `The export has no SKU for ${counted(others.length + 1, "product")}, so the feed names them by handle or id, such as ${first}. The platform may not know those. Use --match with the platform's own feed.`,
  ];
}

function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** Upright video first, and then a campaign's, since that is what stays where a platform takes only a few. */
function byPreference(a: FeedVideo, b: FeedVideo): number {
  return (
    compare(a.product, b.product) ||
    RATIOS.indexOf(a.ratio) - RATIOS.indexOf(b.ratio) ||
    Number(b.isCampaign ?? false) - Number(a.isCampaign ?? false) ||
    compare(a.locale, b.locale) ||
    compare(a.template, b.template) ||
    compare(a.variant, b.variant) ||
    compare(a.id, b.id)
  );
}

/** ASCII, and free of the comma that parts Google's links. */
function feedUrl(url: string): string {
  return new URL(url).href.replaceAll(",", "%2C");
}

function refusals(platform: Platform, { ratio, media, url }: FeedVideo): string[] {
  const { name, maxUrlLength } = RULES[platform];
  const found = breaches(platform, { ...media, ratio, shortSide: Math.min(media.width, media.height) });
  if (!/^https?:/i.test(url) || !URL.canParse(url)) {
    found.push("The video has no web address; set REELQUEUE_PUBLIC_URL");
  } else if ([...new URL(url).searchParams.keys()].some((parameter) => EXPIRY_PARAMETER.test(parameter))) {
    found.push("The video's address expires, and a feed needs one that lasts");
  } else if (maxUrlLength && feedUrl(url).length > maxUrlLength) {
    found.push(`${name} takes addresses of up to ${maxUrlLength} characters`);
  }
  return found;
}
