import { parse } from "csv-parse/sync";
import { describe, expect } from "vitest";
import { ensureLedger } from "../../src/maintenance/rebuild.ts";
import { currentFeed } from "../../src/operations/reports/feeds.ts";
import { planOf } from "../support/inputs.ts";
import { test } from "../support/site-test.ts";

const env = { REELQUEUE_PUBLIC_URL: "https://videos.example" };
const sim = { outputSide: 720 };
const rowsOf = ({ csv }) => parse(csv, { columns: true, bom: true });
const idsOf = (feed) => rowsOf(feed).map(({ id }) => id);
const liveFeed = (site) => currentFeed(site.context, { catalog: "spring", platform: "meta", locale: "en-US" });

describe.concurrent("export", () => {
  test("results list every video in the file's order, and cells stay text", async ({ open }) => {
    const site = await open({ env });
    site.sim.doom("fail", { when: ({ prompt }) => prompt.includes("Cap") });
    await site.work();
    const { id } = await site.make([
      { sku: "Z", name: "=1+1" },
      { sku: "A", name: "Cap" },
    ]);
    expect(rowsOf(await site.service.exportImport(id))).toMatchObject([
      {
        product_id: "Z",
        name: "'=1+1",
        state: "complete",
        url: expect.stringMatching(/^https:\/\/videos.example\/v\//),
      },
      { product_id: "A", state: "held", reason: expect.stringMatching(/clip, which is dead/), url: "" },
    ]);
  });

  test("a feed keys on variant SKUs", async ({ open }) => {
    const site = await open({ env, sim });
    await site.work();
    const shopify = "Handle,Title,Variant SKU,Variant Price,Image Src\ncap,Cap,C-S,10,photo.jpg\ncap,,C-M,10,\n";
    const { id } = await site.make(shopify);
    expect(idsOf(await site.service.exportImport(id, { format: "meta" }))).toEqual(["C-M", "C-S"]);
    const matched = await site.service.exportImport(
      id,
      { format: "meta" },
      Buffer.from("id,title,link\nC-M,Cap,https://shop.example/cap\n"),
    );
    expect(idsOf(matched)).toEqual(["C-M"]);
  });

  test("a feed drops a removed product and an outdated price as soon as the new file is in", async ({ open }) => {
    const site = await open({ env, sim });
    const stop = await site.work();
    const plan = planOf({ footage: { prompt: "{{ product.name }} for {{ product.price | money }}" } });
    const first = await site.make(3, plan);
    expect(idsOf(await liveFeed(site))).toEqual(["P1", "P2", "P3"]);
    await stop();

    const second = await site.submit([{ sku: "P1" }, { sku: "P2", price: "25.00" }], plan);
    expect(idsOf(await liveFeed(site))).toEqual(["P1"]);
    expect(idsOf(await site.service.exportImport(first.id, { format: "meta" }))).toEqual(["P1"]);
    await site.work();
    await site.settled(second);
    expect(idsOf(await liveFeed(site))).toEqual(["P1", "P2"]);

    await site.service.decide({ action: "reject", filter: { product: "P1" } });
    expect(idsOf(await liveFeed(site))).toEqual(["P2"]);
  });

  test("a feed needs lasting links", async ({ open }) => {
    const site = await open();
    await site.work();
    const { id } = await site.make(1);
    await expect(site.service.exportImport(id, { format: "google" })).rejects.toThrow(/REELQUEUE_PUBLIC_URL/);
  });
});

describe.concurrent("the current feed", () => {
  test("a rejected clip leaves the feed of a cancelled import", async ({ open }) => {
    const site = await open({ env, sim });
    await site.work();
    const view = await site.make(2);
    await site.service.cancel(view.id);
    await site.service.decide({ action: "reject", filter: { product: "P1", kind: "clip" } });
    expect(idsOf(await liveFeed(site))).toEqual(["P2"]);
  });

  test("a sample of a new prompt keeps the other products in the feed", async ({ open }) => {
    const site = await open({ env, sim });
    await site.work();
    await site.make(3);
    await site.make(3, planOf({ footage: { prompt: "Zoom {{ product.name }}" } }), { sample: 1 });
    expect(idsOf(await liveFeed(site))).toEqual(["P1", "P2", "P3"]);
  });

  test("a cancelled partial import leaves the feed alone", async ({ open }) => {
    const site = await open({ env, sim });
    await site.work();
    await site.make(2);
    await site.service.pause("atlas");
    const partial = await site.make([{ sku: "P1", name: "Oops P1" }], undefined, { partial: true });
    await site.service.cancel(partial.id);
    expect(idsOf(await liveFeed(site))).toEqual(["P1", "P2"]);
  });

  test("the feed is whole after a rebuild, with no worker", async ({ open }) => {
    const site = await open({ env, sim });
    const stop = await site.work();
    await site.make(2);
    await stop();
    await site.redis.client.flushall();
    await ensureLedger(site.context);
    expect(idsOf(await liveFeed(site))).toEqual(["P1", "P2"]);
  });

  test("a video that shows a price is dropped when a sale too far ahead to be made ends or begins", async ({
    open,
  }) => {
    const site = await open({ env, sim });
    await site.work();
    const day = (ahead) => new Date(Date.now() + ahead * 86_400_000).toISOString().slice(0, 10);
    const sales = [{}, { sale_end: day(502) }, { sale_start: day(502) }, { sale_end: day(509) }];
    const plan = planOf({ footage: { prompt: "{{ product.name }} for {{ product.price | money }}" } });
    await site.make(
      sales.map((dates) => ({ sale_price: "9.90", ...dates })),
      plan,
    );
    expect(idsOf(await liveFeed(site))).toEqual(["P1", "P2", "P3", "P4"]);
    site.context.ledger.now = () => Date.now() + 504 * 86_400_000;
    expect(idsOf(await liveFeed(site))).toEqual(["P1", "P4"]);
  });

  test("a variant that the plan has dropped does not stand in", async ({ open }) => {
    const site = await open({ env, sim });
    await site.work();
    await site.make(2);
    await site.make(2, planOf({ template: { variants: { other: {} } } }), { sample: 1 });
    expect(idsOf(await liveFeed(site))).toEqual(["P1"]);
  });
});
