import { describe, expect } from "vitest";
import { ensureLedger } from "../../src/maintenance/rebuild.ts";
import { allCharges, allPages } from "../../src/operations/service.ts";
import { feedOf, keyBehind } from "../support/feed.ts";
import { planOf } from "../support/inputs.ts";
import { expectCleanAudit } from "../support/promise.ts";
import { serveSite } from "../support/server.ts";
import { advertised, pricedPlanOf, SHOP_ENV } from "../support/shop.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const plan = pricedPlanOf();
const NOW = { older_than: "0s" };

async function loseRedis(site, stop) {
  await stop();
  await site.redis.client.flushall();
  await ensureLedger(site.context);
  return site.work();
}

describe.concurrent("what has ended", () => {
  test("leaves Redis, still explains its charges, and is never bought again", async ({ open }) => {
    const site = await open({ env: SHOP_ENV });
    let stop = await site.work();
    const budgeted = pricedPlanOf({ budget: 1.8 });
    const first = await site.make([{ price: "20.00" }], budgeted);
    const [clip, video] = await site.jobs();
    const shown = await site.service.showJob(video.id);
    for (const price of ["21.00", "22.00"]) await site.make([{ price }], budgeted);
    const books = async () => [
      await allCharges(site.service, {}),
      (await site.service.overview()).catalogs,
      (await site.service.getImport(first.id)).cost,
    ];
    const before = await books();

    expect(await site.service.prune(NOW)).toEqual({ dry_run: false, videos: 0, bytes: 0 });
    expect([await site.jobs(), await site.context.ledger.read(clip.id)]).toEqual([
      [expect.anything(), expect.anything()],
      undefined,
    ]);
    expect(await site.service.showJob(video.id)).toMatchObject({
      state: "complete",
      attempts: shown.attempts,
      charges: shown.charges,
    });
    expect(await site.jobs({ import: first.id })).toMatchObject([
      { id: clip.id },
      { id: video.id, asset: video.asset },
    ]);
    expect(await keyBehind(site, video.asset.url)).toContain(clip.id);
    const paged = [];
    for await (const charge of allPages((cursor) => site.service.listCharges({ cursor, limit: 1 }))) paged.push(charge);
    expect([paged, await books()]).toEqual([before[0], before]);
    await expectCleanAudit(site);

    stop = await loseRedis(site, stop);
    expect([await books(), (await site.jobs()).length]).toEqual([before, 2]);
    expect((await site.make([{ price: "23.00" }], budgeted)).clips).toEqual({ held: 1 });
    expect(await site.make([{ price: "20.00" }], budgeted)).toMatchObject({
      counts: { complete: 1 },
      cost: { estimated: 0 },
    });
    expect([await advertised(site), site.sim.charges, await books()]).toEqual([{ P1: "20.00" }, 3, before]);
    await expectCleanAudit(site);
  });

  test("can still be rejected, and that holds when it is wanted again", async ({ open }) => {
    const site = await open({ env: SHOP_ENV });
    const stop = await site.work();
    await site.make(1, plan);
    const [clip, video] = await site.jobs();
    await site.make([{ price: "21.00" }], plan);
    await site.service.prune(NOW);
    expect((await site.service.decide({ action: "reject", ids: [clip.id] })).jobs).toEqual([clip.id]);
    await site.service.prune(NOW);
    await loseRedis(site, stop);
    await expect(keyBehind(site, video.asset.url)).rejects.toThrow(/withdrawn/);
    expect([(await site.make(1, plan)).counts, await feedOf(site), site.sim.charges]).toEqual([{ rejected: 1 }, {}, 2]);
    await expectCleanAudit(site);
  });

  test("is moved out by the sweep, with old imports, which are still listed", async ({ open }) => {
    const site = await open({ env: { ...SHOP_ENV, REELQUEUE_ARCHIVE_MS: "100" } });
    const stop = await site.work();
    const views = [];
    for (let night = 0; night < 13; night++)
      views.push(await site.make(1, planOf({ template: { version: `${night}` } })));
    await until(async () => (await site.jobs()).length === 2 && !(await site.context.ledger.read(views[2].id)));
    const listed = async () =>
      (await site.service.listImports()).items.map(({ id, status, counts, cost }) => ({ id, status, counts, cost }));
    const before = await listed();
    expect(before.at(-1)).toEqual({
      id: views[0].id,
      status: "superseded",
      counts: { complete: 1 },
      cost: { estimated: 0.6, spent: 0.6 },
    });
    await loseRedis(site, stop);
    expect([await listed(), await site.context.ledger.read(views[0].id)]).toEqual([before, undefined]);
    expect((await site.settled(await site.service.revert(views[0].id))).counts).toEqual({ complete: 1 });
    expect(site.sim.charges).toBe(1);
    await expectCleanAudit(site);
  });
});

test("prune deletes only free renders that no slot has used for long, and their links answer 410", async ({ open }) => {
  const site = await open({ env: { ...SHOP_ENV, REELQUEUE_LEASE_MS: "10000" } });
  const stop = await site.work();
  const server = await serveSite(site, { workers: false });
  const drawn = planOf({
    aspect_ratios: ["1:1"],
    footage: { model: "acme/quick" },
    template: { duration: 1, captions: { price: "{{ product.price | money }}" } },
  });
  const statusOf = async (url) => (await fetch(server.url + new URL(url).pathname, { method: "HEAD" })).status;
  await site.make(1, drawn);
  const { P1: old } = await feedOf(site);
  await site.make([{ price: "21.00" }], drawn);

  expect((await site.service.prune()).videos).toBe(0);
  const dry = await site.service.prune({ ...NOW, dry_run: true });
  expect([dry.videos, await statusOf(old)]).toEqual([1, 200]);
  expect(await site.service.prune(NOW)).toEqual({ ...dry, dry_run: false });
  await loseRedis(site, stop);
  expect([await statusOf(old), await statusOf((await feedOf(site)).P1)]).toEqual([410, 200]);
  await expectCleanAudit(site);

  expect((await site.make(1, drawn)).counts).toEqual({ complete: 1 });
  expect([await statusOf((await feedOf(site)).P1), site.sim.charges]).toEqual([200, 1]);
});
