import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { parse } from "csv-parse/sync";
import { sha256 } from "../../src/base/hash.ts";
import { chargesByPrompt } from "../support/promise.ts";
import { serveSite } from "../support/server.ts";
import { pricedPlanOf, SHOP_ENV } from "../support/shop.ts";
import { openSite, type Site } from "../support/site.ts";
import { until } from "../support/until.ts";
import { randomOf } from "./random.ts";
import { type Night, PRODUCTS, startRestlessShop } from "./restless-shop.ts";

const ENV = { REELQUEUE_ALLOW_HOSTS: SHOP_ENV.REELQUEUE_ALLOW_HOSTS, REELQUEUE_ARCHIVE_MS: "2000" };
const [KILLS, WIPES, PRUNES] = [0.6, 0.2, 0.2];

/** Reads the feed as a platform does, and takes each price from the prompt that made the bytes behind its link. */
async function feedReader(site: Site) {
  const server = await serveSite(site, { workers: false });
  const { feed_url } = await (await server.fetch("/api/imports/spring/export?format=meta")).json();
  const priceBehind = new Map<string, string>();
  async function bodyOf(url: string) {
    const reply = await server.fetch(url, { as: null });
    const body = Buffer.from(await reply.arrayBuffer());
    if (!reply.ok && reply.status !== 503) throw new Error(`${url} answered ${reply.status}: ${body}`);
    return reply.ok ? body : undefined;
  }
  /** Undefined while Redis is being rebuilt, when a platform keeps what it has. */
  return async () => {
    const csv = await bodyOf(feed_url);
    const prices = {};
    for (const [id, url] of csv ? parse(csv, { from: 2 }) : []) {
      const video = priceBehind.has(url) ? undefined : await bodyOf(url);
      const task = video && site.sim.tasks.find(({ outputSha256 }) => outputSha256 === sha256(video));
      if (task) priceBehind.set(url, task.prompt.split(" ").at(-1));
      if (!priceBehind.has(url)) return undefined;
      prices[id] = priceBehind.get(url);
    }
    return csv && prices;
  };
}

/** The last believable night whose file the catalog has answered for. */
async function believedNight({ service }: Site, nights: Night[], since: number): Promise<number> {
  const { items } = await service.listImports({ limit: 1 }).catch(() => ({ items: [] }));
  const filed = nights.findIndex((night, place) => place >= since && night.sha256 === items[0]?.file.sha256);
  return nights[filed]?.isBelievable ? filed : since;
}

/** Does what the runbook says for a submit that a kill left unknown, once the provider shows no charge for it. */
async function resubmitUncharged(site: Site): Promise<number> {
  const unknown = await site.jobs({ error: "unknown_submit", state: "needs_attention" });
  const shown = await Promise.all(unknown.map(({ id }) => site.service.showJob(id)));
  const ids = shown.filter(({ prompt }) => !chargesByPrompt(site).has(prompt)).map(({ id }) => id);
  if (ids.length > 0) await site.service.decide({ action: "resubmit", ids });
  return ids.length;
}

export async function soak({ nights: count, workers: size, seed, leaseMs }) {
  const site = await openSite({ sim: { latencyMs: 300 }, env: { ...ENV, REELQUEUE_LEASE_MS: `${leaseMs}` } });
  try {
    const [shop, random] = [await startRestlessShop(site, seed), randomOf(seed, "mishaps")];
    const workers = Array.from({ length: size }, () => site.spawn(["worker"]));
    await site.settled(await shop.follow(pricedPlanOf(), { every: "5s" }));
    const readFeed = await feedReader(site);
    const seen = { kills: 0, wipes: 0, looks: 0, "fewest items": Infinity, "wrong prices": 0 };
    let believed = 0;

    async function look() {
      believed = await believedNight(site, shop.nights, believed);
      const prices = await readFeed();
      if (!prices) return undefined;
      // A later file may have come in since, or have been believed in part.
      const possible = shop.nights.slice(believed);
      const isWrong = ([id, price]) => possible.every((night) => night.prices[id] !== price);
      const wrong = Object.entries(prices).filter((item) => item[0] in possible[0].prices && isWrong(item));
      if (wrong.length > 0) console.error(`Night ${shop.nights.length - 1}, believing ${believed}:`, wrong);
      seen.looks++;
      seen["wrong prices"] += wrong.length;
      seen["fewest items"] = Math.min(seen["fewest items"], Object.keys(prices).length);
      return prices;
    }
    async function lookFor(ms: number) {
      for (const end = Date.now() + ms; Date.now() < end; await sleep(20)) await look();
    }

    for (let night = 0; night < count; night++) {
      const fetches = shop.fetches();
      shop.night();
      while (shop.fetches() === fetches) await lookFor(1);
      await lookFor(random() * 800);
      for (const [place, worker] of workers.entries()) {
        if (random() > KILLS) continue;
        seen.kills++;
        await worker.kill();
        workers[place] = site.spawn(["worker"]);
      }
      await lookFor(random() * 1500);
      if (random() < PRUNES) await site.service.prune({ older_than: "1s" }).catch(() => {});
      if (random() < WIPES) seen.wipes += Number((await site.redis.client.flushall()) === "OK");
    }

    shop.night({ mayBreak: false });
    let resubmitted = 0;
    const isAsShop = (prices) => isDeepStrictEqual(prices, shop.nights.at(-1).prices);
    const last = await until(async () => {
      resubmitted += await resubmitUncharged(site);
      return look();
    }, isAsShop).catch(look);
    await site.settled({ id: "spring" });
    const isReal = (prompt) => shop.nights.some(({ prices }) => prices[prompt.split(" ")[2]] === prompt.split(" ")[4]);
    const charges = [...chargesByPrompt(site)];
    return {
      "broken files": shop.nights.filter(({ isBelievable }) => !isBelievable).length,
      ...seen,
      charges: site.sim.charges,
      "double charges": charges.reduce((sum, [, times]) => sum + times - 1, 0),
      "charges for a false price": charges.filter(([prompt]) => !isReal(prompt)).length,
      "resubmitted, uncharged": resubmitted,
      "last feed differs from the shop": Number(!isAsShop(last)),
      "audit mismatches": (await site.service.audit()).mismatch_count,
    };
  } finally {
    await site.close();
  }
}

export function brokenInSoak(result: Awaited<ReturnType<typeof soak>>): string[] {
  const mustBeZero = /^(wrong prices|double charges|charges for|last feed|audit)/;
  return [
    ...Object.keys(result).filter((name) => mustBeZero.test(name) && result[name] !== 0),
    ...(result["fewest items"] < PRODUCTS / 2 ? ["a feed that lost half its items"] : []),
  ];
}
