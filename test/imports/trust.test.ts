import { describe, expect } from "vitest";
import { Refusal } from "../../src/base/errors.ts";
import { feedOf } from "../support/feed.ts";
import { catalogOf, photoOf, planOf } from "../support/inputs.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { advertised, openStocked, pricedPlanOf, SHOP_ENV } from "../support/shop.ts";
import { test } from "../support/site-test.ts";

const plan = pricedPlanOf();

describe.concurrent("a file that may be cut off", () => {
  const priceLast = (rows) =>
    `sku,name,image_url,price\n${rows.map(([sku, price]) => `${sku},Hat,photo.jpg,${price}`).join("\n")}`;

  test.for(["12", "1299.0", ""])("at %j of 1299.05 buys nothing, and changes no ad", async (cut, { open }) => {
    const site = await open({ env: SHOP_ENV });
    await site.work();
    const prompted = planOf({ footage: { prompt: "{{ product.id }} {{ product.price }}" } });
    await site.make(
      `${priceLast([
        ["A", "10.00"],
        ["B", "1299.05"],
        ["C", "30.00"],
      ])}\n`,
      prompted,
    );
    for (const _night of [1, 2]) {
      const view = await site.make(
        priceLast([
          ["A", "11.00"],
          ["B", cut],
        ]),
        prompted,
      );
      expect(view).toMatchObject({
        needs_person: true,
        held_removals: cut ? 1 : 2,
        findings: [{ row: 3, product: "B" }],
      });
      expect([await advertised(site), site.sim.charges]).toEqual([{ A: "11.00", B: "1299.05", C: "30.00" }, 4]);
    }
  });

  test("is believed once a person names the row, and so are later files without a line end", async ({ open }) => {
    const { site, shop, night } = await openStocked(open, 2);
    shop.change({ P2: { price: "18.00" } });
    const view = await night(shop.file().trimEnd());
    await expect(site.service.acceptCopy(view.id)).rejects.toThrow(/None of those rows/);
    expect(await site.settled(await site.service.acceptCopy(view.id, { rows: [3] }))).toMatchObject({ findings: [] });
    shop.change({ P2: { price: "17.00" } });
    expect((await night(shop.file().trimEnd())).needs_person).toBe(false);
    expect(await advertised(site)).toEqual({ P1: "19.90", P2: "17.00" });
  });
});

describe.concurrent("removals", () => {
  test("2 of 12 rows: the changes go on, and the rest stay through a cancel and a loss of Redis", async ({ open }) => {
    const { site, shop, night, before, loseRedis, bought } = await openStocked(open, 12);
    const short = shop.file([{ sku: "P1", price: "21.00" }, { sku: "P2" }]);
    expect(await site.submit(short, plan, { dry_run: true })).toMatchObject({
      held_removals: 10,
      changes: expect.arrayContaining([{ product: "P12", field: "product", old: "Hat P12", new: null, held: true }]),
    });
    const view = await night(short);
    expect(view).toMatchObject({
      held_removals: 10,
      needs_person: true,
      diff: { changed: 1, unchanged: 1, removed: 0 },
    });
    const held = { ...before, P1: expect.not.stringContaining(before.P1) };
    expect(await feedOf(site)).toEqual(held);
    await site.service.cancel(view.id);
    await loseRedis();
    expect(await feedOf(site)).toEqual(held);

    expect(await night()).toMatchObject({ held_removals: 0, needs_person: false, counts: { complete: 12 } });
    expect([await feedOf(site), bought()]).toEqual([before, 1]);
    await expectCleanAudit(site);
  });

  test("a file of drafts is held from its answer on, but for a price that it contradicts, until a release", async ({
    open,
  }) => {
    const { site, shop, night, before } = await openStocked(open, 4, { cells: { status: "active" } });
    shop.stock(4, { status: "draft" });
    shop.change({ P4: { price: "25.00" } });
    const view = await site.submit(shop.file(), plan);
    const { P4, ...kept } = before;
    expect([view.held_removals, await feedOf(site)]).toEqual([4, kept]);
    await site.settled(view);
    expect([(await night()).held_removals, await feedOf(site)]).toEqual([4, kept]);
    expect(await site.settled(await site.service.release("spring"))).toMatchObject({
      held_removals: 0,
      diff: { removed: 4 },
    });
    expect(await feedOf(site)).toEqual({});
    await expectCleanAudit(site);
  });

  test.for([
    ["two of four", 4, 2, {}, undefined],
    ["a quarter", 12, 9, {}, undefined],
    ["those that were allowed", 5, 1, { allow_removals: true }, undefined],
    ["those that a new `where` leaves out", 5, 5, {}, 'product.id == "P1"'],
  ])("%s simply go", async ([, count, rows, options, where], { open }) => {
    const { site, shop, night } = await openStocked(open, count);
    const view = await night(shop.file(shop.rows.slice(0, rows)), options, pricedPlanOf({ where }));
    expect([view.held_removals, Object.keys(await feedOf(site)).length]).toEqual([0, where ? 1 : rows]);
  });

  test("nothing is bought for a held product, and its work goes on when it is back", async ({ open }) => {
    const site = await open({ env: SHOP_ENV });
    await site.work();
    await site.service.pause("atlas");
    await site.make(5, plan);
    const short = await site.make(1, plan);
    await site.service.resume("atlas");
    expect([(await site.settled(short)).held_removals, site.sim.charges]).toEqual([4, 1]);
    expect((await site.make(5, plan)).counts).toEqual({ complete: 5 });
  });

  test("a lost column of translations is held as well", async ({ open }) => {
    const ownPlan = planOf({ locales: ["en-US", "de-DE"], footage: { prompt: "{{ locale }} {{ product.name }}" } });
    const { site, shop, night } = await openStocked(open, 3, { cells: { name_de: "Hut" }, ownPlan });
    const german = async () => (await site.service.exportImport("spring", { format: "meta", locale: "de-DE" })).rows;
    shop.stock(3);
    expect([(await night()).held_removals, await german()]).toEqual([3, 3]);
    await site.settled(await site.service.release("spring"));
    expect([await german(), Object.keys(await feedOf(site))]).toEqual([0, ["P1", "P2", "P3"]]);
  });
});

describe.concurrent("prices", () => {
  test("one far from the last is in no feed and buys nothing, night after night, until it is accepted", async ({
    open,
  }) => {
    const { site, shop, night, loseRedis, bought } = await openStocked(open, 3);
    shop.change({ P1: { price: "1.99" }, P2: { price: "199.00" } });
    await night();
    await loseRedis();
    const view = await night();
    expect(view).toMatchObject({ finding_counts: { price_review: 2 }, counts: { complete: 1 }, needs_person: true });
    expect([await advertised(site), bought()]).toEqual([{ P3: "19.90" }, 0]);

    const dry = await site.service.acceptCopy("spring", { products: ["P1"], dry_run: true });
    expect([dry.cost.estimated, dry.diff.new, bought()]).toEqual([0.6, 1, 0]);
    await site.settled(await site.service.acceptCopy(view.id, { products: ["P1"] }));
    shop.change({ P2: { price: "19.90" } });
    expect((await night()).findings).toEqual([]);
    expect([await advertised(site), bought()]).toEqual([{ P1: "1.99", P2: "19.90", P3: "19.90" }, 1]);
    await expectCleanAudit(site);
  });

  test("a sale that begins or ends explains it", async ({ open }) => {
    const { site, shop, night } = await openStocked(open, 1, { cells: { price: "100.00", sale_price: "" } });
    for (const [sale_price, shown] of [
      ["9.00", "9.00"],
      ["", "100.00"],
    ]) {
      shop.change({ P1: { sale_price } });
      expect([(await night()).findings, await advertised(site)]).toEqual([[], { P1: shown }]);
    }
  });

  test("one that is drawn from another column leaves the feed when that changes", async ({ open }) => {
    const club = (budget) => planOf({ budget, footage: { prompt: "{{ product.name }} {{ product.columns.Club }}" } });
    const { site, shop } = await openStocked(open, 2, { cells: { Club: "799" }, ownPlan: club(1.2) });
    shop.change({ P1: { Club: "1199" } });
    const view = await site.submit(shop.file(), club(1.2));
    expect(await advertised(site)).toEqual({ P2: "799" });
    expect((await site.settled(view)).changes).toEqual([
      { product: "P1", field: "columns.Club", old: "799", new: "1199" },
    ]);
    expect(await advertised(site)).toEqual({ P2: "799" });
  });

  test("a stopped file starts nothing, and takes out the videos that its rows contradict", async ({ open }) => {
    const { site, shop, night, loseRedis, bought } = await openStocked(open, 3, { cells: { price: "899" } });
    const view = await night(
      shop.file([
        { sku: "P1", price: "999" },
        { sku: "P2", price: "899" },
        { sku: "P2", price: "899" },
      ]),
    );
    expect([view.status, await advertised(site), bought()]).toEqual(["rejected", { P2: "899.00", P3: "899.00" }, 0]);
    await loseRedis();
    expect(Object.keys(await feedOf(site))).toEqual(["P2", "P3"]);
    expect(await site.service.listCatalogs()).toMatchObject([
      { needs_person: true, videos_shown: 2, problems: [expect.stringContaining(view.id)] },
    ]);
    await night();
    expect([Object.keys(await feedOf(site)).length, bought()]).toEqual([3, 0]);
  });
});

describe.concurrent("photos", () => {
  test("an image host that is down changes nothing, however long", async ({ open }) => {
    const { site, shop, night, before, bought } = await openStocked(open, 4);
    shop.photo = () => 503;
    for (const _night of [1, 2, 3])
      expect(await night()).toMatchObject({ finding_counts: { image_review: 4 }, diff: { unchanged: 4 } });
    expect(await feedOf(site)).toEqual(before);
    shop.change({ P1: { price: "21.00" } });
    expect((await night()).counts).toEqual({ complete: 4 });
    shop.photo = () => undefined;
    expect([(await night()).findings, bought()]).toEqual([[], 1]);
  });

  let copies = 0;
  const inNewBytes = (jpeg) => Buffer.concat([jpeg, Buffer.from(`${copies++}`)]);
  test.for([
    ["one picture for all", () => photoOf("white")],
    ["one picture in ever new bytes", async () => inNewBytes(await photoOf("white"))],
    [
      "a redirect to one address",
      (sku) =>
        sku === "none" ? photoOf("white") : (reply) => reply.writeHead(302, { location: "/photos/none.jpg" }).end(),
    ],
    ["a tiny picture", (sku) => photoOf(sku === "P1" ? "white" : "black", 150, 150)],
  ])("%s is a placeholder, and the last good photos stay", async ([, photo], { open }) => {
    const { site, shop, night, before, bought } = await openStocked(open, 3);
    shop.photo = photo;
    shop.rows.push({ sku: "N" });
    expect((await site.submit(shop.file(), plan, { dry_run: true })).cost.estimated).toBe(0);
    expect((await night()).finding_counts).toEqual({ image_review: 4 });
    shop.photo = (sku) => (sku === "P1" || sku === "none" ? photo(sku) : undefined);
    expect((await night(shop.file(shop.rows.slice(0, 3)))).finding_counts).toEqual({ image_review: 1 });
    expect([await feedOf(site), bought()]).toEqual([before, 0]);
  });

  test("a picture that products are to share is accepted by name, and then stays", async ({ open }) => {
    const { site, shop, night, bought } = await openStocked(open, 2);
    shop.photo = () => photoOf("white");
    const view = await night();
    await site.settled(await site.service.acceptCopy(view.id, { products: ["P1", "P2"] }));
    expect([(await night()).finding_counts, bought()]).toEqual([{ note: 1 }, 2]);
    shop.photo = () => photoOf("black");
    expect([(await night()).finding_counts, bought()]).toEqual([{ note: 1 }, 4]);
  });

  test("a re-import without its photos or its plan uses the stored ones", async ({ open }) => {
    const site = await open({ env: SHOP_ENV });
    await site.work();
    const first = await site.make(4, plan);
    const noFile = () => Promise.reject(new Refusal("No file of this name was uploaded."));
    const catalog = { name: "a.csv", bytes: Buffer.from(catalogOf([{ price: "21.00" }, {}, {}, {}])) };
    const view = await site.service.importCatalog(
      { catalog, readImage: noFile, readBrandFile: noFile },
      { catalog_name: "spring" },
    );
    expect(await site.settled(view)).toMatchObject({
      counts: { complete: 4 },
      diff: { changed: 1, removed: 0 },
      needs_person: false,
      previous: first.id,
    });
  });
});
