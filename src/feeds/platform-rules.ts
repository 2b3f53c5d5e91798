import type { Platform } from "../plan/platforms.ts";
import { RATIOS, type Ratio } from "../plan/wanted.ts";

export interface Media {
  bytes: number;
  /** Seconds. */
  duration: number;
  width: number;
  height: number;
  hasAudio: boolean;
}

interface PlatformRules {
  name: string;
  videosPerItem: number;
  /** The ratios that it takes, each with the fewest pixels on the short side. */
  minShortSide: Partial<Record<Ratio, number>>;
  seconds?: { min: number; max: number };
  maxMegabytes: number;
  minKbps?: number;
  needsAudio?: boolean;
  maxUrlLength?: number;
  /** `width` is the number of videos on the fullest row. */
  header(width: number): string[];
  cells(urls: string[], width: number): string[];
}

/** From each platform's published catalog and video specifications. */
export const RULES: Record<Platform, PlatformRules> = {
  meta: {
    name: "Meta",
    videosPerItem: 20,
    minShortSide: Object.fromEntries(RATIOS.map((ratio) => [ratio, 0])),
    maxMegabytes: 200,
    header: (width) => ["id", ...Array.from({ length: width }, (_, index) => `video[${index}].url`)],
    cells: (urls, width) => Array.from({ length: width }, (_, index) => urls[index] ?? ""),
  },
  google: {
    name: "Google",
    videosPerItem: 10,
    minShortSide: { "9:16": 720, "1:1": 720, "16:9": 720 },
    seconds: { min: 6, max: 240 },
    maxMegabytes: 500,
    maxUrlLength: 2_000,
    header: () => ["id", "video_link"],
    cells: (urls) => [urls.join(",")],
  },
  tiktok: {
    name: "TikTok",
    videosPerItem: 1,
    minShortSide: { "9:16": 540, "1:1": 640, "16:9": 540 },
    seconds: { min: 5, max: 60 },
    maxMegabytes: 500,
    minKbps: 516,
    needsAudio: true,
    header: () => ["sku_id", "video_link"],
    cells: (urls) => urls,
  },
};

/** What is known of a video: all of it once made, and a part before. */
export interface Known {
  ratio: Ratio;
  duration: number;
  shortSide?: number;
  bytes?: number;
  hasAudio?: boolean;
}

/** Why the platform would refuse the video, each as a clause. */
export function breaches(platform: Platform, { ratio, duration, shortSide, bytes, hasAudio }: Known): string[] {
  const { name, minShortSide, seconds, maxMegabytes, minKbps, needsAudio } = RULES[platform];
  const minSide = minShortSide[ratio];
  const found: string[] = [];
  if (minSide === undefined) {
    found.push(`takes ${Object.keys(minShortSide).join(", ")}, not ${ratio}`);
  } else if (shortSide !== undefined && shortSide < minSide) {
    found.push(`needs ${minSide} pixels on the short side at ${ratio}, not ${shortSide}`);
  }
  if (seconds && (duration < seconds.min || duration > seconds.max)) {
    found.push(`takes ${seconds.min} to ${seconds.max} seconds, not ${Number(duration.toFixed(3))}`);
  }
  if (bytes !== undefined) {
    const [megabytes, kbps] = [Math.ceil(bytes / 1e6), Math.floor((bytes * 8) / duration / 1000)];
    if (megabytes > maxMegabytes) found.push(`takes up to ${maxMegabytes} MB, not ${megabytes}`);
    if (minKbps && kbps < minKbps) found.push(`needs ${minKbps} kbps or more, not ${kbps}`);
  }
  if (needsAudio && hasAudio === false) found.push("needs a sound track");
  return found.map((clause) => `${name} ${clause}`);
}
