import { waitForImport } from "../src/client/wait.ts";
import { keys } from "../src/ledger/keys.ts";
import { planOf } from "../test/support/inputs.ts";
import { serveSite } from "../test/support/server.ts";
import { pricedPlanOf } from "../test/support/shop.ts";
import type { Site } from "../test/support/site.ts";
import { type Figure, INSTANT, ratio, withSite } from "./figure.ts";
import { medianMs, secondsOf } from "./process-use.ts";

const SIZES = 10;

async function entriesAdded({ redis, context }: Site): Promise<number> {
  const info = await redis.client.xinfo("STREAM", context.ledger.key(keys.stream));
  return info[info.indexOf("entries-added") + 1];
}

/** One cell of a finished catalog changes, and then its feed is asked for while another catalog is being written. */
export function oneChange(scale: number): Promise<Figure[]> {
  const products = 5000 * scale;
  const rows = Array.from({ length: products * SIZES }, (_, index) => {
    const product = `P${Math.floor(index / SIZES)}`;
    return { sku: `${product}-${index % SIZES}`, item_group_id: product, name: `Hat ${product}`, price: "20.00" };
  });
  return withSite(INSTANT, async (site) => {
    await site.worker();
    const make = async (...args) => waitForImport(site.service, (await site.submit(...args)).id);
    await make(rows, pricedPlanOf());
    const before = await entriesAdded(site);
    rows[0].price = "19.00";
    const { diff } = await make(rows.toReversed(), pricedPlanOf());
    if (diff.changed !== 1) throw new Error(`One video should have changed: ${JSON.stringify(diff)}`);
    const entries = (await entriesAdded(site)) - before;

    const server = await serveSite(site, { workers: false });
    const exported = await (await server.fetch("/api/imports/spring/export?format=meta")).json();
    if (exported.rows !== rows.length) throw new Error(`The feed has ${exported.rows} of ${rows.length} items.`);
    let etag: string;
    const ask = async (status: number, headers = {}) => {
      const reply = await server.fetch(exported.feed_url, { as: null, headers });
      if (reply.status !== status) throw new Error(`The feed answered ${reply.status}.`);
      await reply.arrayBuffer();
      etag = reply.headers.get("etag");
    };
    const first = 1000 * (await secondsOf(() => ask(200)));
    await site.submit(products, planOf({ catalog: "other" }));
    const written = await entriesAdded(site);
    const whole = await medianMs(() => ask(200));
    // Node's fetch would add `no-cache` by itself, which asks for the whole body.
    const unchanged = await medianMs(() => ask(304, { "if-none-match": etag, "cache-control": "max-age=0" }));
    const detail = `${(await entriesAdded(site)) - written} entries were written meanwhile`;
    return [
      {
        name: `ledger entries for one cell of ${products} products, rows reversed`,
        value: entries,
        unit: "",
        atMost: 50,
      },
      ratio(`a feed of ${rows.length} items again, against the first time`, whole, first, "ms", {}),
      { name: "the same with its ETag", value: unchanged, unit: "ms", detail },
    ];
  });
}
