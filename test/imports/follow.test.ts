import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { describe, expect } from "vitest";
import { feedCache } from "../../src/http/feed-cache.ts";
import { allEntries } from "../../src/ledger/history/archive.ts";
import { withoutSecrets } from "../../src/lifecycle/catalogs/source.ts";
import { fetchCatalog } from "../../src/operations/preparation/fetch-catalog.ts";
import { startPlan } from "../../src/operations/preparation/start-plan.ts";
import { feedOf } from "../support/feed.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { serveSite } from "../support/server.ts";
import { advertised, pricedPlanOf, SHOP_ENV, startShop } from "../support/shop.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const plan = pricedPlanOf();
const HOUR = 3_600_000;

async function openShop(open, env = {}) {
  const site = await open({ env: { ...SHOP_ENV, ...env } });
  const shop = await startShop(site);
  shop.stock(2);
  return { site, shop };
}

describe.concurrent("a followed catalog", () => {
  test("is fetched by itself, once by several workers, also after a loss of Redis, until it is unfollowed", async ({
    open,
  }) => {
    const { site, shop } = await openShop(open);
    const stops = [await site.work(), await site.work()];
    await site.settled(await shop.follow(plan, { every: "5s" }));
    await Promise.all(stops.map((stop) => stop()));
    await site.redis.client.flushall();
    shop.change({ P1: { price: "21.00" } });
    await Promise.all([site.work(), site.work(), site.work()]);
    await until(
      () => advertised(site),
      ({ P1 }) => P1 === "21.00",
    );
    expect([shop.requests.files.length, shop.requests.photos.length, site.sim.charges]).toEqual([2, 2, 3]);
    const [catalog] = await site.service.listCatalogs();
    expect(catalog).toMatchObject({
      name: "spring",
      source: shop.url,
      every: "5s",
      videos_shown: 2,
      needs_person: false,
    });
    expect(Date.parse(catalog.next_fetch) - Date.parse(catalog.last_fetch)).toBe(5000);

    expect(await site.service.unfollow("spring")).toMatchObject({ source: null, next_fetch: null, videos_shown: 2 });
    await site.service.audit({ repair: true });
    await expect(site.service.refresh("spring")).rejects.toThrow(/follows no address/);
    await expectCleanAudit(site);
  });

  test("files no import for an unchanged file, and asks after its photos once a day", async ({ open }) => {
    const { site, shop } = await openShop(open);
    const stop = await site.work();
    const first = await site.settled(await shop.follow(plan));
    expect((await shop.night()).id).toBe(first.id);
    expect(shop.requests.files.at(-1).headers["if-none-match"]).toMatch(/^W\/"/);
    shop.rows.push({ sku: "N" });
    await shop.night({ P1: { price: "21.00" } });
    expect(shop.requests.photos).toHaveLength(3);

    await stop();
    const now = site.context.ledger.now.bind(site.context.ledger);
    site.context.ledger.now = () => now() + 25 * HOUR;
    const due = await site.service.refresh("spring");
    site.context.ledger.now = now;
    await site.work();
    expect([(await site.settled(due)).diff.unchanged, shop.requests.photos.length]).toEqual([3, 6]);
  });

  test("that keeps failing keeps its ads, tells a person, and never shows its secrets", async ({ open }) => {
    const { site, shop } = await openShop(open);
    const hooks = await startShop(site);
    const messages = [];
    hooks.answer = (response) =>
      response.req.toArray().then((parts) => messages.push(parts.join("")) && response.end());
    await site.work({ env: { REELQUEUE_WEBHOOK_URL: hooks.url, REELQUEUE_WEBHOOK_SECRET: `whsec_${"a".repeat(32)}` } });
    const server = await serveSite(site, { workers: false });
    const url = `${shop.url.replace("//", "//shop:hunter%402@")}?key=sesame`;
    await site.settled(await shop.follow(plan, { url }));
    const [{ headers, url: asked }] = shop.requests.files;
    expect([atob(headers.authorization.slice(6)), asked]).toEqual(["shop:hunter@2", "/feed.csv?key=sesame"]);

    const before = await feedOf(site);
    const said = [];
    const failures = [
      [500, /answered 500/],
      ["<!DOCTYPE html><html><title>Sign in</title>", /web page/],
      ["", /empty/],
      ["Service temporarily unavailable", /no products/],
      ['<?xml version="1.0"?><Error><Code>Denied</Code></Error>', /no products/],
      [
        (response) =>
          response.writeHead(200, { "content-length": 999 }).write(shop.file().slice(0, 99), () => response.destroy()),
        /broke off/,
      ],
    ];
    for (const [answer, reason] of failures) {
      shop.answer = answer;
      said.push((await site.service.refresh("spring").catch((error) => error)).message);
      expect(said.at(-1)).toMatch(reason);
    }
    expect([await feedOf(site), (await site.service.listImports()).items.length]).toEqual([before, 1]);
    await until(() => messages.some((text) => text.includes('"source.failing"')));
    for (const path of ["/metrics", "/", "/catalogs", "/api/overview", "/api/catalogs", "/api/imports/spring"])
      said.push(await (await server.fetch(path)).text());
    expect(said.slice(-6)).toEqual([
      expect.stringContaining('reelqueue_source_failures{catalog="spring"} 6'),
      ...Array(5).fill(expect.stringContaining("has failed 6 times in a row")),
    ]);
    for await (const entry of allEntries(site.context.ledger, site.context.storage)) said.push(JSON.stringify(entry));
    expect([...said, ...messages].join()).not.toMatch(/hunter|sesame/);

    shop.answer = undefined;
    await shop.night();
    expect(await site.service.listCatalogs()).toMatchObject([{ failures: 0, problems: [] }]);
  });

  test("that has failed for three days shows no price until a file comes again", async ({ open }) => {
    const { site, shop } = await openShop(open);
    const stop = await site.work();
    await site.settled(await shop.follow(plan));
    const feed = feedCache(site.context);
    const rows = async () =>
      (await feed({ catalog: "spring", platform: "meta", locale: "en-US" }, {})).csv.toString().split("/v/").length - 1;
    expect(await rows()).toBe(2);
    await stop();
    shop.answer = 500;
    await expect(site.service.refresh("spring")).rejects.toThrow(/500/);
    const { ledger } = site.context;
    const now = ledger.now.bind(ledger);
    ledger.now = () => now() + 71 * HOUR;
    expect(await rows()).toBe(2);
    ledger.now = () => now() + 73 * HOUR;
    expect(await rows()).toBe(0);
    shop.answer = undefined;
    await site.service.refresh("spring");
    expect([await rows(), site.sim.charges]).toEqual([2, 2]);
  });

  test("loses its prices too when its file has been stopped for three days", async ({ open }) => {
    const { site, shop } = await openShop(open);
    await site.work();
    await site.settled(await shop.follow(plan));
    shop.answer = gzipSync(randomBytes(50_000)).subarray(0, 40_000);
    expect((await shop.night()).status).toBe("rejected");
    // The same file again is no better.
    await shop.night();
    const { ledger } = site.context;
    const now = ledger.now.bind(ledger);
    const shownIn = async (hours) => {
      ledger.now = () => now() + hours * HOUR;
      return Object.keys(await feedOf(site).finally(() => (ledger.now = now)));
    };
    expect([await shownIn(71), await shownIn(73)]).toEqual([["P1", "P2"], []]);
    shop.answer = undefined;
    await shop.night();
    expect([await shownIn(73), site.sim.charges]).toEqual([["P1", "P2"], 2]);
  });

  test("is reverted to an earlier file and plan, which holds until the shop's file changes", async ({ open }) => {
    const { site, shop } = await openShop(open);
    await site.work();
    const good = await site.settled(await shop.follow(plan));
    const before = await feedOf(site);
    shop.rows.push({ sku: "X" }, { sku: "Y" }, { sku: "Z" });
    await shop.night({ P1: { price: "1.00" } });
    await site.settled(await site.service.acceptCopy("spring"));
    expect(await site.settled(await site.service.revert(good.id))).toMatchObject({
      needs_person: false,
      diff: { changed: 1, removed: 3 },
    });
    await shop.night();
    expect([await feedOf(site), site.sim.charges]).toEqual([before, 6]);
  });

  test("is not begun by an address that gives no catalog, is private, or is asked too often", async ({ open }) => {
    const { site, shop } = await openShop(open);
    await expect(shop.follow(plan, { every: "4s" })).rejects.toThrow(/every: must be 5s at the least/);
    await expect(shop.follow(plan, { every: "often" })).rejects.toThrow(/every: must be a time such as/);
    shop.answer = 401;
    await expect(shop.follow(plan)).rejects.toThrow(/answered 401/);
    const { context } = await site.connect({ env: { REELQUEUE_ALLOW_HOSTS: "" } });
    await expect(fetchCatalog(context.http, shop.url)).rejects.toThrow(/REELQUEUE_ALLOW_HOSTS/);
    expect([shop.requests.files.length, await site.service.listCatalogs()]).toEqual([1, []]);
  });
});

test("a Google Sheets link is taken as people copy it", async ({ open }) => {
  const { site, shop } = await openShop(open);
  const links = {
    "/spreadsheets/d/1aB-_c/edit?usp=sharing": "/spreadsheets/d/1aB-_c/export?format=csv",
    "/spreadsheets/d/1aB/edit?gid=7#gid=7": "/spreadsheets/d/1aB/export?format=csv&gid=7",
    "/spreadsheets/u/1/d/1aB/edit#gid=12&range=A1": "/spreadsheets/d/1aB/export?format=csv&gid=12",
    "/spreadsheets/d/e/2PACX/pubhtml?gid=3&single=true": "/spreadsheets/d/e/2PACX/pub?output=csv&gid=3",
    "/spreadsheets/d/1aB/export?format=tsv&gid=4": "/spreadsheets/d/1aB/export?format=tsv&gid=4",
  };
  for (const link of Object.keys(links))
    await site.service.check({ catalog: { url: shop.origin + link } }, { offline: true });
  expect(shop.requests.files.map(({ url }) => url)).toEqual(Object.values(links));
});

test.for([
  [
    "https://docs.google.com/spreadsheets/d/1Qz7kT0aVx-9bLmN3pRs_8uWcYe2HgJd4fKi6oXtZ5Ab/edit",
    "/spreadsheets/d/1Qz7…/edit",
  ],
  ["https://feeds.example/f/9f86d081-884c-4d65-9a2f-eaa0c55ad015.xml", "/f/9f86….xml"],
  ["https://feeds.example/5d41402abc4b2a76b9719d911017c592/google.xml", "/5d41…/google.xml"],
  ["https://shop.example/exports/google-shopping_DE_2026-11-02.csv", "/exports/google-shopping_DE_2026-11-02.csv"],
])("a key in the path of %s is not shown", ([url, path]) => {
  expect(withoutSecrets(url)).toBe(new URL(url).origin + path);
});

test("a key in an address does not become the name of its file or its catalog", async ({ open }) => {
  const { site, shop } = await openShop(open);
  const url = `${shop.origin}/f/9f86d081-884c-4d65-9a2f-eaa0c55ad015.csv`;
  expect((await shop.follow(plan, { url })).file.name).toBe("9f86….csv");
  const { file } = await fetchCatalog(site.context.http, url);
  expect((await startPlan(file, undefined)).plan).toContain('catalog: "9f86"');
});
