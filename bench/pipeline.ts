import { type Figure, makeAll, ratio, withSite } from "./figure.ts";
import { megabytes, secondsOf } from "./process-use.ts";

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
