import { fileURLToPath } from "node:url";
import { Queue } from "bullmq";
import { buildFolder } from "../support/build.ts";
import { MODELS } from "../support/inputs.ts";
import type { Site } from "../support/site.ts";

const script = fileURLToPath(new URL("bare-worker.js", import.meta.url));
const BATCH = 1000;

/** The bare BullMQ baseline on a site's Redis, storage and provider, with the prompts of `planOf`. */
export function bareQueue(site: Site) {
  const connection = site.redis.client;
  return {
    spawn: (options = {}) => site.spawn([buildFolder()], { script, ...options }),
    /** `photos` has an address for each product. Without it, all have the site's photo.jpg. */
    async add(videos: number, photos?: string[]) {
      const queue = new Queue("submit", { connection });
      const opts = { attempts: 20, backoff: site.context.settings.retryMs, removeOnComplete: 200 };
      const jobs = Array.from({ length: videos }, (_, index) => {
        const id = `P${index + 1}`;
        const request = { model: MODELS.atlas, params: {}, prompt: `Orbit Hat ${id}`, ratio: "9:16", duration: 4 };
        const data = { ...request, photo: photos?.[index] };
        return { name: id, data, opts: { ...opts, jobId: id } };
      });
      for (let start = 0; start < videos; start += BATCH) await queue.addBulk(jobs.slice(start, start + BATCH));
      await queue.close();
    },
    finished: () => connection.hlen("done"),
    /** The checksum of each finished video, by product. */
    outputs: () => connection.hgetall("done"),
    async isIdle() {
      const lists = ["submit", "poll", "download", "review"].map((name) => `bull:${name}`);
      const sizes = lists.flatMap((list) => [
        connection.llen(`${list}:wait`),
        connection.llen(`${list}:active`),
        connection.zcard(`${list}:delayed`),
      ]);
      return (await Promise.all(sizes)).every((size) => size === 0);
    },
  };
}
