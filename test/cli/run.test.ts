import { existsSync } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { describe, expect } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { planOf } from "../support/inputs.ts";
import { pricedPlanOf } from "../support/shop.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const resultsIn = async (folder) => parse(await readFile(join(folder, "results.csv")), { columns: true, bom: true });

describe.concurrent("run", () => {
  test("with no REDIS_URL it writes videos, results and a gallery, and leaves no Redis running", async ({ open }) => {
    const site = await open();
    const rows = [{ sku: "../<script>" }, { sku: "B", image_url: "missing.jpg" }];
    const files = await site.write(rows, planOf({ provider: "sandbox", template: { duration: 1 }, review: {} }));
    const env = { REDIS_URL: undefined, REELQUEUE_DATA_DIR: undefined, REELQUEUE_LEASE_MS: undefined };
    const { status, json } = await site.spawn(["run", ...files, "--json"], { env }).exited;
    expect([status, json.counts, json.finding_counts]).toEqual([1, { complete: 1 }, { image_review: 1 }]);

    const out = join(site.dir, "out/spring");
    const [row] = await resultsIn(out);
    expect(row).toMatchObject({
      product_id: "../<script>",
      state: "complete",
      file: expect.stringMatching(/^videos\/script_Hat-script_demo_/),
    });
    expect(sha256(await readFile(join(out, row.file)))).toBe(row.sha256);
    const gallery = await readFile(join(out, "index.html"), "utf8");
    expect(gallery).toContain(`src="${row.file}"`);
    expect(gallery).not.toContain("<script");
    expect(existsSync(join(out, gallery.match(/poster="([^"]+)"/)[1]))).toBe(true);
    expect((await readdir(join(site.dir, ".reelqueue/redis"))).filter((name) => name.endsWith(".sock"))).toEqual([]);
  });

  test.for(["SIGINT", "SIGKILL"])("after %s, running it again resumes the same import", async (signal, { open }) => {
    const site = await open({ sim: { latencyMs: Infinity }, env: { REELQUEUE_RECONCILE_MS: "60000" } });
    const args = ["run", ...(await site.write(3)), "--out", "videos", "--json"];
    const env = { REDIS_URL: undefined, REELQUEUE_DATA_DIR: "own" };
    const first = site.spawn(args, { env });
    await until(() => site.sim.charges === 3);
    const stopped = await first.kill(signal);
    if (signal === "SIGINT") expect([stopped.status, stopped.json.settled]).toEqual([130, false]);

    site.sim.options.latencyMs = 0;
    const { status, json } = await site.spawn(args, { env }).exited;
    expect([status, json.counts, json.previous, site.sim.charges]).toEqual([0, { complete: 3 }, null, 3]);
    expect(await readdir(join(site.dir, "videos/videos"))).toHaveLength(3);
  });

  test("a stopped file takes the price that it contradicts out of the folder", async ({ open }) => {
    const site = await open();
    await site.cli("run", ...(await site.write(2, pricedPlanOf())), "--out", "out");
    const stopped = await site.write([{ price: "25.00" }, {}, { sku: "P2" }], pricedPlanOf());
    expect((await site.cli("run", ...stopped, "--out", "out")).status).toBe(2);
    const states = (await resultsIn(join(site.dir, "out"))).map(({ state }) => state);
    expect([states, (await readdir(join(site.dir, "out/videos"))).length]).toEqual([["held", "complete"], 1]);
  });

  test("it replaces the videos of its last run, and leaves other files alone", async ({ open }) => {
    const site = await open();
    const videos = join(site.dir, "out/videos");
    await site.cli("run", ...(await site.write(2)), "--out", "out");
    await writeFile(join(videos, "mine.mp4"), "");
    await site.cli("run", ...(await site.write([{ name: "Cap" }])), "--out", "out");
    const [{ file }] = await resultsIn(join(site.dir, "out"));
    expect((await readdir(videos)).sort()).toEqual([file.replace("videos/", ""), "mine.mp4"]);
  });
});
