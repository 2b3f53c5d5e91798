import { describe, expect } from "vitest";
import { lookFor } from "../../src/purchase/lookup.ts";
import { planOf } from "../support/inputs.ts";
import { expectCleanAudit, expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const clipOf = async (site) => site.service.showJob((await site.jobs({ kind: "clip" }))[0].id);
const deadLetters = (site) => site.context.queues.get("dead-letter").getJobs(["waiting"]);

describe.concurrent("a submit whose reply is lost", () => {
  test.for(["drop_reply", "error_after", "no_id", "html", "truncate"])(
    "%s: it is found in the history",
    async (fault, { open }) => {
      const site = await open({ sim: { historyLagMs: 200 }, env: { REELQUEUE_RECONCILE_MS: "60000" } });
      site.sim.fail("submit", fault, { times: 3 });
      await site.work();
      await site.make(4);
      await expectEachPaidOnce(site, 4);
    },
  );

  test("one lookup serves many", async ({ open }) => {
    const site = await open({
      sim: { historyLagMs: Infinity },
      env: { REELQUEUE_RECONCILE_MS: "60000", REELQUEUE_MAX_IN_FLIGHT: "2", REELQUEUE_POLL_MS: "500" },
    });
    site.sim.fail("submit", "drop_reply", { times: 30 });
    await site.work();
    const view = await site.submit(30);
    // With two slots, this shows that an unknown frees its slot.
    await until(
      () => site.service.overview(),
      ({ unknown_submits }) => unknown_submits === 30,
    );
    const lookups = site.sim.calls("history").length;
    site.sim.options.historyLagMs = 0;
    await site.settled(view);
    expect(site.sim.calls("history").length - lookups).toBeLessThan(15);
    await expectEachPaidOnce(site, 30);
  });

  test("two lookups of it at once both find it", async ({ open }) => {
    const site = await open({ sim: { historyLagMs: Infinity } });
    site.sim.fail("submit", "drop_reply");
    const stop = await site.work();
    await site.make(1);
    await stop();
    site.sim.options.historyLagMs = 0;
    const stored = await site.context.ledger.read((await clipOf(site)).id);
    const look = () => lookFor(site.context, stored, stored.record.purchase.sends[0]);
    expect(await Promise.all([look(), look()])).toEqual([{ result: "found" }, { result: "found" }]);
  });

  test("a lookup that fails after the waiting time is tried again before the policy applies", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_RECONCILE_MS: "0" } });
    site.sim.fail("submit", "drop_reply");
    site.sim.fail("history", "error", { times: 3 });
    await site.work();
    await site.make(1, planOf({ unknown_submit: "resubmit" }));
    await expectEachPaidOnce(site, 1);
  });

  test("with no history it goes to a person, who attaches the task", async ({ open }) => {
    const site = await open({ sim: { history: false }, env: { REELQUEUE_MAX_IN_FLIGHT: "1" } });
    site.sim.fail("submit", "drop_reply");
    await site.work();
    const view = await site.make(2);
    expect(view).toMatchObject({
      clips: { needs_attention: 1, complete: 1 },
      needs_person: true,
      cost: { spent: 1.2 },
    });
    const attach = (task) => site.service.decide({ action: "attach", filter: { error: "unknown_submit" }, task });
    await expect(attach("no-such-task")).rejects.toThrow(/knows no task/);
    await expect(attach(site.sim.tasks[1].id)).rejects.toThrow(/already belongs/);
    await attach(site.sim.tasks[0].id);
    await site.settled(view);
    await site.service.decide({ action: "approve", filter: { awaiting_approval: true } });
    await expectEachPaidOnce(site, 2);
  });

  test("a person's resubmit looks once more first, and so pays nothing if the task is listed by then", async ({
    open,
  }) => {
    const site = await open({ sim: { historyLagMs: Infinity } });
    site.sim.fail("submit", "drop_reply");
    await site.work();
    const view = await site.make(1);
    site.sim.options.historyLagMs = 0;
    expect(await site.service.decide({ action: "resubmit", filter: { import: view.id } })).toMatchObject({
      jobs: [],
      cost: 0,
    });
    await site.settled(view);
    await expectEachPaidOnce(site, 1);
  });

  test.for(["person", "policy"])("a resubmit by a %s is recorded as a possible duplicate", async (by, { open }) => {
    const site = await open({ sim: { history: false } });
    site.sim.fail("submit", "drop_reply");
    await site.work();
    const view = await site.make(1, planOf({ unknown_submit: by === "policy" ? "resubmit" : "hold" }));
    if (by === "person")
      expect((await site.service.decide({ action: "resubmit", filter: { import: view.id } })).cost).toBe(0.6);
    expect(await site.settled(view)).toMatchObject({ counts: { complete: 1 }, cost: { spent: 1.2 } });
    expect((await clipOf(site)).charges).toMatchObject([{ possible_duplicate: true }, { possible_duplicate: false }]);
    await expectCleanAudit(site);
  });

  test("the policy gives up on a provider that loses every reply", async ({ open }) => {
    const site = await open({ sim: { history: false }, env: { REELQUEUE_RECONCILE_MS: "50" } });
    site.sim.fail("submit", "drop_reply", { times: Infinity });
    await site.work();
    expect((await site.make(1, planOf({ unknown_submit: "resubmit" }))).clips).toEqual({ needs_attention: 1 });
    expect(site.sim.charges).toBe(3);
  });

  test("neither a re-import nor a redrive sends it again", async ({ open }) => {
    const site = await open({ sim: { history: false } });
    site.sim.fail("submit", "drop_reply");
    await site.work();
    const { id } = await site.make(1);
    await site.service.cancel(id);
    expect((await site.make(1)).clips).toEqual({ needs_attention: 1 });
    await expect(site.service.decide({ action: "redrive", ids: [(await clipOf(site)).id] })).rejects.toThrow(
      /does not apply/,
    );
    expect(site.sim.charges).toBe(1);
  });
});

describe.concurrent("a refused submit", () => {
  test("rate limits use up no retries", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_RETRY_MS: "1" } });
    site.sim.fail("submit", "rate_limit", { times: 9 });
    await site.work();
    await site.make(1);
    expect((await clipOf(site)).attempts.map(({ send }) => send)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
    await expectEachPaidOnce(site, 1);
  });

  test("a provider that cannot be reached uses up the retries, and a redrive buys the clip once", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_RETRY_MS: "1" } });
    const mend = site.sim.fail("upload", "drop_request", { times: Infinity });
    await site.work();
    const view = await site.make(1);
    expect(await clipOf(site)).toMatchObject({ state: "dead", error: "network", costs: { redrive: 0.6 } });
    expect((await deadLetters(site)).map(({ data }) => data)).toMatchObject([
      { error: "network", redrive_cost_usd: 0.6 },
    ]);
    mend();
    await site.service.decide({ action: "redrive", filter: { state: "dead" } });
    await site.settled(view);
    expect(await deadLetters(site)).toEqual([]);
    await expectEachPaidOnce(site, 1);
  });

  test.for([
    ["auth", { key: "another" }],
    ["balance", { balance: 0 }],
  ])(
    "a fault of class %s pauses the provider until it is mended, and nothing dies",
    async ([cause, broken], { open }) => {
      const site = await open({ env: { REELQUEUE_MAX_IN_FLIGHT: "3" } });
      const working = { ...site.sim.options };
      const view = await site.submit(20);
      Object.assign(site.sim.options, broken);
      await site.work();
      expect(await site.settled(view)).toMatchObject({
        clips: { ready: 20 },
        problems: [expect.stringMatching(/atlas is paused/)],
      });
      expect((await site.service.overview()).providers[0].paused.cause).toBe(cause);
      Object.assign(site.sim.options, working);
      await until(
        () => site.service.getImport(view.id),
        ({ counts, settled }) => settled && counts.complete === 20,
      );
      await expectEachPaidOnce(site, 20);
    },
  );
});

describe.concurrent("a provider's own rules", () => {
  const planAt = (provider) => planOf({ provider, template: { duration: 5 } });

  test.for([
    ["address_not_listed", "auth"],
    ["in_arrears", "balance"],
  ])("Kling's 429 for %s pauses it", async ([fault, cause], { open }) => {
    const site = await open({ provider: "kling" });
    const mend = ["submit", "history"].map((step) => site.sim.fail(step, fault, { times: Infinity }));
    await site.work();
    const view = await site.make(1, planAt("kling"));
    expect(view).toMatchObject({ clips: { ready: 1 }, problems: [expect.stringMatching(/kling is paused/)] });
    const { providers } = await site.service.overview();
    expect(providers.filter(({ paused }) => paused)).toMatchObject([{ name: "kling", paused: { cause } }]);
    for (const withdraw of mend) withdraw();
    await site.service.resume("kling");
    await site.settled(view);
    await expectEachPaidOnce(site, 1);
  });

  test.for([
    ["USD", 0.84],
    ["CNY", 0.6],
  ])("Kling's bill of 0.84 %s is %s dollars of spend", async ([currency, spent], { open }) => {
    const site = await open({ provider: "kling", sim: { paysWith: [currency], price: 0.84 } });
    await site.work();
    expect((await site.make(1, planAt("kling"))).cost.spent).toBe(spent);
  });

  test.for(["running", "not_found"])("a Runway task that is %s is next polled after 5 s", async (answer, { open }) => {
    const site = await open({ provider: "runway", sim: { latencyMs: Infinity } });
    if (answer === "not_found") site.sim.fail("poll", answer);
    await site.work();
    await site.submit(1, planAt("runway"));
    await until(() => site.sim.calls("poll").length);
    const { id } = await clipOf(site);
    const { dueAt } = await until(
      () => site.context.ledger.read(id),
      ({ record }) => record.purchase.sends[0].status,
    );
    expect(dueAt - site.sim.calls("poll")[0].at).toBeGreaterThan(4900);
  });
});

describe.concurrent("an accepted task", () => {
  test("a late failure ends at once, and polling ends by its deadline with the task kept", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_POLL_DEADLINE_MS: "1500", REELQUEUE_MAX_IN_FLIGHT: "3" } });
    for (const fate of ["moderation", "unknown_status", "forever"] as const) site.sim.doom(fate);
    await site.work();
    const view = await site.make(4);
    expect(view.clips).toEqual({ dead: 3, complete: 1 });
    expect(await site.jobs({ error: "moderation" })).toHaveLength(1);
    expect((await site.service.overview()).providers[0].in_flight).toBe(0);

    for (const task of site.sim.tasks.slice(1)) task.fate = "succeed";
    expect(await site.service.decide({ action: "redrive", filter: { error: "poll_deadline" } })).toMatchObject({
      cost: 0,
    });
    expect((await site.settled(view)).clips).toEqual({ dead: 1, complete: 3 });
    expect(site.sim.charges).toBe(4);
    await expectCleanAudit(site);
  });

  test("a key that is revoked meanwhile shows on the import, and the task is collected once it is mended", async ({
    open,
  }) => {
    const site = await open({ sim: { latencyMs: Infinity } });
    const working = { ...site.sim.options, latencyMs: 0 };
    await site.work();
    const view = await site.submit(1);
    await until(() => site.sim.calls("poll").length);
    site.sim.options.key = "another";
    expect(await site.settled(view)).toMatchObject({ needs_person: true, problems: [expect.stringMatching(/paused/)] });
    Object.assign(site.sim.options, working);
    await until(
      () => site.service.getImport(view.id),
      ({ counts }) => counts.complete,
    );
    await expectEachPaidOnce(site, 1);
  });

  test("failed polls, cut downloads and expired links buy nothing", async ({ open }) => {
    const site = await open();
    for (const fault of ["error", "rate_limit", "drop_request", "html"] as const) site.sim.fail("poll", fault);
    for (const fault of ["truncate", "error", "html"] as const) site.sim.fail("download", fault);
    site.sim.options.linkLifetimeMs = 0;
    const expired = site.sim.gate("download", { when: ({ fault }) => !fault });
    await site.work();
    const view = await site.submit(1);
    await expired.reached;
    site.sim.options.linkLifetimeMs = 60_000;
    expired.release();
    await site.settled(view);
    await expectEachPaidOnce(site, 1);
    const clip = await clipOf(site);
    expect(clip.asset.uri).toMatch(/^file:/);
    expect(JSON.stringify(clip)).not.toMatch(/s3cr3t|apikey/);
  });

  test("an output that is gone ends in dead, and only a person buys it again", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_RETRY_MS: "1" } });
    site.sim.doom("output_gone");
    await site.work();
    const view = await site.make(1);
    expect([view.clips, site.sim.charges]).toEqual([{ dead: 1 }, 1]);
    await site.service.decide({ action: "regenerate", filter: { state: "dead" } });
    expect(await site.settled(view)).toMatchObject({ counts: { complete: 1 }, cost: { spent: 1.2 } });
  });

  test("its attempt holds what explains the charge", async ({ open }) => {
    const site = await open({ sim: { latencyMs: 300 } });
    await site.work();
    await site.make(1, planOf({ footage: { params: { resolution: "720p" } } }));
    const [task] = site.sim.tasks;
    const text = expect.stringMatching(/./);
    expect((await clipOf(site)).attempts).toMatchObject([
      {
        ...{
          number: 1,
          worker: text,
          software_version: text,
          adapter_version: 1,
          request_hash: text,
          request_id: text,
        },
        ...{ provider: "atlas", model: task.model, params: { resolution: "720p" }, task_id: task.id, http_status: 200 },
        ...{ output: { sha256: task.outputSha256, duration: expect.closeTo(4, 1) }, cost: 0.6 },
      },
    ]);
  });
});

describe.concurrent("limits over all workers", () => {
  test("tasks in flight", async ({ open }) => {
    const site = await open({ sim: { latencyMs: 150 }, env: { REELQUEUE_MAX_IN_FLIGHT: "4" } });
    await Promise.all([site.work(), site.work(), site.work()]);
    await site.make(24);
    expect(site.sim.maxInFlight).toBeLessThanOrEqual(4);
    await expectEachPaidOnce(site, 24);
  });

  test("submits a second", async ({ open }) => {
    const site = await open({ env: { REELQUEUE_SUBMITS_PER_SECOND: "5" } });
    await Promise.all([site.work(), site.work()]);
    const startedAt = Date.now();
    await site.make(11);
    expect(site.sim.calls("submit").at(-1).at - startedAt).toBeGreaterThanOrEqual(2000);
  });
});
