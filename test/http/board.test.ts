import { expect } from "vitest";
import { QUEUES } from "../../queues/names.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";
import { browse, executablePath, press } from "./browser.ts";
import { json } from "./support.ts";

const boardOf = (server) => async (queue, status) =>
  (await json(server.fetch(`/queues/api/queues?activeQueue=${queue}&status=${status}`))).queues.find(
    ({ name }) => name === queue,
  ).jobs;

/** A server with one dead clip, whose product has markup for a name, and one complete video. */
async function openWithDeadClip(open) {
  const site = await open();
  const server = await serveSite(site);
  site.sim.fail("submit", "bad_request", { when: ({ body }) => body.prompt.includes("<img") });
  const imported = await site.make([{ sku: "<img src=x>", name: "Hat &lt;img" }, { sku: "P2" }]);
  await until(() => site.context.queues.get("dead-letter").getWaitingCount());
  const [dead] = await site.jobs({ state: "dead" });
  const jobsIn = boardOf(server);
  return { site, server, imported, dead, jobsIn };
}

test("every queue has its description, and every job a readable name and a link to the console", async ({ open }) => {
  const { site, server, imported, dead, jobsIn } = await openWithDeadClip(open);
  const { queues } = await json(server.fetch("/queues/api/queues"));
  expect(Object.fromEntries(queues.map(({ name, description }) => [name, description]))).toEqual(QUEUES);
  expect(await jobsIn("dead-letter", "failed")).toMatchObject([
    {
      name: "spring · <img src=x> · demo · clip · 9:16",
      failedReason: `invalid_request: ${dead.reason}`,
      externalUrl: { href: `/jobs/${dead.id}` },
      data: { cause: dead.reason, next_step: expect.stringMatching(/\w/), redrive_cost_usd: 0.6 },
    },
  ]);
  const [validated] = await until(
    () => jobsIn("validate", "completed"),
    ({ length }) => length,
  );
  expect(validated.externalUrl.href).toBe(`/imports/${imported.id}`);

  for (const path of ["/redis/stats", "/queues/submit/workers"])
    expect((await server.fetch(`/queues/api${path}`)).status).toBe(403);
  expect(JSON.stringify(queues)).not.toContain(`:${site.redis.port}`);
});

test("a pause outlasts Redis and is told of, a paid retry and every other button are refused", async ({ open }) => {
  const { site, server, dead, jobsIn } = await openWithDeadClip(open);
  const send = (method, path) => server.fetch(`/queues/api/queues/${path}`, { method });
  const puts = ["retry/completed", "promote", "clean/completed", "concurrency", "rate-limit", "empty", "obliterate"];
  const onJob = ["clean", "promote", "remove-unprocessed-children"];
  for (const [queue, job] of [
    ["submit", "x"],
    ["dead-letter", `dead-${dead.id}`],
  ]) {
    const buttons = [
      ["POST", "add"],
      ...[...puts, ...onJob.map((name) => `${job}/${name}`)].map((path) => ["PUT", path]),
      ...["update-data", "delay", "priority"].map((name) => ["PATCH", `${job}/${name}`]),
    ];
    for (const [method, path] of buttons)
      expect((await json(send(method, `${queue}/${path}`), 403)).message).toContain("console");
  }
  for (const retry of [`dead-${dead.id}/retry`, "retry/failed"])
    expect((await json(send("PUT", `dead-letter/${retry}`), 409)).message).toMatch(/would buy.*console/);
  expect(await jobsIn("dead-letter", "failed")).toHaveLength(1);

  await json(send("PUT", "submit/pause"));
  await site.service.decide({ action: "redrive", ids: [dead.id] });
  const submit = site.context.queues.get("submit");
  await until(() => submit.getWaitingCount());
  expect([await submit.isPaused(), site.sim.tasks.length]).toEqual([true, 1]);

  await site.redis.client.flushall();
  await until(() => submit.getWaitingCount());
  expect([await submit.isPaused(), site.sim.tasks.length]).toEqual([true, 1]);
  const problem = "The submit queue is paused by operator, so its work waits.";
  for (const command of ["status", "doctor"]) expect((await site.cli(command)).stdout).toContain(problem);
  expect(await (await server.fetch("/")).text()).toContain(problem);
  await json(send("PUT", "submit/resume"));
  await until(() => site.sim.tasks.length === 2);
});

test("an import is open with its progress until it settles, and its backlog is listed", async ({ open }) => {
  const site = await open({ env: { REELQUEUE_MAX_IN_FLIGHT: "1" } });
  const server = await serveSite(site, { workers: false });
  const jobsIn = boardOf(server);
  await site.work({ queues: ["import", "validate", "poll", "download", "review"] });
  const view = await site.submit(3);
  await until(async () => (await jobsIn("import", "latest"))[0]?.name === "spring · import 1 · 0 of 3 videos");
  expect(await jobsIn("import", "completed")).toEqual([]);
  const waiting = await jobsIn("submit", "waiting");
  expect(waiting.map(({ name }) => name.split(" · ")[1]).sort()).toEqual(["P1", "P2", "P3"]);
  expect((await json(server.fetch(`/queues/api/queues/submit/${waiting[2].id}`))).status).toBe("waiting");
  expect((await site.service.overview()).stopped_queues).toContainEqual(
    expect.objectContaining({ queue: "submit", cause: "unserved" }),
  );

  await site.work({ queues: ["submit"] });
  await site.settled(view);
  const [done] = await until(
    () => jobsIn("import", "completed"),
    ({ length }) => length,
  );
  expect(done).toMatchObject({ name: "spring · import 1 · 3 of 3 videos", progress: { progress: 100 } });
});

test.skipIf(!executablePath)(
  "in a browser, a failed download is retried, and Pause all is undone",
  async ({ open }) => {
    const site = await open();
    const { server, page, errors } = await browse(site);
    const jobsIn = boardOf(server);
    site.sim.fail("download", "error", { times: 6 });
    const view = await site.make([{ sku: "<img src=x>" }]);
    const [dead] = await site.jobs({ state: "dead" });
    await until(async () => (await jobsIn("download", "failed")).length === 6);
    expect(await jobsIn("download", "completed")).toEqual([]);
    expect((await jobsIn("download", "failed"))[0].failedReason).toBe(`download: ${dead.reason}`);
    expect(
      (
        await until(
          () => jobsIn("import", "failed"),
          ({ length }) => length,
        )
      )[0].failedReason,
    ).toBe("1 job failed.");

    await page.goto("/queues/queue/dead-letter?status=failed");
    await page.getByText("<img src=x> · demo").waitFor();
    expect(await page.locator(`a[href="/jobs/${dead.id}"]`).count()).toBe(1);
    const confirm = () => page.getByRole("button", { name: "Confirm" }).click();
    await press(page, "Retry all");
    await confirm();
    await until(async () => (await site.service.getImport(view.id)).counts.complete);
    expect(site.sim.charges).toBe(1);
    await until(async () => (await jobsIn("import", "completed")).length === 1);
    expect(await jobsIn("import", "failed")).toEqual([]);

    await page.goto("/queues");
    for (const [item, paused] of [
      ["Pause all", 10],
      ["Resume all", 0],
    ]) {
      await page.locator("main [aria-haspopup=menu]").first().click();
      await page.getByRole("menuitem", { name: item }).click();
      await confirm();
      await until(async () => (await site.service.overview()).stopped_queues.length === paused);
    }
    expect(errors).toEqual([]);

    await page.goto("/queues/queue/download?status=failed");
    await press(page, "Clean all");
    await confirm();
    await page.getByText("Queue jobs are only wake-up calls").waitFor();
  },
);
