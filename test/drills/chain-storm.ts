import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { sha256 } from "../../src/base/hash.ts";
import { CHAIN_SIM, chainPlanOf, ONE_CHAIN } from "../support/chains.ts";
import { photoOf } from "../support/inputs.ts";
import type { Site } from "../support/site.ts";
import { until } from "../support/until.ts";
import { NO_LIMIT, openStormSite, rage, type Storm } from "./kill-storm.ts";

const PURCHASES = Object.values(ONE_CHAIN).reduce((sum, count) => sum + count);

/** Gives each product a photo of its own, by which its checks are known. Returns the products by their photos' hashes. */
async function writePhotos({ dir }: Site, count: number): Promise<Map<string, string>> {
  const products = new Map();
  for (let number = 1; number <= count; number++) {
    const photo = await photoOf("teal", 320 + (number % 40), 320 + Math.floor(number / 40));
    await writeFile(join(dir, `P${number}.jpg`), photo);
    products.set(sha256(photo), `P${number}`);
  }
  return products;
}

export async function stormChains(storm: Storm) {
  const site = await openStormSite(storm, CHAIN_SIM);
  try {
    const { sim, service } = site;
    const products = await writePhotos(site, storm.videos);
    const rows = [...products.values()].map((sku) => ({ sku, image_url: `${sku}.jpg` }));
    const { id } = await site.submit(rows, chainPlanOf());
    const purchaseOf = ({ makes = "clip", prompt, pictures, imageSha256 }) =>
      pictures
        ? `${pictures > 2 ? "clip" : "image"} check ${products.get(imageSha256)}`
        : `${makes} ${prompt.split(" ").at(-1)}`;

    const status = () => service.getImport(id).catch(() => undefined);
    const isOver = async () => (await status())?.settled;
    let drawn = 0;
    const watch = setInterval(async () => (drawn = (await status())?.counts.complete ?? drawn), 500);
    // A video takes longer to draw than all its purchases do.
    const work = { whole: 3 * PURCHASES * storm.videos, done: () => sim.charges + 2 * PURCHASES * drawn };
    let wipes = 0;
    const afterKill = (kills: number) => kills === storm.kills >> 2 && ++wipes && site.redis.client.flushall();
    const kills = await rage(site, storm, (options) => site.spawn(["worker"], options), isOver, { work, afterKill });
    clearInterval(watch);

    // Only a person may send again what a kill left unknown. A charge for a reply that nobody kept is then a second one.
    const paidFor = new Set(sim.tasks.map(purchaseOf));
    const left = await site.jobs({ state: "needs_attention" });
    const lost = left.filter(({ kind, subject, product_id }) =>
      paidFor.has(`${subject ? `${subject.kind} check` : kind} ${product_id}`),
    );
    const doubles = sim.charges - paidFor.size;
    site.keepReplies();
    if (left.length > 0) await service.decide({ action: "resubmit", filter: { error: "unknown_submit" } });
    await until(isOver, Boolean, NO_LIMIT);

    const videos = await site.jobs({ kind: "video", state: "complete" });
    let swapped = 0;
    for (const video of videos) {
      const { captions, inputs } = await service.showJob(video.id);
      const said = inputs.find(({ kind }) => kind === "speech").prompt;
      swapped += Number(![captions.title, said].every((text) => text === `Re Warm ${video.product_id}`));
    }
    return {
      kills,
      wipes,
      charges: sim.charges,
      "double charges": Math.max(doubles, sim.charges - PURCHASES * storm.videos - lost.length),
      "left to a person": left.length,
      "of those, lost chat replies": lost.filter(({ kind }) => kind === "text" || kind === "check").length,
      "of those, lost tasks": lost.filter(({ kind }) => kind !== "text" && kind !== "check").length,
      "lost videos": storm.videos - videos.length,
      "swapped videos": swapped,
      "audit mismatches": (await service.audit()).mismatch_count,
    };
  } finally {
    await site.close();
  }
}

export function brokenInChains(result: Awaited<ReturnType<typeof stormChains>>): string[] {
  const mustBeZero = ["double charges", "of those, lost tasks", "lost videos", "swapped videos", "audit mismatches"];
  return mustBeZero.filter((name) => result[name] !== 0);
}
