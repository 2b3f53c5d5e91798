import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { driveImport } from "../../src/imports/drive.ts";
import { ensureLedger } from "../../src/maintenance/rebuild.ts";
import { localService } from "../../src/operations/local-service.ts";
import { videoId } from "../../src/plan/identity.ts";
import { feedOf, keyBehind, PUBLIC } from "../support/feed.ts";
import { localPlanOf, photoOf, planOf } from "../support/inputs.ts";
import { expectCleanAudit } from "../support/promise.ts";
import type { Site } from "../support/site.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const env = { ...PUBLIC, REELQUEUE_LEASE_MS: "10000" };
const overClip = ({ footage = {}, template = {}, ...fields } = {}) =>
  planOf({
    aspect_ratios: ["1:1"],
    footage: { model: "acme/quick", ...footage },
    template: { duration: 1, captions: { price: "{{ product.price | money }}" }, ...template },
    ...fields,
  });
/** The clip as it came, which needs no drawing. Each version is a new video in the same slot. */
const plain = (version: number, fields = {}) => planOf({ template: { version: `${version}` }, ...fields });

const videosOf = (site: Site, { id }) => site.jobs({ import: id, kind: "video" });

async function decideOn(site: Site, view, action: string, note?: string) {
  const [{ id }] = await videosOf(site, view);
  expect((await site.service.decide({ action, ids: [id], note })).jobs).toHaveLength(1);
  return id;
}

/** Starts workers. The function that it returns empties Redis under them, and waits until the import is back. */
async function workUntilLoss(site: Site) {
  let stop = await site.work();
  return async (view) => {
    await stop();
    await site.redis.client.flushall();
    stop = await site.work();
    return site.settled(view);
  };
}

describe.concurrent("rejected footage", () => {
  test("stays rejected through new prices, a partial import, an absence and a loss of Redis", async ({ open }) => {
    const site = await open({ env });
    const loseRedis = await workUntilLoss(site);
    const rejected = await decideOn(site, await site.make(1, overClip()), "reject", "six fingers");

    const second = await site.make([{ price: "18.00" }], overClip());
    expect([second.counts, await feedOf(site)]).toEqual([{ rejected: 1 }, {}]);
    const [successor] = await videosOf(site, second);
    const { stdout } = await site.cli("show", successor.id);
    expect(stdout).toMatch(new RegExp(`tester rejected ${rejected} .*same footage.*six fingers`));
    expect(stdout).toMatch(/Choices +approve \(free\), regenerate \(\$0\.60\)/);

    expect((await site.make([{ price: "17.00" }], overClip(), { partial: true })).counts).toEqual({ rejected: 1 });
    await site.make([{ sku: "P2" }], overClip());
    const last = await site.make([{ price: "16.00" }, {}], overClip());
    expect(last.counts).toEqual({ rejected: 1, complete: 1 });

    expect((await loseRedis(last)).counts).toEqual({ rejected: 1, complete: 1 });
    expect((await site.make([{ price: "15.00" }, {}], overClip())).counts).toEqual({ rejected: 1, complete: 1 });
    expect([Object.keys(await feedOf(site)), site.sim.charges]).toEqual([["P2"], 2]);
    await expectCleanAudit(site);
  });

  test("is rejected in its own slot only", async ({ open }) => {
    const site = await open({ env });
    await site.work();
    const locales = { locales: ["en-US", "de-DE"], missing_translation: "fallback" };
    await decideOn(site, await site.make(1, plain(1, locales)), "reject");
    expect((await site.make(1, plain(2, locales))).counts).toEqual({ rejected: 1, complete: 1 });
    expect((await site.make(1, plain(2, { catalog: "autumn" }))).counts).toEqual({ complete: 1 });
  });

  test("starts afresh with a new generation, or another clip", async ({ open }) => {
    const site = await open({ env });
    const loseRedis = await workUntilLoss(site);
    await decideOn(site, await site.make(1, overClip()), "reject");
    const second = await site.make([{ price: "18.00" }], overClip());
    expect(second.counts).toEqual({ rejected: 1 });
    await decideOn(site, second, "regenerate");
    expect((await site.settled(second)).counts).toEqual({ complete: 1 });
    expect((await loseRedis(second)).counts).toEqual({ complete: 1 });

    await decideOn(site, second, "reject");
    const other = await site.make([{ price: "18.00" }], overClip({ footage: { prompt: "Push in" } }));
    expect([other.counts, site.sim.charges]).toEqual([{ complete: 1 }, 3]);
    await expectCleanAudit(site);
  });

  test("stays rejected when its regeneration is given up", async ({ open }) => {
    const site = await open({ env });
    await site.work();
    await decideOn(site, await site.make(1, plain(1, { budget: 0.6 })), "reject");
    await site.service.decide({ action: "regenerate", filter: { kind: "clip" } });
    await site.service.decide({ action: "cancel", filter: { kind: "clip" } });
    expect((await site.make(1, plain(2, { budget: 0.6 }))).counts).toEqual({ rejected: 1 });
  });

  test("is taken back, free, by approving a successor, until a person rejects it again", async ({ open }) => {
    const site = await open({ env });
    const loseRedis = await workUntilLoss(site);
    const rejected = await decideOn(site, await site.make(1, overClip()), "reject", "a typo");
    const second = await site.make([{ price: "18.00" }], overClip());
    const inBulk = await site.service.decide({ action: "approve", filter: { import: second.id } });
    expect(inBulk).toMatchObject({ jobs: [], skipped: [] });
    await decideOn(site, second, "approve");
    expect((await site.settled(second)).counts).toEqual({ complete: 1 });
    expect(Object.keys(await feedOf(site))).toEqual(["P1"]);

    expect((await loseRedis(second)).counts).toEqual({ complete: 1 });
    const third = await site.make([{ price: "17.00" }], overClip());
    expect([third.counts, site.sim.charges]).toEqual([{ complete: 1 }, 1]);
    expect((await site.service.showJob(rejected)).state).toBe("rejected");

    await decideOn(site, third, "reject");
    expect((await site.make([{ price: "16.00" }], overClip())).counts).toEqual({ rejected: 1 });
    await expectCleanAudit(site);
  });

  test("takes the slot's finished videos out of the feed at once, and approving brings one back", async ({ open }) => {
    const site = await open({ env });
    const loseRedis = await workUntilLoss(site);
    await site.make(1, plain(1));
    const second = await site.make(1, plain(2));
    const third = await site.make(1, plain(3));
    const feed = await feedOf(site);
    await decideOn(site, second, "reject");
    expect(await feedOf(site)).toEqual({});
    await expect(keyBehind(site, feed.P1)).rejects.toThrow("withdrawn");
    await loseRedis(third);
    expect(await feedOf(site)).toEqual({});

    await site.service.decide({ action: "approve", filter: { import: third.id, state: "rejected" } });
    expect(await feedOf(site)).toEqual(feed);
    await expectCleanAudit(site);
  });

  test("reaches a successor although the decision's sender died", async ({ open }) => {
    const site = await open();
    await site.work();
    const [first] = await videosOf(site, await site.make(1, plain(1)));
    const second = await site.make(1, plain(2));
    const { context } = await site.connect();
    context.ledger.commit = () => Promise.reject(new Error("died"));
    await expect(localService(context, "tester").decide({ action: "reject", ids: [first.id] })).rejects.toThrow("died");
    await expect.poll(async () => (await site.service.getImport(second.id)).counts).toEqual({ rejected: 1 });
  });

  test("reaches a successor that an import was about to write", async ({ open }) => {
    const site = await open({ env });
    const stop = await site.work();
    const first = await site.make(1, plain(1));
    await stop();
    const { context } = await site.connect();
    const commit = context.ledger.commit.bind(context.ledger);
    let rejection: Promise<string>;
    context.ledger.commit = async (changes, options) => {
      if (changes.some(({ event }) => event === "created")) rejection ??= decideOn(site, first, "reject");
      await rejection;
      return commit(changes, options);
    };
    const second = await site.submit(1, plain(2));
    await site.work({ queues: ["validate"] });
    await until(
      () => driveImport(context, second.id).then(() => site.service.getImport(second.id)),
      ({ phase }) => phase === "done",
    );
    expect((await site.settled(second)).counts).toEqual({ rejected: 1 });
  });

  test("reaches a successor that a sample held back", async ({ open }) => {
    const site = await open({ env });
    await site.work();
    await site.make(2, plain(1));
    await site.service.decide({ action: "reject", filter: { kind: "video" } });
    const view = await site.make(2, plain(2), { sample: 1 });
    expect((await site.settled(await site.service.release(view.id))).counts).toEqual({ rejected: 2 });
  });

  test("stays rejected through a new price where the clip itself was rejected", async ({ open }) => {
    const site = await open({ env });
    const loseRedis = await workUntilLoss(site);
    await site.make(1, overClip());
    await site.service.decide({ action: "reject", filter: { kind: "clip" } });
    const second = await site.make([{ price: "18.00" }], overClip());
    expect([second.counts, await feedOf(site)]).toEqual([{ rejected: 1 }, {}]);
    expect([(await loseRedis(second)).counts, site.sim.charges]).toEqual([{ rejected: 1 }, 1]);
    await expectCleanAudit(site);
  });
});

/**
 * A site whose storage has only a rejection, as a release of that format wrote it. The rejected video is the one that
 * `localPlanOf()` wants, but for `look`.
 */
async function openWithRejection(open, format: number, look: object) {
  const scratch: Site = await open({ env });
  await scratch.work({ queues: ["validate", "import"] });
  await scratch.submit(1, localPlanOf());
  const [today] = await until(
    () => scratch.jobs(),
    (jobs) => jobs.length > 0,
  );
  const { record } = await scratch.context.ledger.read(today.id);
  const { kind, catalog, product, template, owner } = record;
  const spec = { ...record.spec, look: { ...record.spec.look, ...look } };
  const id = videoId({ catalog, product, template, ...spec });
  const seed = { kind, id, catalog, product, template, owner, ...(format === 1 ? spec : { spec }) };
  const decision = { number: 1, action: "reject", by: "maria", at: 1, generation: 1, wasComplete: true };

  const site: Site = await open({ env });
  const file = Buffer.from(JSON.stringify({ v: format, seed, decision }));
  await site.context.storage.put(`jobs/${id.slice(2, 4)}/${id}/decision-1.json`, file);
  return { site, id };
}

describe.concurrent("a rejected video from photos", () => {
  test.for([1, 2])("stays rejected when a release redraws its style (format %i)", async (format, { open }) => {
    const { site, id } = await openWithRejection(open, format, { styleHash: "earlier" });
    const loseRedis = await workUntilLoss(site);
    const view = await site.make(1, localPlanOf());
    expect([view.counts, await feedOf(site)]).toEqual([{ rejected: 1 }, {}]);
    expect(await videosOf(site, view)).toMatchObject([
      { reason: expect.stringContaining(`maria rejected ${id}`), choices: ["approve"] },
    ]);
    expect((await loseRedis(view)).counts).toEqual({ rejected: 1 });
    await decideOn(site, view, "approve");
    expect((await site.settled(view)).counts).toEqual({ complete: 1 });
    await expectCleanAudit(site);
  });

  test("stays rejected where Redis has it as an earlier release left it", async ({ open }) => {
    const { site, id } = await openWithRejection(open, 1, { styleHash: "earlier" });
    const { ledger } = site.context;
    await ensureLedger(site.context);
    // Format 1 listed no decisions in the record, and no release had the index.
    const from = await ledger.read(id);
    const to = { ...from.record, decisions: undefined, dependentsStale: undefined };
    await ledger.commit([{ from, to, event: "restated" }]);
    for (const key of await site.redis.client.keys("*slot-decisions*")) await site.redis.client.del(key);

    await site.work();
    const view = await site.make(1, localPlanOf());
    expect(await videosOf(site, view)).toMatchObject([{ state: "rejected", reason: expect.stringContaining("maria") }]);
    await expectCleanAudit(site);
  });

  test("starts afresh with other captions, another brand or another photo", async ({ open }) => {
    const { site } = await openWithRejection(open, 2, { styleHash: "earlier" });
    await site.work();
    expect((await site.make([{ price: "9.90" }], localPlanOf())).counts).toEqual({ complete: 1 });
    expect((await site.make(1, localPlanOf({ brand: { color: "#aa0000" } }))).counts).toEqual({ complete: 1 });
    await writeFile(join(site.dir, "photo.jpg"), await photoOf("orange"));
    expect((await site.make(1, localPlanOf())).counts).toEqual({ complete: 1 });
  });
});
