import { NotFound } from "../../base/errors.ts";
import { buildFeed, type FeedVideo } from "../../feeds/feed.ts";
import type { FeedItem } from "../../feeds/platform-feed.ts";
import { findCatalog } from "../../ledger/catalogs.ts";
import { isListed, partsOf } from "../../lifecycle/catalogs/slots.ts";
import { type Output, shownOutput } from "../../lifecycle/job.ts";
import { turnsOf } from "../../plan/figures.ts";
import type { Context } from "../../runtime/context.ts";
import { readPlatformFeedApart } from "../reading/reader.ts";
import type { ExportView } from "../views.ts";
import { type FeedName, feedLink, videoLinker } from "./links.ts";
import type { VideoChoice } from "./results.ts";
import { isChosen, noticeFor, slotsOf } from "./slots.ts";

/** What a catalog's slots show in one locale. Every feed of that locale is a choice among these. */
export interface Shown {
  videos: FeedVideo[];
  /** The slots that show nothing, with why. */
  empty: (ExportView["left_out"][number] & ReturnType<typeof partsOf>)[];
  /** When it next changes with no write: a dated sale or a campaign begins or ends, or its prices expire. */
  until: number;
}

export async function shownIn(context: Context, catalog: string, locale: string): Promise<Shown> {
  // An empty feed would have a platform drop every video.
  if (!(await findCatalog(context.ledger, catalog))?.record.current)
    throw new NotFound("This catalog has no videos yet.");
  const [linkTo, now] = [await videoLinker(context), context.ledger.now()];
  const notice = await noticeFor(context, catalog);
  const { pricesExpireAt = 0 } = notice;
  const shown: Shown = {
    videos: [],
    empty: [],
    until: pricesExpireAt > now ? pricesExpireAt : Number.POSITIVE_INFINITY,
  };
  for await (const slots of slotsOf(context, catalog, { locale }, { notice, now })) {
    for (const { product, slot, showing } of slots) {
      const { skus, lacksSku, shopIds, link, links, priceUntil = 0, said } = product;
      const about = { ...partsOf(slot.name), product: product.product };
      const doubts = [said, notice.said.get(product.product)].flatMap((figures) => (figures ? turnsOf(figures) : []));
      for (const turn of [priceUntil, ...(slot.airing?.times.flat() ?? []), ...doubts])
        if (turn > now) shown.until = Math.min(shown.until, turn);
      if (!isListed(slot, now)) continue;
      if ("reason" in showing) {
        shown.empty.push({ ...about, video: slot.video, reason: showing.reason });
        continue;
      }
      const { duration, width, height, bytes, hasAudio } = shownOutput(showing.video) as Output;
      const media = { duration, width, height, bytes, hasAudio };
      shown.videos.push({
        ...about,
        id: showing.video.id,
        skus,
        lacksSku,
        shopIds,
        isCampaign: slot.airing?.campaignFrom !== undefined,
        replaces: slot.airing?.replaces,
        link: links?.[locale] ?? link,
        url: linkTo(showing.video) ?? "",
        media,
      });
    }
  }
  return shown;
}

/** `match` is the platform's own feed. */
export function feedFrom({ videos, empty }: Shown, { platform }: FeedName, choice: VideoChoice, match?: FeedItem[]) {
  const { csv, rows, leftOut, unmatched, notes } = buildFeed(
    platform,
    videos.filter((video) => isChosen(video, choice)),
    { match },
  );
  const unshown = empty
    .filter((slot) => isChosen(slot, choice))
    .map(({ video, product, reason }) => ({ video, product, reason }));
  return { csv, rows, left_out: [...unshown, ...leftOut], unmatched, notes };
}

/** The catalog's feed as it stands. */
export async function currentFeed(
  context: Context,
  name: FeedName,
  choice: VideoChoice = {},
  match?: Uint8Array,
): Promise<ExportView> {
  const feed = feedFrom(
    await shownIn(context, name.catalog, name.locale),
    name,
    choice,
    match && (await readPlatformFeedApart(match)),
  );
  return { ...feed, feed_url: await feedLink(context, name, choice) };
}
