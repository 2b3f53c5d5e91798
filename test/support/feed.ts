import { parse } from "csv-parse/sync";
import { currentFeed } from "../../src/operations/reports/feeds.ts";
import { openVideoLink } from "../../src/operations/reports/links.ts";

export const PUBLIC = { REELQUEUE_PUBLIC_URL: "https://videos.example" };

/** The live Meta feed of a catalog, as item id → the link of its first video. */
export async function feedOf({ context }, catalog = "spring"): Promise<Record<string, string>> {
  const { csv } = await currentFeed(context, { catalog, platform: "meta", locale: "en-US" });
  return Object.fromEntries(parse(csv, { from: 2 }).map(([id, url]) => [id, url]));
}

/** The storage key that a video's public link serves. */
export function keyBehind({ context }, url: string): Promise<string> {
  const [signature, claim] = url
    .replace(/\.mp4$/, "")
    .split("/")
    .slice(-2);
  return openVideoLink(context, signature, claim);
}
