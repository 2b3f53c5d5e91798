import { once } from "node:events";
import { createServer } from "node:http";
import { sha256 } from "../../src/base/hash.ts";
import { feedOf, keyBehind, PUBLIC } from "./feed.ts";
import { catalogOf, photoOf, planOf } from "./inputs.ts";
import type { Site } from "./site.ts";

/** For a site that has public links, and may reach a shop on this machine. */
export const SHOP_ENV = { ...PUBLIC, REELQUEUE_ALLOW_HOSTS: "127.0.0.1" };

/** Each price is in a prompt, so it has a clip of its own, and nothing needs drawing. */
export function pricedPlanOf(fields = {}, move = "Orbit") {
  return planOf({ footage: { prompt: `${move} {{ product.name }} at {{ product.price }}` }, ...fields });
}

/** What the live feed advertises: by item, the last word of its clip's prompt. */
export async function advertised(site: Pick<Site, "context" | "service">, catalog = "spring") {
  const items = Object.entries(await feedOf(site, catalog)).map(async ([id, url]) => {
    const { prompt } = await site.service.showJob((await keyBehind(site, url)).split("/")[2]);
    return [id, prompt.split(" ").at(-1)];
  });
  return Object.fromEntries(await Promise.all(items));
}

/** No two of the first few hundred are the same picture. */
function ownPhoto(sku: string) {
  const number = [...sku].reduce((sum, letter) => sum * 31 + letter.charCodeAt(0), 0);
  const [r, g, b] = [1, 8, 64].map((step) => 16 + 32 * (Math.floor(number / step) % 8));
  return photoOf(`rgb(${r},${g},${b})`);
}

/**
 * A shop that serves `rows` as /feed.csv, and a photo of its own for each product. `answer` and `photo` may give
 * something else in their place: a body, a status, or a function that takes the response.
 */
export async function startShop(site: Pick<Site, "onClose" | "service" | "settled">) {
  const photos = new Map<string, Promise<Buffer>>();
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://shop");
    const sku = /^\/photos\/(.*)\.jpg$/.exec(pathname)?.[1];
    shop.requests[sku ? "photos" : "files"].push(request);
    if (sku && !photos.has(sku)) photos.set(sku, ownPhoto(sku));
    const body = sku ? ((await shop.photo(sku)) ?? (await photos.get(sku))) : (shop.answer ?? shop.file());
    if (typeof body === "function") return body(response);
    if (typeof body === "number") return response.writeHead(body).end();
    const etag = `W/"${sha256(body)}"`;
    if (request.headers["if-none-match"] === etag) return response.writeHead(304).end();
    response.writeHead(200, { etag }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  site.onClose(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;

  const shop = {
    origin,
    url: `${origin}/feed.csv`,
    rows: [],
    answer: undefined,
    photo: (_sku: string): unknown => undefined,
    requests: { files: [], photos: [] },
    /** Stocks it with P1, P2… */
    stock(count: number, cells = {}) {
      shop.rows = Array.from({ length: count }, (_, index) => ({ sku: `P${index + 1}`, ...cells }));
    },
    file: (rows = shop.rows) =>
      catalogOf(rows.map((row) => ({ image_url: `${origin}/photos/${row.sku}.jpg`, ...row }))),
    change(cellsBySku: Record<string, object>) {
      shop.rows = shop.rows.map((row) => ({ ...row, ...cellsBySku[row.sku] }));
    },
    follow: (plan: string, { url = shop.url, ...options } = {}) =>
      site.service.follow({ catalog: { url }, plan }, options),
    /** Changes some cells, has the catalog fetched, and waits until it has settled. */
    async night(cellsBySku = {}, catalog = "spring") {
      shop.change(cellsBySku);
      return site.settled(await site.service.refresh(catalog));
    },
  };
  return shop;
}

/** A site whose catalog has `count` products, each with its video. `night` imports a file, by default the shop's. */
export async function openStocked(open, count: number, { cells = {}, ownPlan = pricedPlanOf(), follows = false } = {}) {
  const site = await open({ env: SHOP_ENV });
  const shop = await startShop(site);
  let stop = await site.work();
  const night = (file = shop.file(), options = {}, nightPlan = ownPlan) => site.make(file, nightPlan, options);
  shop.stock(count, cells);
  const first = follows ? await site.settled(await shop.follow(ownPlan)) : await night();
  async function withoutWorkers(act) {
    await stop();
    const result = await act();
    stop = await site.work();
    return result;
  }
  /** The fetch that comes some hours from now. */
  async function fetchLater(hours = 25) {
    const { ledger } = site.context;
    const now = ledger.now.bind(ledger);
    const view = await withoutWorkers(() => {
      ledger.now = () => now() + hours * 3_600_000;
      return site.service.refresh("spring").finally(() => (ledger.now = now));
    });
    return site.settled(view);
  }
  return {
    ...{ site, shop, night, first, withoutWorkers, fetchLater },
    before: await feedOf(site),
    ads: () => advertised(site),
    loseRedis: () => withoutWorkers(() => site.redis.client.flushall()),
    bought: () => site.sim.charges - count,
  };
}
