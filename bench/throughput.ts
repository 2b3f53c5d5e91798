import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { bareQueue } from "../test/drills/bare.ts";
import type { Site } from "../test/support/site.ts";
import { until } from "../test/support/until.ts";
import { type Figure, INSTANT, NO_LIMIT, rangeOf, ratioOfRounds, recordBytes, withSite } from "./figure.ts";
import { cpuSeconds, secondsOf } from "./process-use.ts";
import { SHOP_IS_ALLOWED, startShop } from "./shop.ts";

const ROUNDS = 5;
const OPTIONS = { env: { ...INSTANT.env, ...SHOP_IS_ALLOWED } };

type Rows = { image_url: string }[];

/** The whole command, from starting its process to the last video in its folder. */
async function timeRun(site: Site, rows: Rows): Promise<number> {
  const input = await site.write(rows);
  const seconds = await secondsOf(() => site.cli("run", ...input, "--out", "out"));
  const { length } = await readdir(join(site.dir, "out/videos"));
  if (length !== rows.length) throw new Error(`The folder has ${length} of ${rows.length} videos.`);
  return seconds;
}

function runOurs(rows: Rows) {
  return withSite(OPTIONS, async (site) => {
    const before = await recordBytes(site);
    const seconds = await timeRun(site, rows);
    const redis = { seconds: cpuSeconds(site.redis.pid), bytes: (await recordBytes(site)) - before };
    return { seconds, redis };
  });
}

function runBare(rows: Rows) {
  return withSite(OPTIONS, (site) =>
    secondsOf(async () => {
      const bare = bareQueue(site);
      bare.spawn();
      await bare.add(
        rows.length,
        rows.map(({ image_url }) => image_url),
      );
      await until(bare.finished, (count) => count === rows.length, NO_LIMIT);
    }),
  );
}

/** One process, a photo and a clip for every video, and a provider that answers at once. */
export async function throughput(scale: number): Promise<Figure[]> {
  const shop = await startShop();
  const videos = 1500 * scale;
  const rows = shop.rows(videos);
  const [ours, bare] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    // The sides take turns at going first, so that a host which speeds up or slows down favours neither.
    const sides = [async () => ours.push(await runOurs(rows)), async () => bare.push(await runBare(rows))];
    for (const side of round % 2 ? sides.reverse() : sides) await side();
  }
  shop.close();
  const rounds = ours.map(({ seconds }, round) => [videos / seconds, videos / bare[round]]);
  const perVideo = (name: string, unit: string, of) =>
    rangeOf(
      name,
      ours.map((run) => of(run) / videos),
      unit,
    );
  return [
    ratioOfRounds(`run of ${videos} videos, against bare BullMQ`, rounds, "videos/s", { atLeast: 0.5 }),
    perVideo("Redis CPU for a clip and its video", "ms", ({ redis }) => 1000 * redis.seconds),
    perVideo("Redis memory for a finished job", "KB", ({ redis }) => redis.bytes / 2000),
  ];
}
