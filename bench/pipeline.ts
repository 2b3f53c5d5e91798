import { availableParallelism } from "node:os";
import { waitForImport } from "../src/client/wait.ts";
import { localPlanOf } from "../test/support/inputs.ts";
import type { Site } from "../test/support/site.ts";
import { type Figure, ratio, withSite } from "./figure.ts";
import { cpuSecondsWithChildren, megabytes, secondsOf } from "./process-use.ts";

async function makeAll(site: Site, videos: number, plan?: string) {
  const { counts } = await waitForImport(site.service, (await site.submit(videos, plan)).id);
  if (counts.complete !== videos) throw new Error(`Of ${videos} videos: ${JSON.stringify(counts)}`);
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
