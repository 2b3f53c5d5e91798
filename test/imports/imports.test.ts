import { describe, expect } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { blobKey } from "../../src/evidence/blobs.ts";
import { catalogOf, planOf, twelvePlanOf } from "../support/inputs.ts";
import { expectCleanAudit, expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const idsOf = (jobs) => jobs.map(({ id }) => id);

describe.concurrent("identity", () => {
  test("a row gives 12 videos, and importing it again or re-sorted makes no job and no charge", async ({ open }) => {
    const site = await open();
    await site.work();
    const first = await site.make([{ sku: "A" }, { sku: "B" }], twelvePlanOf());
    expect(first).toMatchObject({
      counts: { complete: 24 },
      clips: { complete: 8 },
      cost: { estimated: 4.8, spent: 4.8 },
    });
    expect(await site.jobs({ product: "A", kind: "video" })).toHaveLength(12);
    const ids = idsOf(await site.jobs());

    for (const rows of [
      [{ sku: "A" }, { sku: "B" }],
      [{ sku: "B", notes: "unused" }, { sku: "A" }],
    ]) {
      const again = await site.make(rows, twelvePlanOf());
      expect(again).toMatchObject({
        counts: { complete: 24 },
        clips: { complete: 8 },
        cost: { estimated: 0, spent: 0 },
      });
      expect(again.diff).toEqual({ new: 0, changed: 0, unchanged: 24, removed: 0 });
      expect(idsOf(await site.jobs())).toEqual(ids);
      expect(idsOf(await site.jobs({ import: again.id }))).toEqual(ids);
    }
    expect(await site.service.getImport(first.id)).toMatchObject({ counts: { complete: 24 }, cost: { spent: 4.8 } });
    expect(idsOf(await site.jobs({ import: first.id }))).toEqual(ids);
    await expectEachPaidOnce(site, 8);
  });

  test("the same import sent by two processes at once is one import", async ({ open }) => {
    const site = await open();
    const files = await site.write(1, twelvePlanOf());
    const [one, other] = await Promise.all([1, 2].map(() => site.cli("import", ...files, "--json")));
    expect(other.json.id).toBe(one.json.id);
    await site.work();
    expect((await site.settled(one.json)).counts).toEqual({ complete: 12 });
    await expectEachPaidOnce(site, 4);
  });

  test("editing a description that a prompt uses changes only that product's ids", async ({ open }) => {
    const site = await open();
    await site.work();
    const before = await site.make([{ sku: "A" }, { sku: "B" }], twelvePlanOf());
    const old = new Set(idsOf(await site.jobs({ import: before.id })));
    const after = await site.make([{ sku: "A" }, { sku: "B", description: "Lined" }], twelvePlanOf());
    expect(after).toMatchObject({
      diff: { changed: 12, unchanged: 12 },
      cost: { estimated: 2.4, spent: 2.4 },
      previous: before.id,
    });
    for (const job of await site.jobs({ import: after.id })) expect(old.has(job.id)).toBe(job.product_id === "A");
    await expectEachPaidOnce(site, 12);
  });

  test("renaming the catalog, the template or a variant buys nothing", async ({ open }) => {
    const site = await open();
    await site.work();
    await site.make(2);
    const renamed = planOf({ catalog: "summer", template: { name: "other", variants: { x: {} } } });
    expect(await site.make(2, renamed)).toMatchObject({ counts: { complete: 2 }, cost: { estimated: 0, spent: 0 } });
    await expectEachPaidOnce(site, 2);
  });
});

describe.concurrent("filing", () => {
  test("an import is a flow of a parent over validate chunks, and keeps its file unchanged", async ({ open }) => {
    const site = await open();
    const view = await site.submit(600);
    const [parent] = await site.context.queues.get("import").getJobs(["waiting-children"]);
    expect(parent.data).toEqual({ id: view.id });
    expect(await parent.getDependenciesCount()).toMatchObject({ unprocessed: 3 });
    expect(view.file.sha256).toBe(sha256(catalogOf(600)));
    expect(String(await site.context.storage.read(blobKey(view.file.sha256)))).toBe(catalogOf(600));
  });

  test("a duplicate id stops the import, supersedes nothing, and the corrected file points at it", async ({ open }) => {
    const site = await open();
    await site.work();
    const good = await site.make(1);
    const rejected = await site.submit([{ sku: "A" }, { sku: "A", name: "Other" }]);
    expect(rejected).toMatchObject({ status: "rejected", findings: [{ row: 3, action: "stop_import" }] });
    expect((await site.service.getImport(good.id)).status).toBe("live");
    expect(await site.make([{ sku: "A" }, { sku: "B" }])).toMatchObject({
      previous: rejected.id,
      diff: { new: 2, removed: 1 },
    });
  });

  test("a bad row is reported, and the others go on", async ({ open }) => {
    const site = await open();
    await site.work();
    const view = await site.make(
      [{}, { image_url: "" }, { price: "ask us" }],
      planOf({ footage: { prompt: "{{ product.name }} {{ product.price }}" } }),
    );
    expect(view).toMatchObject({ counts: { complete: 1 }, needs_person: true });
    expect(view.findings).toMatchObject([
      { row: 3, field: "image", action: "skip_row" },
      { row: 4, field: "price", value: "ask us", action: "skip_row" },
    ]);
  });

  test("a dry run prices the difference and starts nothing", async ({ open }) => {
    const site = await open();
    await site.work();
    const first = await site.make(3);
    const rows = [{ sku: "P1" }, { sku: "P2", name: "Cap" }, { sku: "P4" }];
    expect(await site.submit(rows, undefined, { dry_run: true })).toMatchObject({
      id: null,
      diff: { new: 1, changed: 1, unchanged: 1, removed: 1 },
      cost: { estimated: 1.2, spent: 0 },
    });
    expect((await site.service.listImports()).items).toMatchObject([{ id: first.id, status: "live" }]);
    await expectEachPaidOnce(site, 3);
  });

  test("an import that would not fit in Redis is refused up front", async ({ open }) => {
    const site = await open({ redis: { args: ["--maxmemory", "8mb"] } });
    await expect(site.submit(1000, twelvePlanOf())).rejects.toThrow(/MB of Redis memory/);
    expect((await site.service.listImports()).items).toEqual([]);
  });

  test("a small import does not wait for a large one", async ({ open }) => {
    const site = await open({ sim: { latencyMs: 100 }, env: { REELQUEUE_MAX_IN_FLIGHT: "2" } });
    await site.work();
    const large = await site.submit(500);
    await until(() => site.sim.charges > 0);
    const small = await site.make([{ sku: "S" }], planOf({ catalog: "small" }));
    expect(small.counts).toEqual({ complete: 1 });
    expect((await site.service.getImport(large.id)).clips.ready).toBeGreaterThan(400);
  });
});

describe.concurrent("an unchanged re-import", () => {
  const plan = planOf({ budget: 1.2 });

  test("writes no job, and its id steers the same work", async ({ open }) => {
    const site = await open();
    await site.work();
    const first = await site.make(5, plan);
    const revisions = async () =>
      [...(await site.context.ledger.readMany(idsOf(await site.jobs()))).values()].map(({ revision }) => revision);
    const before = await revisions();
    await site.make(5, plan);
    const third = await site.make(5, plan);
    expect(third).toMatchObject({
      same_as: first.id,
      counts: first.counts,
      diff: { unchanged: 5 },
      cost: { estimated: 1.8, spent: 0 },
    });
    expect(await revisions()).toEqual(before);

    const released = await site.settled(await site.service.release(third.id, { budget: 1.8 }));
    expect(released).toMatchObject({ counts: { complete: 3, held: 2 }, cost: { spent: 0.6 } });
    expect((await site.service.exportImport(third.id)).rows).toBe(5);
    expect((await site.service.cancel(third.id)).counts).toEqual({ complete: 3, cancelled: 2 });
    expect((await site.service.getImport(first.id)).status).toBe("cancelled");
    expect(await site.make(5, plan)).toMatchObject({ same_as: null, counts: { complete: 3, held: 2 } });
    await expectCleanAudit(site);
  });

  test("is superseded together with the import that it is the same as, also after a loss of Redis", async ({
    open,
  }) => {
    const site = await open();
    const stop = await site.work();
    const first = await site.make(3, plan);
    const repeat = await site.make(3, plan);
    await stop();
    await site.redis.client.flushall();
    await site.work();
    expect(await site.settled(repeat)).toMatchObject({
      status: "live",
      same_as: first.id,
      counts: { complete: 2, held: 1 },
    });

    expect((await site.make([{ sku: "N" }], plan, { allow_removals: true })).diff).toMatchObject({
      new: 1,
      removed: 3,
    });
    for (const view of [first, repeat])
      expect(await site.service.getImport(view.id)).toMatchObject({
        status: "superseded",
        counts: { complete: 2, cancelled: 1 },
      });
    await expectCleanAudit(site);
  });
});

describe.concurrent("superseding", () => {
  test("a newer import cancels the older one's unpaid work, and what is paid for is collected", async ({ open }) => {
    const site = await open({ sim: { latencyMs: Infinity }, env: { REELQUEUE_MAX_IN_FLIGHT: "1" } });
    await site.work();
    const older = await site.submit(3);
    await until(
      () => site.service.getImport(older.id),
      ({ clips }) => clips.accepted,
    );
    const newer = await site.submit([{ sku: "N" }], undefined, { allow_removals: true });
    await until(
      () => site.service.getImport(newer.id),
      ({ phase }) => phase === "done",
    );
    site.sim.options.latencyMs = 0;
    expect((await site.settled(newer)).counts).toEqual({ complete: 1 });
    expect(await site.settled(older)).toMatchObject({ status: "superseded", clips: { complete: 1, cancelled: 2 } });
    expect(site.sim.charges).toBe(2);

    expect(await site.make(3)).toMatchObject({ counts: { complete: 3 }, cost: { estimated: 1.2, spent: 1.2 } });
    await expectEachPaidOnce(site, 4);
  });

  test("a partial import adds to the older one", async ({ open }) => {
    const site = await open();
    const older = await site.submit(2);
    const partial = await site.submit([{ sku: "N" }], undefined, { partial: true });
    await site.work();
    expect(await site.settled(older)).toMatchObject({ status: "live", counts: { complete: 3 } });
    expect(await site.settled(partial)).toMatchObject({ counts: { complete: 1 }, diff: { new: 1, removed: 0 } });
  });

  test("cancel stops unpaid work but for what another catalog wants, and a re-import revives it", async ({ open }) => {
    const site = await open();
    await site.work();
    await site.service.pause("atlas");
    const first = await site.make(2);
    const other = await site.make(1, planOf({ catalog: "other" }));
    expect(await site.service.cancel(first.id)).toMatchObject({ status: "cancelled", counts: { cancelled: 2 } });
    await site.service.resume("atlas");
    expect(await site.settled(other)).toMatchObject({ counts: { complete: 1 }, cost: { spent: 0.6 } });
    expect(site.sim.charges).toBe(1);
    expect((await site.make(2)).counts).toEqual({ complete: 2 });
    await expectEachPaidOnce(site, 2);
  });

  test("a re-import does not revive what a person rejected", async ({ open }) => {
    const site = await open();
    await site.work();
    await site.make(1);
    await site.service.decide({ action: "reject", filter: { kind: "clip" } });
    expect(await site.make(1)).toMatchObject({
      counts: { rejected: 1 },
      clips: { rejected: 1 },
      cost: { estimated: 0 },
    });
    expect(site.sim.charges).toBe(1);
    await expectCleanAudit(site);
  });
});
