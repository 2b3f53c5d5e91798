import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { simulators, startAtlas } from "../simulators/index.ts";
import { localPlanOf, planOf, twelvePlanOf } from "../support/inputs.ts";
import { expectCleanAudit, expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { requireTool } from "../support/tools.ts";
import { until } from "../support/until.ts";
import { onlyClip, workerHalted } from "./halting.ts";

/** Kills a worker process while the provider holds its call of `step`. */
async function killAt(site, step) {
  const gate = site.sim.gate(step);
  const worker = site.spawn(["worker"]);
  await gate.reached;
  await worker.kill();
  gate.release();
}

async function finish(site, view) {
  await site.work();
  return site.settled(view);
}

describe.concurrent("a worker is killed", () => {
  test.for([
    ["before the call, with the price reserved", ["before", "create", "intent"]],
    ["with the reply in hand and no receipt", ["before", "create", "accepted"]],
    ["with the video stored and no manifest", ["after", "putFile", "mp4"]],
    ["with the manifest stored, before the ledger knows", ["after", "create", "manifest"]],
  ])("%s", async ([, point], { open }) => {
    const site = await open({ env: { REELQUEUE_RECONCILE_MS: "60000" } });
    const view = await site.submit(1);
    await (await workerHalted(site, ...point)).kill();
    await finish(site, view);
    await expectEachPaidOnce(site, 1);
    if (point[2] === "manifest") expect(site.sim.tasks[0].downloads).toBe(1);
  });

  test("after the intent: nobody can know that it was not sent, so a person decides", async ({ open }) => {
    const site = await open();
    const view = await site.submit(1);
    await (await workerHalted(site, "after", "create", "intent")).kill();
    expect((await finish(site, view)).clips).toEqual({ needs_attention: 1 });
    expect(site.sim.charges).toBe(0);
    await site.service.decide({ action: "resubmit", filter: { error: "unknown_submit" } });
    expect((await site.settled(view)).counts).toEqual({ complete: 1 });
    expect(site.sim.charges).toBe(1);
  });

  test.for(["upload", "submit", "poll", "download"])("during the provider's %s", async (step, { open }) => {
    const site = await open({ env: { REELQUEUE_RECONCILE_MS: "60000" } });
    const view = await site.submit(1);
    await killAt(site, step);
    await finish(site, view);
    await expectEachPaidOnce(site, 1);
  });

  test("mid-render", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_LEASE_MS: "4000" } });
    const view = await site.submit(1, localPlanOf({ review: { decode: true }, template: { duration: 2 } }));
    const { tmpDir } = site.context.settings;
    // This ffmpeg kills its renderer's worker once the output has been begun, however late this process looks.
    const killer = `(worker=$(ps -o ppid= -p $PPID); while kill -0 $worker; do ls "${tmpDir}"/.render-*/video && kill -9 $worker; sleep 0.02; done) >/dev/null 2>&1 &`;
    const shim = `#!/bin/sh\ncase "$*" in *"${tmpDir}"*) ${killer} esac\nexec "${requireTool("ffmpeg")}" "$@"\n`;
    await writeFile(join(site.dir, "ffmpeg"), shim, { mode: 0o755 });
    const worker = site.spawn(["worker"], { env: { PATH: `${site.dir}:${process.env.PATH}` } });
    expect((await worker.exited).signal).toBe("SIGKILL");
    expect((await finish(site, view)).counts).toEqual({ complete: 1 });
    const { attempts } = await site.service.showJob((await site.jobs())[0].id);
    expect([attempts[0].errors[0].class, attempts.at(-1).output.duration]).toEqual(["crash", 2]);
    await expectCleanAudit(site);
  });

  test.for([
    ["mid-validation", [["after", "create", "snapshots/"]], undefined],
    // Working out the revision reads each chunk too. So that is out of the way first.
    [
      "mid-expansion",
      [
        ["after", "create", "revisions/"],
        ["before", "read", "snapshots/1"],
      ],
      3000,
    ],
  ])("%s", async ([, points, madeSoFar], { open }) => {
    const site = await open({ env: { REELQUEUE_LEASE_MS: "3000" } });
    await site.service.pause("atlas");
    const view = await site.submit(260, twelvePlanOf());
    for (const point of points) await (await workerHalted(site, ...point)).kill();
    expect((await site.service.getImport(view.id)).counts.held).toBe(madeSoFar);
    expect(await finish(site, view)).toMatchObject({
      counts: { held: 3120 },
      clips: { ready: 1040 },
      diff: { new: 3120 },
    });
    await expectCleanAudit(site);
  });

  test("and the settings change: the task is collected where it was accepted", async ({ open }) => {
    const [site, other] = await Promise.all([open(), startAtlas()]);
    site.onClose(() => other.close());
    const view = await site.submit(1);
    await killAt(site, "poll");
    await site.service.cancel(view.id);
    await site.work({ env: { ATLASCLOUD_BASE_URL: other.url } });
    expect((await site.settled(view)).counts).toEqual({ complete: 1 });
    expect(other.requests).toEqual([]);
    await expectEachPaidOnce(site, 1);
  });
});

describe.concurrent.for(Object.keys(simulators).filter((name) => name !== "atlas"))("%s", (provider) => {
  test("a lost reply, and a kill before the reply, are each paid for once", async ({ open }) => {
    const site = await open({ provider, env: { REELQUEUE_MAX_IN_FLIGHT: "1" } });
    const view = await site.submit(2, planOf({ provider, template: { duration: provider === "fal" ? 4 : 5 } }));
    await killAt(site, "submit");
    site.sim.fail("submit", "drop_reply");
    await finish(site, view);
    // Runway has no way to look for a task, so a person reads its dashboard.
    const lost = await site.jobs({ state: "needs_attention" });
    expect(lost).toHaveLength(provider === "runway" ? 2 : 0);
    for (const { id, product_id } of lost) {
      const task = site.sim.tasks.find(({ prompt }) => prompt.endsWith(product_id)).id;
      await site.service.decide({ action: "attach", ids: [id], task });
    }
    await site.settled(view);
    await site.service.decide({ action: "approve", filter: { awaiting_approval: true } });
    await expectEachPaidOnce(site, 2);
  });
});

describe.concurrent("a worker that lives", () => {
  test("meets a submit timeout", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_SUBMIT_TIMEOUT_MS: "1000", REELQUEUE_RECONCILE_MS: "60000" } });
    site.sim.fail("submit", "hang");
    await site.worker();
    await site.make(1);
    expect((await onlyClip(site)).timeline.map(({ event }) => event)).toContain("found_in_history");
    await expectEachPaidOnce(site, 1);
  });

  test("finishes its submit on SIGTERM", async ({ open }) => {
    const site = await open({ sim: { history: false }, env: { REELQUEUE_LEASE_MS: "30000" } });
    const gate = site.sim.gate("submit");
    const worker = await site.worker();
    await site.submit(1);
    await gate.reached;
    worker.signal("SIGTERM");
    await worker.said(/workers_stopping/);
    gate.release();
    expect((await worker.exited).status).toBe(0);
    expect(await onlyClip(site)).toMatchObject({ state: "accepted", attempts: [{ task_id: site.sim.tasks[0].id }] });
  });

  test("is frozen before its intent, and cannot send when it wakes", async ({ open }) => {
    const site = await open();
    const view = await site.submit(1);
    const frozen = await workerHalted(site, "before", "create", "intent");
    await finish(site, view);
    frozen.signal("SIGCONT");
    await frozen.said(/halted[\s\S]*intent_taken/);
    await expectEachPaidOnce(site, 1);
  });

  test("is frozen after its intent, and clears the doubt when it wakes", async ({ open }) => {
    const site = await open();
    const view = await site.submit(1);
    const frozen = await workerHalted(site, "after", "create", "intent");
    expect((await finish(site, view)).clips).toEqual({ needs_attention: 1 });
    frozen.signal("SIGCONT");
    await until(
      () => site.service.getImport(view.id),
      ({ counts }) => counts.complete,
    );
    await expectEachPaidOnce(site, 1);
  });

  test("is frozen with the provider's reply unread, and its task id is kept when it wakes", async ({ open }) => {
    const site = await open({ sim: { history: false } });
    const gate = site.sim.gate("submit");
    const view = await site.submit(1);
    const frozen = site.spawn(["worker"]);
    await gate.reached;
    frozen.signal("SIGSTOP");
    gate.release();
    expect((await finish(site, view)).clips).toEqual({ needs_attention: 1 });
    frozen.signal("SIGCONT");
    await until(
      () => site.service.getImport(view.id),
      ({ counts }) => counts.complete,
    );
    await expectEachPaidOnce(site, 1);
  });

  test("is frozen mid-download, and its late write is refused", async ({ open }) => {
    const site = await open();
    const view = await site.submit(1);
    const frozen = await workerHalted(site, "before", "putFile", "mp4");
    await finish(site, view);
    const { timeline } = await onlyClip(site);
    frozen.signal("SIGCONT");
    await until(
      () => readdir(site.context.settings.tmpDir),
      (names) => names.length === 0,
    );
    await frozen.kill();
    expect((await onlyClip(site)).timeline).toEqual(timeline);
    await expectEachPaidOnce(site, 1);
  });
});
