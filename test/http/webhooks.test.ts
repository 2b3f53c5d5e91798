import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { announce } from "../../src/maintenance/announce.ts";
import { serve } from "../net/server.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const SECRET = `whsec_${Buffer.from("a secret for the webhook tests").toString("base64")}`;

/** A site, and a receiver that checks each signature and answers with the next of `statuses`, or 200. */
async function openWithReceiver(open, { statuses = [], env = {} } = {}) {
  const messages = [];
  const receiver = await serve(async (request, response) => {
    const message = new Webhook(SECRET).verify(await text(request), request.headers);
    messages.push({ id: request.headers["webhook-id"], ...message });
    response.writeHead(statuses.shift() ?? 200).end();
  });
  const webhook = { REELQUEUE_WEBHOOK_URL: `${receiver.url}/hook`, REELQUEUE_WEBHOOK_SECRET: SECRET };
  const site = await open({ env: { ...webhook, REELQUEUE_ALLOW_HOSTS: "127.0.0.1", ...env } });
  const ofType = (type) => messages.filter((message) => message.type === type);
  return { site, receiver, messages, ofType, first: (type) => until(() => ofType(type)[0]) };
}

test("each event is signed, and sent once", async ({ open }) => {
  const { site, messages, first } = await openWithReceiver(open);
  site.sim.fail("submit", "bad_request", { when: ({ body }) => body.prompt.endsWith("P1") });
  site.sim.fail("submit", "error", { when: ({ body }) => body.prompt.endsWith("P2") });
  await site.work();
  const { id, counts, clips } = await site.make(3);
  await site.service.pause("fal");

  const about = (product_id) => ({ count: 1, total: 1, jobs: [{ kind: "clip", catalog: "spring", product_id }] });
  expect((await first("job.dead")).data).toMatchObject(about("P1"));
  expect((await first("job.needs_attention")).data).toMatchObject(about("P2"));
  expect((await first("import.settled")).data).toMatchObject({ id, counts, clips });
  expect((await first("provider.paused")).data).toMatchObject({ provider: "fal", cause: "person" });

  const notify = site.context.queues.get("notify");
  await until(async () => (await notify.getCompletedCount()) === 4);
  await notify.clean(0, 0, "completed");
  await announce(site.context, true);
  expect([await notify.getJobCountByTypes("waiting", "active", "completed"), messages.length]).toEqual([0, 4]);
});

test("a price above the plan is told by webhook, and counted", async ({ open }) => {
  const { site, first } = await openWithReceiver(open);
  Object.assign(site.sim.options, { quote: false, price: 5 });
  await site.work();
  const { id } = await site.make(3);
  expect((await first("price.above_plan")).data).toMatchObject({ id, provider: "atlas", planned: 0.6, reported: 5 });
  const server = await serveSite(site, { workers: false });
  expect(await (await server.fetch("/metrics")).text()).toContain('reelqueue_above_plan_total{provider="atlas"} 3');
});

test("a delivery that gets a 500 is tried again under the same id", async ({ open }) => {
  const { site, messages } = await openWithReceiver(open, { statuses: [500, 500] });
  await site.work();
  await site.service.pause("atlas");
  await until(async () => (await site.context.queues.get("notify").getCompletedCount()) === 1);
  expect(messages).toEqual(Array(3).fill(messages[0]));
});

test("jobs that die over many sweeps make a few messages, which count them all", async ({ open }) => {
  const { site, ofType, first } = await openWithReceiver(open, { env: { REELQUEUE_LEASE_MS: "30000" } });
  site.sim.fail("submit", "bad_request", { times: Number.POSITIVE_INFINITY });
  await site.work();
  const jobs = Number(process.env.DEAD_JOBS ?? 300);
  const { id } = await site.submit(jobs);
  await until(
    async () => {
      await announce(site.context);
      return (await site.service.getImport(id)).settled;
    },
    Boolean,
    600_000,
  );
  await first("job.dead");
  await announce(site.context, true);
  await until(
    () => ofType("job.dead").reduce((sum, { data }) => sum + data.count, 0),
    (count) => count === jobs,
  );
  expect(ofType("job.dead").length).toBeLessThanOrEqual(2);
  expect(ofType("job.dead").at(-1).data).toMatchObject({ total: jobs, jobs: { length: 20 } });
});

test("`run` delivers before it exits", async ({ open }) => {
  const { site, messages } = await openWithReceiver(open, { env: { REELQUEUE_LEASE_MS: "600000" } });
  site.sim.fail("submit", "bad_request");
  expect((await site.cli("run", ...(await site.write(2)))).status).toBe(1);
  expect(messages.map(({ type }) => type).sort()).toEqual(["import.settled", "job.dead"]);
});

test("a private host gets nothing unless it is allowed", async ({ open }) => {
  const { site, receiver } = await openWithReceiver(open, { env: { REELQUEUE_ALLOW_HOSTS: "" } });
  await site.work();
  await site.service.pause("atlas");
  const [waiting] = await until(
    () => site.context.queues.get("notify").getDelayed(),
    (jobs) => jobs[0]?.failedReason,
  );
  expect(waiting.failedReason).toContain("REELQUEUE_ALLOW_HOSTS");
  expect(receiver.sockets).toEqual([]);
});
