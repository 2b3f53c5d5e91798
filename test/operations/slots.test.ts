import { parse } from "csv-parse/sync";
import { describe, expect } from "vitest";
import { describeImport } from "../../cli/text/imports.ts";
import { keys } from "../../src/ledger/keys.ts";
import { ensureLedger } from "../../src/maintenance/rebuild.ts";
import { feedOf } from "../support/feed.ts";
import { planOf } from "../support/inputs.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { serveSite } from "../support/server.ts";
import { advertised, pricedPlanOf, SHOP_ENV } from "../support/shop.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const plan = pricedPlanOf();
const pathOf = (url: string) => url.replace(SHOP_ENV.REELQUEUE_PUBLIC_URL, "");

async function openWorking(open) {
  const site = await open({ env: SHOP_ENV });
  return { site, stop: await site.work() };
}

describe.concurrent("a slot", () => {
  test("keeps its video while the next waits for budget, through unchanged imports and a loss of Redis", async ({
    open,
  }) => {
    const { site, stop } = await openWorking(open);
    await site.make(3, pricedPlanOf({ budget: 1.8 }));
    const before = await feedOf(site);
    for (const move of ["Zoom", "Zoom", "Pan", "Pan"]) await site.make(3, pricedPlanOf({ budget: 1.8 }, move));
    await stop();
    await site.redis.client.flushall();
    await ensureLedger(site.context);
    expect(await feedOf(site)).toEqual(before);

    await site.work();
    await site.settled(await site.service.release("spring", { budget: 10 }));
    expect(Object.values(await feedOf(site)).filter((url) => Object.values(before).includes(url))).toEqual([]);
    await until(async () => (await site.redis.client.zcard(site.context.ledger.key(keys.standIns))) === 0);
    expect(site.sim.charges).toBe(6);
    await expectCleanAudit(site);
  });

  test("never shows a rehearsal, and keeps the real video meanwhile", async ({ open }) => {
    const { site } = await openWorking(open);
    await site.make(1, plan);
    const before = await feedOf(site);
    const footage = {
      provider: "sandbox",
      model: undefined,
      price: undefined,
      prompt: "Orbit {{ product.name }} at {{ product.price }}",
    };
    const view = await site.make(2, planOf({ footage, aspect_ratios: ["9:16"], template: { duration: 1 } }));
    await site.service.prune({ older_than: "0s" });
    expect([view.counts, await feedOf(site)]).toEqual([{ complete: 2 }, before]);
    const { left_out } = await site.service.exportImport(view.id, { format: "meta" });
    expect(left_out).toMatchObject([{ product: "P2", reason: "It is a rehearsal." }]);
  });

  test("keeps its video while a new text waits for a person, unless its price has changed", async ({ open }) => {
    const { site } = await openWorking(open);
    const limited = pricedPlanOf({ template: { limits: { name: 10 } } });
    await site.make(2, limited);
    await site.make([{ name: "A much longer hat P1" }, { name: "A much longer hat P2", price: "21.00" }], limited);
    expect(await advertised(site)).toEqual({ P1: "19.90" });
  });

  test("has a link that follows what it shows", async ({ open }) => {
    const { site } = await openWorking(open);
    const server = await serveSite(site, { workers: false });
    const videoOf = async (view) => (await site.jobs({ import: view.id, kind: "video" }))[0];
    const first = await videoOf(await site.make(1, plan));
    const served = async () => {
      const reply = await fetch(server.url + pathOf(first.product_url));
      return reply.ok ? new URL(reply.url).pathname : reply.status;
    };
    expect(await served()).toBe(pathOf(first.asset.url));
    await site.service.pause("atlas");
    const view = await site.make([{ price: "21.00" }], plan);
    expect(await served()).toBe(404);
    await site.service.resume("atlas");
    const second = await videoOf(await site.settled(view));
    expect([second.product_url, await served()]).toEqual([first.product_url, pathOf(second.asset.url)]);
    const [row] = parse((await site.service.exportImport("spring")).csv, { columns: true, bom: true });
    expect(row.product_url).toBe(first.product_url);
  });
});

describe.concurrent("a partial import", () => {
  test("replaces what it names, so that a release buys no outdated clip", async ({ open }) => {
    const { site } = await openWorking(open);
    const whole = await site.make(
      ["S", "A", "B", "C"].map((sku) => ({ sku })),
      plan,
      { sample: 1 },
    );
    const rows = [
      { sku: "A", price: "20.00", status: "active" },
      { sku: "B", status: "draft" },
    ];
    expect((await site.make(rows, plan, { partial: true })).counts).toEqual({ complete: 1 });
    await site.settled(await site.service.release(whole.id));
    expect([await advertised(site), site.sim.charges]).toEqual([{ A: "20.00", C: "19.90", S: "19.90" }, 3]);
    await expectCleanAudit(site);
  });

  test("exports the catalog, and names the products that are left out", async ({ open }) => {
    const { site } = await openWorking(open);
    await site.make([{}, {}, {}, { price: "ask us" }], plan);
    const partial = await site.make([{ sku: "N" }], plan, { partial: true });
    for (const name of [partial.id, "spring"]) {
      expect((await site.service.exportImport(name)).rows).toBe(4);
      expect(await site.service.exportImport(name, { format: "meta" })).toMatchObject({
        rows: 4,
        left_out: [{ product: "P4", reason: expect.stringMatching(/price/) }],
      });
    }
    expect([(await site.jobs({ import: partial.id })).length, (await site.service.getImport("spring")).counts]).toEqual(
      [2, { complete: 4 }],
    );
  });

  test("with another plan adds its slots to the product's", async ({ open }) => {
    const { site } = await openWorking(open);
    await site.make(1, plan);
    const extra = pricedPlanOf({ template: { name: "extra" } }, "Zoom");
    await site.make(1, extra, { partial: true });
    expect((await site.service.exportImport("spring")).rows).toBe(2);
    await site.make([{ price: "21.00" }], extra, { partial: true });
    expect([(await site.service.exportImport("spring")).rows, await advertised(site)]).toEqual([1, { P1: "21.00" }]);
  });
});

test("a dry run names what changes", async ({ open }) => {
  const { site } = await openWorking(open);
  await site.make([{ sku: "LAMP-03", price: "84.50" }, { sku: "MUG" }], plan);
  const view = await site.submit([{ sku: "LAMP-03", price: "69.00", stock: "7" }, { sku: "NEW" }], plan, {
    dry_run: true,
  });
  expect(describeImport(view)).toContain(
    "  MUG: removed (Hat MUG)\n  LAMP-03: price €84.50 → €69.00\n  NEW: added (Hat NEW)",
  );
  expect(view.changes[1]).toMatchObject({ product: "LAMP-03", field: "price", old: "84.50", new: "69.00" });
});

test("one changed cell costs a few ledger entries, in any order of rows and whatever an unused column does", async ({
  open,
}) => {
  const { site } = await openWorking(open);
  const waiting = pricedPlanOf({ budget: 0.01 });
  const rows = Array.from({ length: 600 }, (_, index) => ({ sku: `P${index}`, stock: "1" }));
  await site.make(rows, waiting);
  const entries = () => site.redis.client.xlen(site.context.ledger.key(keys.stream));
  const before = await entries();
  const next = rows.toReversed().map(({ sku }) => ({ sku, stock: "2", price: sku === "P7" ? "21.00" : "19.90" }));
  expect(await site.make(next, waiting)).toMatchObject({
    diff: { changed: 1, unchanged: 599 },
    cost: { estimated: 360 },
  });
  expect((await entries()) - before).toBeLessThan(25);
});

test("a feed answers from its cache, with an ETag, whatever other catalogs and made-up choices do", async ({
  open,
}) => {
  const { site } = await openWorking(open);
  const server = await serveSite(site, { workers: false });
  await site.make(2, plan);
  const url = server.url + pathOf((await site.service.exportImport("spring", { format: "meta" })).feed_url);
  const etag = (await fetch(url)).headers.get("etag");
  await site.make(1, pricedPlanOf({ catalog: "other" }, "Zoom"));

  const monitor = await site.redis.client.monitor();
  const seen = [];
  monitor.on("monitor", (_, command) => seen.push(command.join(" ")));
  const ask = () => fetch(url, { headers: { "if-none-match": etag, "cache-control": "max-age=0" } });
  expect((await ask()).status).toBe(304);
  expect(await (await fetch(`${url}?variant=made-up`)).text()).toBe("id,video[0].url\n");
  await site.redis.client.echo("done");
  await until(() => seen.includes("echo done"));
  monitor.disconnect();
  expect(seen.filter((command) => command.includes("products:"))).toEqual([]);

  await site.service.decide({ action: "reject", filter: { product: "P2" } });
  expect(await (await ask()).text()).not.toContain("P2");
});
