import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import sharp from "sharp";
import { describe, expect } from "vitest";
import { planOf, twelvePlanOf } from "../support/inputs.ts";
import { test } from "../support/site-test.ts";

const noRedis = { env: { REDIS_URL: "redis://127.0.0.1:1" } };
const csvOf = ({ stdout }) => parse(stdout, { columns: true, bom: true });

describe.concurrent("with no Redis", () => {
  test("init writes a plan that check takes, and overwrites nothing", async ({ open }) => {
    const site = await open();
    await site.write([{ price: "€19.90" }]);
    const cli = (...args) => site.spawn(args, noRedis).exited;
    expect((await cli("init", "catalog.csv")).stderr).toMatch(/plan.yaml exists/);
    await rm(join(site.dir, "plan.yaml"));
    expect((await cli("init", "catalog.csv")).status).toBe(0);
    const { status, json } = await cli("check", "catalog.csv", "--plan", "plan.yaml", "--json");
    expect([status, json.planned]).toEqual([0, { videos: 1, clips: 0, cost: 0 }]);
  });

  test("check lists every product, and its status says how grave the findings are", async ({ open }) => {
    const site = await open();
    const check = async (rows, ...args) => {
      await site.write(rows);
      return site.spawn(["check", "catalog.csv", "--offline", ...args], noRedis).exited;
    };
    const image_url = "https://shop.example/hat.jpg";
    const skipped = await check([{ image_url }, { image_url, price: "ask us" }], "--json");
    expect(skipped.status).toBe(1);
    expect(skipped.json).toMatchObject({
      products: [{ id: "P1", name: "Hat P1", price: "19.90", image: image_url, active: true }, { id: "P2" }],
      findings: [{ row: 3, field: "price", value: "ask us", action: "skip_row" }],
    });
    const stopped = await check([{ sku: "\u001b[2JA" }, { sku: "\u001b[2JA", name: "Other" }]);
    expect([stopped.status, stopped.stdout.includes("\u001b")]).toEqual([2, false]);
  });

  test("check says why no product gets a video", async ({ open }) => {
    const site = await open();
    const files = await site.write(
      [{ status: "draft" }, { status: "active" }],
      planOf({ where: "product.price > 50" }),
    );
    const { status, json } = await site.spawn(["check", ...files, "--offline", "--json"], noRedis).exited;
    const reason = expect.stringMatching(/^No product gets a video.*a draft.*"where"/);
    expect([status, json.findings]).toMatchObject([0, [{ action: "note", reason }]]);
  });

  test("preview draws a product's videos, free", async ({ open }) => {
    const site = await open();
    const files = await site.write(2, twelvePlanOf({ template: { captions: { title: "{{ product.name }}" } } }));
    const { json } = await site.spawn(
      ["preview", ...files, "--product", "P2", "--out", "new/sheet.jpg", "--json"],
      noRedis,
    ).exited;
    expect(json).toMatchObject({ product: "P2", videos: 12, file: "new/sheet.jpg" });
    expect((await sharp(await readFile(join(site.dir, json.file))).metadata()).width).toBeGreaterThan(1000);
    expect(site.sim.requests).toEqual([]);
  });
});

describe.concurrent("with no worker", () => {
  test("a command that lets work go says that it waits", async ({ open }) => {
    const site = await open();
    const stop = await site.work();
    const { id } = await site.make(2, undefined, { sample: 1 });
    await stop();
    const [quiet, priced] = await Promise.all([
      site.cli("status", id),
      site.cli("regenerate", "--state", "complete", "--dry-run"),
    ]);
    expect(quiet.stderr + priced.stderr).toBe("");
    for (const args of [
      ["regenerate", "--state", "complete"],
      ["release", id],
      ["status", id],
    ])
      expect(await site.cli(...args)).toMatchObject({
        status: 0,
        stderr: expect.stringMatching(/^No worker is running/),
      });
  });

  test("releasing a superseded import names the one to release", async ({ open }) => {
    const site = await open();
    const [first, second] = [await site.submit(1), await site.submit(2)];
    await expect(site.service.release(first.id, {})).rejects.toThrow(
      `superseded. The catalog's latest is ${second.id}.`,
    );
  });
});

describe.concurrent("beside workers", () => {
  test("an import is followed, explained and mended", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_MAX_IN_FLIGHT: "1" } });
    site.sim.doom("fail");
    await site.work();
    const files = await site.write([{}, {}, {}, { image_url: "" }], planOf({ budget: 0.6 }));
    const imported = await site.cli("import", ...files, "--wait", "--json");
    const { id } = imported.json;
    expect([imported.status, imported.json.clips]).toEqual([1, { dead: 1, complete: 1, held: 1 }]);

    const [status, dead, findings] = await Promise.all([
      site.cli("status", id),
      site.cli("jobs", "--import", id, "--state", "dead", "--json"),
      site.cli("findings", id, "--csv"),
    ]);
    expect(status.stdout).toContain(`reelqueue release ${id} --budget USD`);
    expect(dead.json).toMatchObject([{ kind: "clip", error: "provider_failed" }]);
    expect(csvOf(findings)).toMatchObject([{ row: "5", action: "skip_row" }]);

    const [shown, priced] = await Promise.all([
      site.cli("show", dead.json[0].id),
      site.cli("redrive", "--state", "dead", "--dry-run"),
    ]);
    expect(shown.stdout).toMatch(new RegExp(`Next +Redrive it[\\s\\S]*Task +${site.sim.tasks[0].id}`));
    expect(priced.stdout).toContain("would cost $0.60");
    await site.cli("redrive", "--state", "dead");
    await site.cli("release", id, "--budget", "2");
    expect((await site.settled({ id })).counts).toEqual({ complete: 3 });

    const [charges, totals, results, audit] = await Promise.all([
      site.cli("spend", "--csv"),
      site.cli("spend", "--by", "model", "--json"),
      site.cli("export", id),
      site.cli("audit"),
    ]);
    expect(csvOf(charges).map(({ task_id }) => task_id)).toEqual(site.sim.tasks.map((task) => task.id));
    expect(totals.json).toMatchObject({ total: 1.8, totals: [{ charges: 4, refunded: 0.6 }] });
    expect(csvOf(results).map(({ state }) => state)).toEqual(Array(3).fill("complete"));
    expect(audit.status).toBe(0);

    await rm(new URL(csvOf(results)[0].file));
    expect((await site.cli("audit")).status).toBe(1);
  });

  test("rendering can have a worker of its own", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_LEASE_MS: "10000" } });
    await site.work({ queues: ["import", "validate", "review"] });
    const renderer = await site.worker({ args: ["--queues", "render"] });
    await site.make(
      1,
      planOf({ aspect_ratios: ["1:1"], template: { duration: 1, footage: undefined, captions: { title: "Hat" } } }),
    );
    const { attempts } = await site.service.showJob((await site.jobs())[0].id);
    expect(attempts).toMatchObject([{ worker: expect.stringContaining(`:${renderer.pid}`) }]);
  });

  test("doctor names what is wrong with the set-up", async ({ open }) => {
    const site = await open({ redis: { args: ["--maxmemory-policy", "allkeys-lru"] } });
    const { status, json } = await site.spawn(["doctor", "--json"], { env: { ATLASCLOUD_API_KEY: "wrong" } }).exited;
    const verdicts = Object.fromEntries(json.checks.map((check) => [check.name, check.status]));
    expect(status).toBe(2);
    expect(verdicts).toMatchObject({
      "redis eviction": "failed",
      "redis persistence": "warning",
      atlas: "failed",
      storage: "ok",
      ffmpeg: "ok",
    });
  });
});
