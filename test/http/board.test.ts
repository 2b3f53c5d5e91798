import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { QUEUES } from "../../queues/names.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { findTool } from "../support/tools.ts";
import { until } from "../support/until.ts";
import { json } from "./support.ts";

const executablePath = findTool("chromium");

/** A server with one dead clip, whose product has markup for a name, and one complete video. */
async function openWithDeadClip(open) {
  const site = await open();
  const server = await serveSite(site);
  site.sim.fail("submit", "bad_request", { when: ({ body }) => body.prompt.includes("<img") });
  const imported = await site.make([{ sku: "<img src=x>", name: "Hat &lt;img" }, { sku: "P2" }]);
  await until(() => site.context.queues.get("dead-letter").getWaitingCount());
  const [dead] = await site.jobs({ state: "dead" });
  const jobsIn = async (queue, status) =>
    (await json(server.fetch(`/queues/api/queues?activeQueue=${queue}&status=${status}`))).queues.find(
      ({ name }) => name === queue,
    ).jobs;
  return { site, server, imported, dead, jobsIn };
}

test("every queue has its description, and every job a readable name and a link to the console", async ({ open }) => {
  const { site, server, imported, dead, jobsIn } = await openWithDeadClip(open);
  const { queues } = await json(server.fetch("/queues/api/queues"));
  expect(Object.fromEntries(queues.map(({ name, description }) => [name, description]))).toEqual(QUEUES);
  expect(await jobsIn("dead-letter", "waiting")).toMatchObject([
    {
      name: "<img src=x> · demo · clip · 9:16",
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

test("pause and resume work, and every other button is refused", async ({ open }) => {
  const { site, server, dead, jobsIn } = await openWithDeadClip(open);
  const press = (method, path) => server.fetch(`/queues/api/queues/${path}`, { method });
  const puts = ["retry/failed", "promote", "clean/completed", "concurrency", "rate-limit", "empty", "obliterate"];
  const onJob = ["retry", "clean", "promote", "remove-unprocessed-children"];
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
      expect((await json(press(method, `${queue}/${path}`), 403)).message).toContain("console");
  }
  expect(await jobsIn("dead-letter", "waiting")).toHaveLength(1);

  await json(press("PUT", "submit/pause"));
  await site.service.decide({ action: "redrive", ids: [dead.id] });
  const submit = site.context.queues.get("submit");
  await until(() => submit.getWaitingCount());
  expect([await submit.isPaused(), site.sim.tasks.length]).toEqual([true, 1]);
  await json(press("PUT", "submit/resume"));
  await until(() => site.sim.tasks.length === 2);
});

test.skipIf(!executablePath)("it works in a browser under the content security policy", async ({ open }) => {
  const { server, dead } = await openWithDeadClip(open);
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ extraHTTPHeaders: { authorization: `Bearer ${server.tokens.operator}` } });
  page.setDefaultTimeout(90_000);
  const complaints = [];
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));

  await page.goto(`${server.url}/queues/queue/dead-letter?status=waiting`);
  await page.getByText("<img src=x> · demo").waitFor();
  await page.getByText("redrive_cost_usd").waitFor();
  if (process.env.SHOT) await page.screenshot({ path: process.env.SHOT });
  expect(await page.locator(`a[href="/jobs/${dead.id}"]`).count()).toBe(1);
  expect(complaints).toEqual([]);
});
