import { readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { ensureLedger } from "../src/maintenance/rebuild.ts";
import { feedOf } from "../test/support/feed.ts";
import { localPlanOf } from "../test/support/inputs.ts";
import { pricedPlanOf, SHOP_ENV, startShop } from "../test/support/shop.ts";
import type { Site } from "../test/support/site.ts";
import { type Figure, INSTANT, NO_LIMIT, ratio, ratioOfRounds, redisBytes, withSite } from "./figure.ts";
import { medianMs, secondsOf } from "./process-use.ts";

const [PRODUCTS, CHANGING, EARLY, KEPT_NIGHTS] = [1000, 20, 10, 7];
/** One product in this many also has a drawn video, in a catalog of its own. To draw all would take hours. */
const DRAWN_EVERY = 20;
const ROUNDS = 3;
const SITE = { env: { ...INSTANT.env, ...SHOP_ENV, REELQUEUE_ARCHIVE_MS: "1000", REELQUEUE_LEASE_MS: "6000" } };

const PARTS = { bought: /^jobs\/.*c-|^blobs\//, renders: /^jobs\/.*\.(mp4|jpg)$/, records: /./ };

function storedBytes({ dir }: Site): Record<keyof typeof PARTS, number> {
  const [root, bytes] = [join(dir, "data/storage"), { bought: 0, renders: 0, records: 0 }];
  for (const entry of readdirSync(root, { recursive: true, withFileTypes: true }).filter((one) => one.isFile())) {
    const file = join(entry.parentPath, entry.name);
    bytes[Object.keys(PARTS).find((part) => PARTS[part].test(relative(root, file)))] += statSync(file).size;
  }
  return bytes;
}

/** Each night new prices are fetched and made, and `prune` keeps a week. Leaves no worker running. */
async function live(site: Site, nights: number): Promise<void> {
  const [worker, shop] = [await site.worker(), await startShop(site)];
  shop.stock(PRODUCTS, { price: "20.00", image_url: `${shop.origin}/photos/all.jpg` });
  for (const row of shop.rows.filter((_, index) => index % DRAWN_EVERY === 0)) row.category = "Drawn";
  for (const plan of [pricedPlanOf(), localPlanOf({ catalog: "drawn", where: "product.category == 'Drawn'" })])
    await site.settled(await shop.follow(plan), NO_LIMIT);
  const evenings = [];
  for (let night = 0; night < nights; night++) {
    evenings.push(Date.now());
    const changing = shop.rows.slice((night * CHANGING) % PRODUCTS).slice(0, CHANGING);
    const price = (20.01 + night / 100).toFixed(2);
    shop.change(Object.fromEntries(changing.map(({ sku }) => [sku, { price }])));
    await Promise.all(["spring", "drawn"].map((catalog) => shop.night({}, catalog)));
    const seconds = Math.ceil((Date.now() - (evenings.at(-KEPT_NIGHTS) ?? evenings[0])) / 1000);
    await site.service.prune({ older_than: `${seconds}s` });
  }
  if (site.sim.charges !== PRODUCTS + nights * CHANGING) throw new Error(`${site.sim.charges} clips were bought.`);
  await worker.kill("SIGTERM");
}

/** The two take turns, so both meet the same host. */
async function inTurns(sites: Site[], measure: (site: Site) => Promise<number>, rounds: number) {
  const results = [];
  while (results.length < rounds) results.push([await measure(sites[0]), await measure(sites[1])]);
  return results;
}

export function manyNights(scale: number): Promise<Figure[]> {
  const nights = Math.round(365 * scale);
  return withSite(SITE, (late) =>
    withSite(SITE, async (early) => {
      await live(late, nights);
      await live(early, EARLY);
      const sites = [late, early];
      const [stored, storedEarly] = sites.map(storedBytes);
      const [memory] = await inTurns(sites, async (site) => (await redisBytes(site)) / 1e6, 1);
      const feed = await inTurns(sites, (site) => medianMs(() => feedOf(site)), ROUNDS);
      const rebuild = async (site: Site) => {
        await site.redis.client.flushall();
        return secondsOf(() => ensureLedger(site.context));
      };
      const against = `after ${nights} nights, against ${EARLY}`;
      return [
        ratio(`Redis memory ${against}`, ...memory, "MB", { atMost: 1.5 }),
        ratioOfRounds(`working out a feed ${against}`, feed, "ms", { atMost: 1.5 }),
        ratioOfRounds(`a rebuild ${against}`, await inTurns(sites, rebuild, ROUNDS), "s", { atMost: 1.5 }),
        ratio(`renders in storage ${against}`, stored.renders / 1e6, storedEarly.renders / 1e6, "MB", { atMost: 1.5 }),
        {
          name: "other records that a night adds to storage",
          value: (stored.records - storedEarly.records) / (nights - EARLY) / 1000,
          unit: "KB",
        },
      ];
    }),
  );
}
