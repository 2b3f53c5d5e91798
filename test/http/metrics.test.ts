import { spawnSync } from "node:child_process";
import { expect } from "vitest";
import { nameKey } from "../../src/base/hash.ts";
import { STORAGE, setPause } from "../../src/ledger/installation/pauses.ts";
import { keys } from "../../src/ledger/keys.ts";
import { newCatalog } from "../../src/lifecycle/catalogs/catalog.ts";
import { DOWNLOADS_AT_ONCE } from "../../workers/download.ts";
import { metricsOf } from "../ops/scrape.ts";
import { planOf } from "../support/inputs.ts";
import { test } from "../support/site-test.ts";
import { findTool } from "../support/tools.ts";
import { until } from "../support/until.ts";

const promtool = findTool("promtool");

test("counts what became of a catalog, and the dead-letter depth returns to 0 on a redrive", async ({ open }) => {
  const site = await open({ sim: { history: false } });
  const metrics = await metricsOf(site);
  site.sim.fail("submit", "bad_request");
  site.sim.fail("submit", "drop_reply");
  site.sim.fail("submit", "rate_limit");
  await site.work();
  const made = await site.make([{}, {}, {}, {}, { image_url: "" }], planOf({ budget: 50 }));

  const series = await metrics.read();
  expect(series).toMatchObject({
    reelqueue_dead_letter_depth: 1,
    'reelqueue_jobs{kind="clip",state="dead"}': 1,
    'reelqueue_jobs{kind="clip",state="needs_attention"}': 1,
    'reelqueue_jobs{kind="video",state="complete"}': 2,
    'reelqueue_jobs{kind="video",state="held"}': 2,
    reelqueue_unresolved_submits: 1,
    reelqueue_unknown_submits_total: 1,
    'reelqueue_attempts_total{kind="clip"}': 5,
    'reelqueue_completed_jobs_total{attempts="1"}': 1,
    'reelqueue_completed_jobs_total{attempts="2"}': 1,
    'reelqueue_state_exits_total{state="accepted"}': 2,
    'reelqueue_findings_total{action="skip_row"}': 1,
    'reelqueue_budget_usd{catalog="spring"}': 50,
    'reelqueue_spend_usd{catalog="spring"}': 1.8,
    'reelqueue_provider_spend_usd{provider="atlas"}': 1.8,
    'reelqueue_workers{queue="submit"}': 1,
  });
  // The unknown submit was looked for during REELQUEUE_RECONCILE_MS, which is one second here.
  expect(series['reelqueue_state_seconds_total{state="submitting"}']).toBeGreaterThan(0.9);
  expect(series['reelqueue_state_seconds_total{state="submitting"}']).toBeLessThan(500);

  await site.service.decide({ action: "redrive", filter: { state: "dead" } });
  await site.settled(made);
  expect(await metrics.value("reelqueue_dead_letter_depth")).toBe(0);
});

test("shows what waits for a person, for budget, for a provider and for storage", async ({ open }) => {
  const site = await open();
  const metrics = await metricsOf(site);
  const stop = await site.work();
  await site.make(3, planOf({ budget: 1.2, review: { approval: "manual", decode: false } }));
  site.sim.options.balance = 0;
  await site.make([{ sku: "other" }], planOf({ catalog: "fall" }));
  await stop();
  await site.service.pause("fal");
  await setPause(site.context.ledger, STORAGE, { cause: "storage", message: "The disk is full.", since: Date.now() });

  expect(await metrics.read()).toMatchObject({
    reelqueue_dead_letter_depth: 0,
    reelqueue_review_backlog: 2,
    'reelqueue_over_budget_clips{catalog="spring"}': 1,
    'reelqueue_provider_paused{provider="atlas",cause="balance"}': 1,
    'reelqueue_provider_paused{provider="fal",cause="person"}': 1,
    'reelqueue_provider_paused{provider="kling",cause="person"}': 0,
    reelqueue_storage_paused: 1,
    'reelqueue_workers{queue="maintenance"}': 0,
  });
});

test("a backlog ages in its lane and stalls no queue, while a paused queue does", async ({ open }) => {
  const site = await open({ sim: { latencyMs: Number.POSITIVE_INFINITY }, env: { REELQUEUE_MAX_IN_FLIGHT: "2" } });
  const metrics = await metricsOf(site);
  await site.work();
  await site.submit(12);
  const stalls = (series) => Object.keys(series).filter((name) => name.includes("stalled") && series[name] > 1);

  const healthy = await until(
    metrics.read,
    (series) => series['reelqueue_backlog_oldest_age_seconds{lane="atlas"}'] > 2 && stalls(series).length === 0,
  );
  expect(healthy).toMatchObject({
    'reelqueue_backlog_depth{lane="atlas"}': 10,
    'reelqueue_in_flight{lane="atlas"}': 2,
  });

  await site.context.queues.get("poll").pause();
  const paused = await until(
    metrics.read,
    (series) => stalls(series).length > 0 && series.reelqueue_overdue_seconds > 1,
  );
  expect(stalls(paused)).toContain('reelqueue_queue_stalled_seconds{queue="poll"}');
  expect(paused['reelqueue_queue_paused{queue="poll"}']).toBe(1);
});

test("a queue that no worker takes stalls, and an old one that moves does not", async ({ open }) => {
  const site = await open();
  const metrics = await metricsOf(site);
  await site.work({ queues: ["import", "validate", "submit", "poll", "review"] });
  const clips = DOWNLOADS_AT_ONCE + 4;
  await site.submit(clips);
  const [depth, age, stalled] = ["depth", "oldest_age_seconds", "stalled_seconds"].map(
    (name) => `reelqueue_queue_${name}{queue="download"}`,
  );
  const unserved = await until(metrics.read, (series) => series[depth] === clips && series[stalled] > 2);
  expect(unserved['reelqueue_workers{queue="download"}']).toBe(0);

  // Of the downloads that run at once all but one hang, so the queue moves and some of it still waits.
  site.sim.fail("download", "stall", { times: DOWNLOADS_AT_ONCE - 1 });
  site.sim.fail("download", "stall", { times: 5, when: () => site.sim.calls("download").length > DOWNLOADS_AT_ONCE });
  await site.work({ queues: ["download"] });
  const moving = await until(metrics.read, (series) => series[depth] === 3);
  expect(moving[stalled]).toBeLessThan(moving[age]);
});

test("counts the lease of a killed worker", async ({ open }) => {
  const site = await open();
  const metrics = await metricsOf(site);
  const download = site.sim.gate("download");
  const worker = await site.worker();
  const made = await site.submit(1);
  await download.reached;
  await worker.kill();
  await site.work();
  await site.settled(made);
  expect(await metrics.value("reelqueue_lease_expiries_total")).toBe(1);
});

test("a scrape asks as much of Redis with 2,000 jobs as with 200", async ({ open }) => {
  const site = await open();
  const metrics = await metricsOf(site);
  await site.service.pause("atlas");
  async function costWith(products: number) {
    const stop = await site.work({ queues: ["import", "validate"] });
    await site.make(products);
    await stop();
    await metrics.read();
    await site.redis.client.config("RESETSTAT");
    expect(await metrics.value('reelqueue_backlog_depth{lane="atlas"}')).toBe(products);
    const stats = await site.redis.client.info("stats");
    return ["total_commands_processed", "total_net_output_bytes"].map((name) => +stats.match(`${name}:(\\d+)`)[1]);
  }
  // So that both of the others have as many changes as an import's record keeps.
  await costWith(10);
  const [small, large] = [await costWith(100), await costWith(1000)];
  expect(large[0] / small[0]).toBeLessThan(1.1);
  expect(large[1] / small[1]).toBeLessThan(1.2);
});

test("gives no figures while Redis is down, and no false 0 when it comes back empty", async ({ open }) => {
  const site = await open();
  const metrics = await metricsOf(site);
  const stop = await site.work();
  site.sim.fail("submit", "bad_request");
  await site.make(1);
  await stop();
  await site.redis.kill();
  expect((await metrics.get()).status).toBe(503);
  await site.redis.restart();
  await site.redis.client.flushall();
  const series = await until(metrics.read, (series) => "reelqueue_dead_letter_depth" in series);
  expect(series.reelqueue_dead_letter_depth).toBe(1);
});

test.skipIf(!promtool)("passes promtool, empty and whatever a catalog is called", async ({ open }) => {
  const site = await open();
  const metrics = await metricsOf(site);
  const check = async () =>
    spawnSync(promtool, ["check", "metrics"], { input: await metrics.text(), encoding: "utf8" });
  expect(await check()).toMatchObject({ status: 0, stderr: "" });

  await site.submit(1, planOf({ catalog: "Frühling 春 2027" }));
  // A plan cannot have these names, and the metrics do not rely on that.
  const { ledger } = site.context;
  for (const name of ['a"} 1\nreelqueue_dead_letter_depth 99\n#', "back\\slash\\", "__proto__", "$& {{ x }},y:z"]) {
    await ledger.commit([{ from: undefined, to: newCatalog(name), event: "imported" }]);
    await ledger.redis.hset(ledger.key(keys.catalogs), nameKey(name), name);
  }

  expect(await check()).toMatchObject({ status: 0, stderr: "" });
  const series = await metrics.read();
  expect(series).toMatchObject({
    reelqueue_dead_letter_depth: 0,
    'reelqueue_spend_usd{catalog="Frühling 春 2027"}': 0,
  });
  expect(Object.keys(series).filter((name) => name.startsWith("reelqueue_budget_usd"))).toHaveLength(5);
});
