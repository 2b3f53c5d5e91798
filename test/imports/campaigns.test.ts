import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { describe, expect } from "vitest";
import { expireSlots } from "../../src/maintenance/expire-slots.ts";
import { localPlanOf, planOf } from "../support/inputs.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { serveSite } from "../support/server.ts";
import { advertised, openStocked, pricedPlanOf } from "../support/shop.ts";
import { test } from "../support/site-test.ts";

const DAY = 86_400_000;
const inDays = (days: number) => new Date(Math.ceil(Date.now() / DAY + days) * DAY).toISOString();
const sale = { price: "100", sale_price: "60", sale_start: inDays(2), sale_end: inDays(4) };

/** Runs `look` with this context's clock some days ahead. */
async function after(days: number, { ledger }, look) {
  const now = ledger.now.bind(ledger);
  ledger.now = () => Date.parse(inDays(days));
  return look().finally(() => (ledger.now = now));
}

function campaignPlanOf(fields = {}) {
  const { templates, ...plan } = JSON.parse(pricedPlanOf(fields));
  const footage = { ...templates[0].footage, prompt: "Friday {{ product.name }} -{{ product.discount_percent }}%" };
  const times = { from: inDays(3), until: inDays(5), where: "product.discount_percent >= 30", replaces: ["demo"] };
  return JSON.stringify({ ...plan, templates: [...templates, { name: "friday", duration: 4, footage, ...times }] });
}

describe.concurrent("with no command", () => {
  test("a dated sale's price is shown from its first moment to its last, also from the cache", async ({ open }) => {
    const { site, ads, loseRedis } = await openStocked(open, 1, { cells: sale });
    await loseRedis();
    const days = [1, 2, 3, 4];
    const prices = [];
    for (const day of days) prices.push((await after(day, site.context, ads)).P1);
    expect([prices, site.sim.charges]).toEqual([["100.00", "60.00", "60.00", "100.00"], 2]);

    const server = await serveSite(site, { workers: false });
    const exported = async (format) => (await server.fetch(`/api/imports/spring/export?format=${format}`)).json();
    const [[{ product_url, until }, ...others], { feed_url }] = [
      parse((await exported("csv")).csv, { columns: true, bom: true }),
      await exported("meta"),
    ];
    expect([until, others]).toEqual([sale.sale_start, []]);
    const get = (url) => server.fetch(new URL(url).pathname, { as: null });
    const look = async () => [await (await get(feed_url)).text(), (await get(product_url)).headers.get("location")];
    const [before, during, later] = [
      await look(),
      await after(2, server.context, look),
      await after(4, server.context, look),
    ];
    expect([during[0] === before[0], during[0].includes(during[1].slice("../..".length)), later]).toEqual([
      false,
      true,
      before,
    ]);
    await expectCleanAudit(site);
  });

  test("a campaign takes over for the products that it covers, and hands back", async ({ open }) => {
    const { site, shop, night, ads } = await openStocked(open, 2, { cells: { price: "100" } });
    shop.change({ P1: { ...sale, sale_end: inDays(6) } });
    expect((await night(undefined, {}, campaignPlanOf())).diff).toEqual({
      new: 2,
      changed: 0,
      unchanged: 2,
      removed: 0,
    });
    const feeds = [];
    for (const day of [1, 2, 3, 5]) feeds.push(await after(day, site.context, ads));
    expect(feeds.map(({ P1, P2 }) => `${P1} ${P2}`)).toEqual([
      "100.00 100.00",
      "60.00 100.00",
      "-40% 100.00",
      "60.00 100.00",
    ]);
    const { csv, left_out } = await after(3, site.context, () =>
      site.service.exportImport("spring", { format: "meta" }),
    );
    expect([parse(csv)[0].length, left_out]).toMatchObject([
      2,
      [{ product: "P1", reason: "friday takes its place for now." }],
    ]);
  });

  test("one that is not ready replaces nothing, and is not bought once it is over", async ({ open }) => {
    const cells = { price: "100", sale_price: "60" };
    const { site, night, ads, withoutWorkers } = await openStocked(open, 1, {
      cells,
      ownPlan: pricedPlanOf({ budget: 0.6 }),
    });
    expect((await night(undefined, {}, campaignPlanOf({ budget: 0.6 }))).counts).toEqual({ complete: 1, held: 1 });
    expect(await after(3, site.context, ads)).toEqual({ P1: "60.00" });
    await withoutWorkers(() => after(5, site.context, () => expireSlots(site.context)));
    const view = await site.settled(await site.service.release("spring", { budget: 9 }));
    expect([view.counts, site.sim.charges]).toEqual([{ complete: 1 }, 1]);
    await expectCleanAudit(site);
  });
});

describe.concurrent("a later file", () => {
  test("that is the same changes nothing once the sale has begun, and a stopped one contradicts only its days", async ({
    open,
  }) => {
    const { site, shop, night, ads, withoutWorkers } = await openStocked(open, 2, { cells: sale });
    shop.change({ P1: { sale_price: "70" } });
    await night(shop.file([...shop.rows, shop.rows[1]]));
    expect([await ads(), await after(2, site.context, ads)]).toEqual([{ P1: "100.00", P2: "100.00" }, { P2: "60.00" }]);

    shop.change({ P1: { sale_price: "60" } });
    const filed = await withoutWorkers(() => after(3, site.context, () => site.submit(shop.file(), pricedPlanOf())));
    expect([(await site.settled(filed)).diff, site.sim.charges]).toEqual([
      { new: 0, changed: 0, unchanged: 4, removed: 0 },
      4,
    ]);
  });

  test("that ends a sale takes out a fixed text about it, though it is stopped or another text waits", async ({
    open,
  }) => {
    const {
      templates: [demo],
      ...plan
    } = JSON.parse(pricedPlanOf());
    const off = {
      ...demo,
      name: "off",
      footage: { ...demo.footage, prompt: "{{ product.id }} 30%-off" },
      where: "product.discount_percent >= 30",
    };
    const ownPlan = JSON.stringify({ ...plan, templates: [{ ...demo, limits: { name: 3 } }, off] });
    const { shop, night, ads } = await openStocked(open, 2, { cells: { price: "100", sale_price: "60" }, ownPlan });
    shop.change({ P1: { sale_price: "" } });
    await night(shop.file([...shop.rows, shop.rows[1]]));
    expect(await ads()).toEqual({ P2: "30%-off" });
    await night();
    expect(await ads()).toEqual({ P2: "30%-off" });
  });

  test("needs neither the plan's files nor the translations again", async ({ open }) => {
    const site = await open();
    await site.work();
    await writeFile(join(site.dir, "de.csv"), "id,locale,name\nP1,de,Hut\nP2,de,Kappe\n");
    const plan = planOf({ locales: ["en-US", "de-DE"], footage: { prompt: "{{ locale }} {{ product.name }}" } });
    expect(
      (await site.cli("import", ...(await site.write(1, plan)), "--translations", "de.csv", "--wait")).status,
    ).toBe(0);
    await site.write(2, localPlanOf());
    expect((await site.cli("import", "catalog.csv", "--catalog", "spring", "--wait")).status).toBe(0);
    expect(site.sim.tasks.map(({ prompt }) => prompt).sort()).toEqual([
      "de-DE Hut",
      "de-DE Kappe",
      "en-US Hat P1",
      "en-US Hat P2",
    ]);
  });
});

test("a product that sells out leaves by a `where` on its stock, and comes back unbought", async ({ open }) => {
  const ownPlan = pricedPlanOf({ where: "product.in_stock" });
  const { site, shop, night, bought } = await openStocked(open, 2, { cells: { stock: "4" }, ownPlan });
  shop.change({ P1: { stock: "0" }, P2: { stock: "3" } });
  expect([(await night()).diff, Object.keys(await advertised(site))]).toMatchObject([
    { removed: 1, unchanged: 1 },
    ["P2"],
  ]);
  shop.change({ P1: { stock: "1" } });
  await night();
  expect([Object.keys(await advertised(site)), bought()]).toEqual([["P1", "P2"], 0]);
});
