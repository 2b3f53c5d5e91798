import { describe, expect } from "vitest";
import { photoOf, planOf } from "../support/inputs.ts";
import { advertised, openStocked, pricedPlanOf, SHOP_ENV } from "../support/shop.ts";
import { test } from "../support/site-test.ts";

const cells = { price: "899", status: "active" };
/** A repeated id stops it. */
const stoppedFile = (shop) => shop.file([...shop.rows, shop.rows.at(-1)]);

describe.concurrent("a price that a stopped file contradicts", () => {
  test("is not put back by a retry or an accept, and is not bought", async ({ open }) => {
    const { site, shop, night, ads, bought } = await openStocked(open, 3, { cells });
    shop.photo = (sku) => (sku === "P1" ? 503 : undefined);
    shop.change({ P2: { price: "8.99" } });
    await night();
    shop.change({ P1: { price: "999" }, P2: { price: "899" } });
    await night(stoppedFile(shop));
    shop.photo = () => undefined;
    await site.settled(await site.service.retryImages("spring", {}));
    await site.settled(await site.service.acceptCopy("spring", {}));
    expect([await ads(), bought()]).toEqual([{ P3: "899.00" }, 0]);
  });

  test("is not put back by the release of a lost locale", async ({ open }) => {
    const footage = { prompt: "{{ locale }} {{ product.name }} {{ product.price }}" };
    const ownPlan = planOf({ locales: ["en-US", "de-DE"], footage });
    const { site, shop, night, ads } = await openStocked(open, 3, { cells: { ...cells, name_de: "Hut" }, ownPlan });
    shop.stock(3, cells);
    expect((await night()).held_removals).toBe(3);
    shop.change({ P1: { price: "999" } });
    await night(stoppedFile(shop));
    await site.settled(await site.service.release("spring"));
    expect(await ads()).toEqual({ P2: "899.00", P3: "899.00" });
  });

  test("is not bought when the budget is raised, and the next good file is", async ({ open }) => {
    const { site, shop, night, ads } = await openStocked(open, 1, { cells, ownPlan: pricedPlanOf({ budget: 0.1 }) });
    shop.change({ P1: { price: "999" } });
    await night(stoppedFile(shop));
    await site.settled(await site.service.release("spring", { budget: 5 }));
    expect(site.sim.charges).toBe(0);
    shop.change({ P1: { price: "899" } });
    await night();
    expect(await ads()).toEqual({ P1: "899.00" });
  });
});

describe.concurrent("a followed catalog's daily import", () => {
  test("undoes neither a stopped file nor a partial import", async ({ open }) => {
    const { site, shop, night, ads, fetchLater } = await openStocked(open, 3, { cells, follows: true });
    shop.change({ P1: { price: "999" } });
    shop.answer = stoppedFile(shop);
    await shop.night();
    await night(shop.file([{ sku: "P2", price: "950" }]), { partial: true });
    await fetchLater();
    expect(await ads()).toEqual({ P2: "950.00", P3: "899.00" });
    expect(await site.service.listCatalogs()).toMatchObject([{ needs_person: true }]);
  });

  test("undoes no cancel, of a new file or of a daily import", async ({ open }) => {
    const { site, shop, ads, fetchLater, withoutWorkers } = await openStocked(open, 2, { cells, follows: true });
    await site.service.cancel((await fetchLater()).id);
    expect((await fetchLater(50)).status).toBe("cancelled");
    shop.change({ P1: { price: "999" } });
    await withoutWorkers(async () => site.service.cancel((await site.service.refresh("spring")).id));
    expect([(await fetchLater(75)).status, await ads()]).toEqual(["cancelled", { P2: "899.00" }]);
  });

  test("is right after a fetch that failed late, and a refresh mends a bad file sent by hand", async ({ open }) => {
    const { site, shop, night, ads } = await openStocked(open, 1, { cells, follows: true });
    const { storage } = site.context;
    const put = storage.put;
    storage.put = (key, ...rest) => (/fetch/.test(key) ? Promise.reject(new Error("a hiccup")) : put(key, ...rest));
    shop.change({ P1: { price: "499" } });
    await expect(site.service.refresh("spring")).rejects.toThrow("a hiccup");
    storage.put = put;
    await shop.night({ P1: { price: "899" } });
    expect(await ads()).toEqual({ P1: "899.00" });

    await night(shop.file(Array(2).fill({ sku: "P1", price: "500" })));
    expect(await ads()).toEqual({});
    await shop.night();
    expect(await ads()).toEqual({ P1: "899.00" });
  });
});

describe.concurrent("a cut file", () => {
  async function openWith(open, file) {
    const site = await open({ env: SHOP_ENV });
    await site.work();
    const night = (text) => site.make(text, pricedPlanOf());
    await night(file);
    return { site, night };
  }

  test("changes no product whose later variants it has lost", async ({ open }) => {
    const head = "Handle,Title,Option1 Value,Variant Price,Image Src\nlamp,Lamp,L,120.00,photo.jpg\n";
    const { site, night } = await openWith(open, `${head}lamp,,S,40.00,\n`);
    await night(`${head}la`);
    expect([await advertised(site), site.sim.charges]).toEqual([{ lamp: "40.00" }, 1]);
  });

  test("is still noticed after an earlier one's removals were released", async ({ open }) => {
    const head = "sku,name,image_url,price\nA,Hat,photo.jpg,10.00\nB,Cap,photo.jpg,49";
    const { site, night } = await openWith(open, `${head}.90\nC,Bag,photo.jpg,30.00\n`);
    await night(`${head}.90\nC,Ba`);
    await site.settled(await site.service.release("spring"));
    await night(head);
    expect(await advertised(site)).toEqual({ A: "10.00", B: "49.90" });
  });

  test("can be accepted where its last row is a product that was held", async ({ open }) => {
    const { site, shop, night, ads } = await openStocked(open, 4);
    await night(shop.file(shop.rows.slice(0, 1)));
    shop.change({ P4: { price: "25.00" } });
    await night(shop.file().trimEnd());
    const view = await site.settled(await site.service.acceptCopy("spring", { products: ["P4"] }));
    expect([view.held_removals, (await ads()).P4]).toEqual([0, "25.00"]);
  });
});

describe.concurrent("a doubt", () => {
  test("about a price outlasts a night on which the product is missing", async ({ open }) => {
    const { shop, night, ads, loseRedis } = await openStocked(open, 3, { cells });
    shop.change({ P1: { price: "" } });
    await night();
    await loseRedis();
    shop.change({ P1: { price: "8.99" } });
    await night();
    expect([(await night()).finding_counts, (await ads()).P1]).toEqual([{ price_review: 1 }, undefined]);
  });

  test("about a photo is not accepted along with a price", async ({ open }) => {
    const { site, shop, night } = await openStocked(open, 3);
    shop.photo = () => photoOf("white");
    shop.change({ P1: { price: "199.00" } });
    await night();
    const { changes } = await site.settled(await site.service.acceptCopy("spring", { products: ["P1"] }));
    expect(changes.map(({ field }) => field)).toEqual(["price"]);
  });

  test("about removals is settled by neither a budget nor a retry", async ({ open }) => {
    const { site, shop, night, ads } = await openStocked(open, 8, { cells });
    shop.photo = (sku) => (sku === "P1" ? 503 : undefined);
    await night(shop.file(shop.rows.slice(0, 5)));
    expect((await site.settled(await site.service.release("spring", { budget: 200_000 }))).held_removals).toBe(3);
    await site.settled(await site.service.release("spring"));
    await night(shop.file(["P2", "P3", "P4"].map((sku) => ({ sku, ...cells, status: "draft" }))), { partial: true });
    await site.settled(await site.service.retryImages("spring", {}));
    expect(Object.keys(await ads())).toHaveLength(5);
  });
});

test("a price in another column leaves the feed when only its currency changes", async ({ open }) => {
  const ownPlan = planOf({ budget: 0.6, footage: { prompt: "{{ product.name }} {{ product.columns.Club }}" } });
  const { shop, night, ads } = await openStocked(open, 1, { cells: { Club: "$799" }, ownPlan });
  shop.change({ P1: { Club: "€799" } });
  await night();
  expect(await ads()).toEqual({});
});
