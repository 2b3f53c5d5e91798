import { join } from "node:path";
import { describe, expect } from "vitest";
import { readPauses } from "../../src/ledger/installation/pauses.ts";
import { probePauses } from "../../src/maintenance/probes.ts";
import { localPlanOf } from "../support/inputs.ts";
import type { Site } from "../support/site.ts";
import { test } from "../support/site-test.ts";
import { canMountDisk, mountSmallDisk } from "../support/small-disk.ts";
import { until } from "../support/until.ts";

const BUILT_IN = { REDIS_URL: undefined };

/** The variables that put the data folder on a small disk, and the words that name both when it is full. */
async function diskFor(site: Site, megabytes: number, variables = {}) {
  const disk = await mountSmallDisk(join(site.dir, "disk"), megabytes);
  site.onClose(disk.unmount);
  const dataDir = join(disk.path, "data");
  const env = { REELQUEUE_DATA_DIR: dataDir, REELQUEUE_PREFIX: "small", ...variables };
  const isFull = `The disk at ${disk.path} is full: ${dataDir}`;
  async function expectFull(args: string[], statuses = [3]) {
    const { status, stdout, stderr } = await site.spawn(args, { env }).exited;
    expect(stdout + stderr).toContain(isFull);
    expect(stdout + stderr).not.toContain("Redis");
    expect(statuses).toContain(status);
  }
  return { ...disk, env, isFull, expectFull };
}

describe.skipIf(!canMountDisk()).concurrent("on a full disk", () => {
  test("run records the submits under way and exits, commands name the disk, and run goes on", async ({ open }) => {
    // With no history, a task id that was not recorded could not be found again.
    const site = await open({ sim: { history: false } });
    const disk = await diskFor(site, 8, BUILT_IN);
    const args = ["run", ...(await site.write(4)), "--json"];
    const submits = Array.from({ length: 4 }, () => site.sim.gate("submit"));
    const first = disk.expectFull(args);
    await Promise.all(submits.map(({ reached }) => reached));
    disk.fill();
    for (const { release } of submits) release();
    await first;

    disk.fill();
    // `status` still answers if its few writes fit into the last block of Redis's file.
    await Promise.all([disk.expectFull(["status"], [0, 3]), disk.expectFull(["doctor"]), disk.expectFull(args)]);
    disk.makeRoom();
    const { status, json } = await site.spawn(args, { env: disk.env }).exited;
    expect([status, json.counts, site.sim.charges]).toEqual([0, { complete: 4 }, 4]);
  });

  test("worker and serve log it, at their start and later, and go on when there is room", async ({ open }) => {
    const site = await open({ sim: { latencyMs: Infinity } });
    const { env, ...disk } = await diskFor(site, 8, BUILT_IN);
    disk.fill();
    const both = [site.spawn(["worker"], { env }), site.spawn(["serve", "--port", "0"], { env })];
    const bothSaid = (pattern: RegExp) => Promise.all(both.map((command) => command.said(pattern)));
    await bothSaid(/The disk at .* is full.*"disk_full"/);
    disk.makeRoom();
    await bothSaid(/workers_started/);

    const args = ["import", ...(await site.write(2)), "--wait", "--json"];
    const waiting = disk.expectFull(args);
    await until(() => site.sim.charges === 2);
    disk.fill();
    site.sim.options.latencyMs = 0;
    await Promise.all([waiting, bothSaid(/disk_has_room.*disk_full/s)]);
    disk.makeRoom();
    const { status, json } = await site.spawn(args, { env }).exited;
    expect([status, json.counts, site.sim.charges]).toEqual([0, { complete: 2 }, 2]);
  });

  test("run exits when Redis is elsewhere and a clip is larger than the room", async ({ open }) => {
    const site = await open({ sim: { paddingBytes: 4_000_000 } });
    const disk = await diskFor(site, 8);
    disk.fill(3_500_000);
    const args = ["run", ...(await site.write(1)), "--json"];
    await disk.expectFull(args);
    disk.makeRoom();
    const { status, json } = await site.spawn(args, { env: disk.env }).exited;
    expect([status, json.counts, site.sim.charges]).toEqual([0, { complete: 1 }, 1]);
  });

  test("run names the --out folder that its videos do not fit into", async ({ open }) => {
    const site = await open({ sim: { paddingBytes: 2_000_000 } });
    const { path } = await diskFor(site, 1);
    const { status, stderr } = await site.cli("run", ...(await site.write(1)), "--out", join(path, "out"));
    expect([status, stderr]).toEqual([3, expect.stringContaining(`The disk at ${path} is full: ${path}/out`)]);
  });

  test("a render waits, and its pause outlasts a probe that fits", async ({ open }) => {
    const disk = await diskFor(await open(), 8);
    const site = await open({ env: disk.env });
    const filed = await site.submit(1, localPlanOf({ template: { duration: 3, captions: { price: "9" } } }));
    await site.work({ queues: ["import", "validate", "review"] });
    await until(site.jobs, (jobs) => jobs.length === 1);
    // Room for the captions and the start of the video, so that ffmpeg meets the fault.
    disk.fill(400_000);
    await site.work({ queues: ["render"] });
    const [job] = await until(site.jobs, ([video]) => video?.error);
    expect(job.error).toBe("storage");

    const before = await readPauses(site.context.ledger);
    await probePauses(site.context);
    expect(await readPauses(site.context.ledger)).toEqual({ storage: before.storage });
    disk.makeRoom();
    expect((await site.settled(filed)).counts).toEqual({ complete: 1 });
  });
});
