import { cp, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { archiveSegment } from "../../src/ledger/history/archive.ts";
import { feedOf, keyBehind, PUBLIC } from "../support/feed.ts";
import { localPlanOf, photoOf, planOf } from "../support/inputs.ts";
import { chargesByPrompt, expectCleanAudit, expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const env = { ...PUBLIC, REELQUEUE_LEASE_MS: "4000" };
const priced = planOf({
  aspect_ratios: ["1:1"],
  footage: { model: "acme/quick" },
  template: { duration: 1, captions: { price: "{{ product.price | money }}" } },
});

/** Copies storage as a backup would. Returns the way to put it back. */
async function backUpStorage({ dir }) {
  const [storage, copy] = [join(dir, "data/storage"), join(dir, "backup")];
  await cp(storage, copy, { recursive: true });
  return async () => {
    await rename(storage, `${storage}-lost`);
    await rename(copy, storage);
    await rm(`${storage}-lost`, { recursive: true });
  };
}

/** The prices that the feed's videos show, by product. */
async function pricesIn(site) {
  const shown = Object.entries(await feedOf(site)).map(async ([id, url]) => {
    const key = await keyBehind(site, url);
    expect(await site.context.storage.size(key)).toBeGreaterThan(0);
    return [id, (await site.service.showJob(key.split("/")[2])).captions.price];
  });
  return Object.fromEntries(await Promise.all(shown));
}

async function loseRedis(site, stop) {
  await stop();
  await site.redis.client.flushall();
  const stopAgain = await site.work();
  for (const view of (await site.service.listImports()).items) await site.settled(view);
  return stopAgain;
}

describe.concurrent("storage that goes back to a backup while Redis lives on", () => {
  test("is noticed, pauses buying, and a repair and a resume bring everything on", async ({ open }) => {
    const site = await open({ env });
    let stop = await site.work();
    await site.make(1, priced);
    await stop();
    const restore = await backUpStorage(site);
    stop = await site.work();
    const lost = await site.make([{ price: "24.90" }, {}], priced);
    await stop();
    await archiveSegment(site.context.ledger, site.context.storage, 0, 0);
    await restore();

    const doctor = await site.cli("doctor");
    expect([doctor.status, doctor.stdout]).toEqual([2, expect.stringMatching(/failed +ledger +Storage has gone back/)]);
    stop = await site.work();
    const { providers, storage_problem } = await site.service.overview();
    expect([providers[0].paused.cause, storage_problem]).toEqual(["restore", expect.stringMatching(/audit --repair/)]);
    expect((await site.service.audit()).ok).toBe(false);

    expect((await site.service.audit({ repair: true })).mismatches).toEqual([]);
    expect((await site.service.doctor()).ok).toBe(true);
    await site.service.resume("atlas");
    expect(await site.settled(lost)).toMatchObject({
      counts: { complete: 2 },
      problems: [expect.stringMatching(/Import the catalog again/)],
    });
    expect(await pricesIn(site)).toEqual({ P1: "€24.90", P2: "€19.90" });
    stop = await loseRedis(site, stop);
    expect(await pricesIn(site)).toEqual({ P1: "€24.90", P2: "€19.90" });

    const again = await site.make([{ price: "24.90" }, {}], priced);
    expect(again).toMatchObject({ diff: { unchanged: 2 }, needs_person: false });
    await loseRedis(site, stop);
    expect(await pricesIn(site)).toEqual({ P1: "€24.90", P2: "€19.90" });
    await expectEachPaidOnce(site, 2);
  });

  test("keeps unchanged products in the feed when several imports were lost", async ({ open }) => {
    const site = await open({ env });
    let stop = await site.work();
    await site.make(2, priced);
    await stop();
    const restore = await backUpStorage(site);
    stop = await site.work();
    await site.make([{ price: "24.90" }, {}], priced);
    const lost = await site.make([{ price: "29.90" }, {}], priced);
    await stop();
    await restore();

    const { status, stderr } = await site.cli("export", lost.id, "--format", "meta");
    expect([status, stderr]).toEqual([3, expect.stringContaining("audit --repair")]);
    await site.work();
    await site.service.audit({ repair: true });
    await site.settled(lost);
    expect(await pricesIn(site)).toEqual({ P1: "€29.90", P2: "€19.90" });
  });

  test("gets back sends, decisions, raises and pauses at once, so that losing Redis next buys nothing", async ({
    open,
  }) => {
    const site = await open({ env });
    await site.service.pause("atlas");
    const view = await site.submit(4, planOf({ budget: 0.6 }));
    let stop = await site.work();
    await site.settled(view);
    await stop();
    const restore = await backUpStorage(site);
    stop = await site.work();
    await site.service.decide({ action: "cancel", filter: { product: "P4", kind: "clip" } });
    await site.service.resume("atlas");
    await site.settled(await site.service.release(view.id, { budget: 10 }));
    await site.service.decide({ action: "reject", filter: { product: "P3", kind: "clip" } });
    await site.service.decide({ action: "regenerate", filter: { product: "P2", kind: "clip" } });
    const { clips, cost } = await site.settled(view);
    await stop();
    await restore();

    await site.cli("status");
    await loseRedis(site, stop);
    expect(await site.service.overview()).toMatchObject({ catalogs: [{ budget: 10, committed: 2.4 }] });
    expect((await site.service.overview()).providers[0].paused.cause).toBe("restore");
    await site.service.resume("atlas");
    expect(await site.settled(view)).toMatchObject({ clips, cost });
    expect(site.sim.charges).toBe(4);
    await expectCleanAudit(site);
  });

  test("is noticed by a running worker, and what is imported meanwhile is bought only after resume", async ({
    open,
  }) => {
    const site = await open({ env: { ...env, REELQUEUE_LEASE_MS: "900" } });
    const stop = await site.work();
    await site.make(1);
    await stop();
    const restore = await backUpStorage(site);
    await site.work();
    await site.make(2);
    await restore();
    await until(
      () => site.service.overview(),
      ({ providers }) => providers[0].paused,
    );
    const view = await site.make(3);
    expect([view.problems[0], site.sim.charges]).toEqual([expect.stringMatching(/atlas is paused/), 2]);
    await site.service.audit({ repair: true });
    await site.service.resume("atlas");
    await site.settled(view);
    expect(Object.keys(await feedOf(site))).toEqual(["P1", "P2", "P3"]);
    await expectEachPaidOnce(site, 3);
  });

  test("does not void a send whose intent it lost", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_LEASE_MS: "900" } });
    const view = await site.submit(1);
    const restore = await backUpStorage(site);
    const gate = site.sim.gate("submit");
    const worker = site.spawn(["worker"]);
    await gate.reached;
    await site.service.pause("fal");
    await worker.kill();
    await restore();
    await site.work();
    await site.service.audit({ repair: true });
    await site.service.resume("atlas");
    await site.settled(view);
    expect([...chargesByPrompt(site).values()]).toEqual([1]);
    expect((await site.service.overview()).clips).toEqual({ complete: 1 });
  });

  test("leaves a video whose photo it lost to the next import, which draws it", async ({ open }) => {
    const site = await open({ env });
    await site.service.pause("fal");
    const restore = await backUpStorage(site);
    await writeFile(join(site.dir, "new.jpg"), await photoOf("red"));
    const stop = await site.work();
    const lost = await site.make([{ image_url: "new.jpg" }], localPlanOf());
    await stop();
    await restore();
    await site.service.audit({ repair: true });
    await site.work();
    await site.settled(lost);
    expect(await site.jobs()).toMatchObject([{ state: "dead", error: "file_missing" }]);
    expect((await site.make([{ image_url: "new.jpg" }], localPlanOf())).counts).toEqual({ complete: 1 });
    await expectCleanAudit(site);
  });
});
