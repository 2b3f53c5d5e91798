import { ensureLedger } from "../src/maintenance/rebuild.ts";
import { startMinio } from "../test/support/minio.ts";
import { type Figure, INSTANT, makeAll, rangeOf, ratioOfRounds, withSite } from "./figure.ts";
import { secondsOf } from "./process-use.ts";

const ROUNDS = 3;

/** Milliseconds for each stored clip, in each round. */
function timeRebuilds(clips: number, storage = {}): Promise<number[]> {
  return withSite({ env: { ...INSTANT.env, ...storage } }, async (site) => {
    const worker = await site.worker();
    await makeAll(site, clips);
    await worker.kill();
    const times = [];
    while (times.length < ROUNDS) {
      await site.redis.client.flushall();
      times.push((1000 * (await secondsOf(() => ensureLedger(site.context)))) / clips);
      const { counts } = await site.service.getImport("spring");
      if (counts.complete !== clips) throw new Error(`After a rebuild of ${clips} clips: ${JSON.stringify(counts)}`);
    }
    return times;
  });
}

/** A wiped Redis, read back from a folder and from MinIO. */
export async function rebuild(scale: number): Promise<Figure[]> {
  const clips = 1500 * scale;
  const onDisk = await timeRebuilds(clips);
  const minio = await startMinio();
  const onS3 = await timeRebuilds(clips, minio.env).finally(minio.stop);
  return [
    rangeOf(`rebuilding ${clips} clips from disk, for each`, onDisk, "ms"),
    ratioOfRounds(
      "the same from MinIO, against disk",
      onS3.map((ms, round) => [ms, onDisk[round]]),
      "ms",
      {},
    ),
  ];
}
