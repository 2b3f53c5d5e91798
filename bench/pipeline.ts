import { availableParallelism } from "node:os";
import { waitForImport } from "../src/client/wait.ts";
import { ensureLedger } from "../src/maintenance/rebuild.ts";
import { bareQueue } from "../test/drills/bare.ts";
import { localPlanOf } from "../test/support/inputs.ts";
import type { Site } from "../test/support/site.ts";
import { until } from "../test/support/until.ts";
import { type Figure, INSTANT, NO_LIMIT, ratio, recordBytes, withSite } from "./figure.ts";
import { cpuSeconds, cpuSecondsWithChildren, megabytes, secondsOf } from "./process-use.ts";

async function makeAll(site: Site, videos: number, plan?: string) {
  const { counts } = await waitForImport(site.service, (await site.submit(videos, plan)).id);
  if (counts.complete !== videos) throw new Error(`Of ${videos} videos: ${JSON.stringify(counts)}`);
}

function runOurs(videos: number) {
  return withSite(INSTANT, async (site) => {
    const worker = await site.worker();
    const before = await recordBytes(site);
    const seconds = await secondsOf(() => makeAll(site, videos));
    const redis = { seconds: cpuSeconds(site.redis.pid), bytes: (await recordBytes(site)) - before };
    await worker.kill();
    await site.redis.client.flushall();
    return { seconds, redis, rebuildSeconds: await secondsOf(() => ensureLedger(site.context)) };
  });
}

function runBare(videos: number) {
  return withSite(INSTANT, async (site) => {
    const bare = bareQueue(site);
    await bare.spawn().said(/workers_started/);
    return secondsOf(() => bare.add(videos).then(() => until(bare.finished, (count) => count === videos, NO_LIMIT)));
  });
}

/** One worker process, a clip for every video, and a provider that answers at once. */
export async function throughput(scale: number): Promise<Figure[]> {
  const videos = 10_000 * scale;
  // Each twice, and in this order, so that a host which speeds up or slows down favours neither.
  const first = await runOurs(videos);
  const bareSeconds = (await runBare(videos)) + (await runBare(videos));
  const { seconds, redis, rebuildSeconds } = await runOurs(videos);
  const [ours, baseline] = [(2 * videos) / (first.seconds + seconds), (2 * videos) / bareSeconds];
  return [
    ratio(`${videos} videos end to end, against bare BullMQ`, ours, baseline, "videos/s", { atLeast: 0.6 }),
    { name: "Redis CPU for a clip and its video", value: (1000 * redis.seconds) / videos, unit: "ms" },
    { name: "Redis memory for a finished job", value: redis.bytes / videos / 2000, unit: "KB" },
    { name: "rebuilding a wiped Redis, for each stored clip", value: (1000 * rebuildSeconds) / videos, unit: "ms" },
  ];
}

export function slowProvider(scale: number): Promise<Figure[]> {
  const [videos, inFlight, taskSeconds] = [2000 * scale, 200, 20];
  const options = { sim: { latencyMs: taskSeconds * 1000 }, env: { REELQUEUE_MAX_IN_FLIGHT: `${inFlight}` } };
  return withSite(options, async (site) => {
    await site.worker();
    const seconds = await secondsOf(() => makeAll(site, videos));
    return [
      ratio(
        `${videos} videos from a 20 s provider, against the ideal`,
        seconds,
        Math.ceil(videos / inFlight) * taskSeconds,
        "s",
        { atMost: 1.15 },
      ),
      { name: "polls of a clip", value: site.sim.calls("poll").length / videos, unit: "", atMost: 8 },
    ];
  });
}

export function renderBatch(): Promise<Figure[]> {
  return withSite({}, async (site) => {
    const { pid } = await site.worker();
    const before = cpuSecondsWithChildren(pid);
    const plan = localPlanOf({ aspect_ratios: ["9:16"], review: { decode: true }, template: { duration: 6 } });
    const seconds = await secondsOf(() => makeAll(site, 12, plan));
    const detail = `${(seconds / 12).toFixed(1)} s a video, with its review`;
    return [
      {
        name: "cores busy over 12 renders",
        value: (cpuSecondsWithChildren(pid) - before) / seconds,
        unit: `of ${availableParallelism()}`,
        detail,
      },
    ];
  });
}

export function largeDownload(): Promise<Figure[]> {
  return withSite({ env: { REELQUEUE_POLL_MS: "1" } }, async (site) => {
    const { pid } = await site.worker();
    await makeAll(site, 1);
    const before = megabytes(pid, "VmRSS");
    site.sim.options.paddingBytes = 500_000_000;
    await makeAll(site, 2);
    const largest = Math.max(...(await site.jobs()).map(({ asset }) => asset.bytes));
    if (largest < 500_000_000) throw new Error(`The largest video has only ${largest} bytes.`);
    return [
      { name: "extra memory for a 500 MB download", value: megabytes(pid, "VmHWM") - before, unit: "MB", atMost: 100 },
    ];
  });
}
