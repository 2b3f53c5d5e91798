import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { planOf } from "../support/inputs.ts";
import type { Site } from "../support/site.ts";
import { test } from "../support/site-test.ts";

const SECRET = "s3cr3t";
const LONGEST_LINE = 1000;
const LONG_TEXT = "Warm wool. ".repeat(150);
const plan = planOf({ footage: { prompt: "{{ product.description }}" }, template: { limits: { description: 2000 } } });

async function listen(site: Site, answer: RequestListener) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  site.onClose(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Stops the worker, checks every line that it wrote, and returns them. */
async function cleanLogOf(site: Site, worker: Awaited<ReturnType<Site["worker"]>>) {
  const { stdout, stderr } = await worker.kill("SIGTERM");
  expect(stdout).toBe("");
  for (const secret of [SECRET, site.sim.options.key]) expect(stderr).not.toContain(secret);
  return stderr
    .trimEnd()
    .split("\n")
    .map((line) => {
      expect(line.length, line).toBeLessThan(LONGEST_LINE);
      const entry = JSON.parse(line);
      expect(Object.keys(entry)).toEqual(expect.arrayContaining(["level", "time", "worker", "msg"]));
      return entry;
    });
}

test("faults of the provider, downloads, images, webhooks and Redis are logged with no secret", async ({ open }) => {
  const site = await open({ redis: { args: ["--requirepass", `redis-${SECRET}`] } });
  const broken = await listen(site, (request, response) => response.writeHead(500).end(request.url));
  const { sim } = site;
  for (const fault of ["rate_limit", "bad_request", "drop_reply", "html"] as const) sim.fail("submit", fault);
  for (const fault of ["truncate", "error", "not_found", "html"] as const) sim.fail("download", fault);
  sim.fail("upload", "error");
  sim.fail("poll", "error");
  sim.fail("history", "error");
  sim.doom("moderation");
  const worker = await site.worker({
    env: {
      REELQUEUE_LOG_LEVEL: "debug",
      REELQUEUE_ALLOW_HOSTS: `${sim.env.REELQUEUE_ALLOW_HOSTS},${broken}`,
      REELQUEUE_WEBHOOK_URL: `http://${broken}/hooks/${SECRET}?token=${SECRET}`,
      REELQUEUE_WEBHOOK_SECRET: `whsec_${SECRET}AA`,
    },
  });
  const products = Array.from({ length: 6 }, (_, index) => ({ description: `${index} ${LONG_TEXT}` }));
  await site.make([...products, { image_url: `http://${broken}/hat.jpg?signature=${SECRET}` }], plan);
  await worker.said(/The webhook answered 500/);
  await site.redis.kill();
  await worker.said(/queue_error/);
  await site.redis.restart();

  const log = await cleanLogOf(site, worker);
  const faults = log.filter((entry) => entry.level === "warn" && entry.error);
  expect(faults.map(({ error }) => error)).toEqual(
    expect.arrayContaining(["rate_limit", "invalid_request", "unknown_submit", "download", "network", "moderation"]),
  );
  const ids = (await site.jobs()).map(({ id }) => id);
  for (const fault of faults) expect(ids).toContain(fault.job);
  expect(JSON.stringify(log)).not.toContain("Warm wool");
});

test("a provider that quotes the whole request in its error gets no key or signed URL into the log", async ({
  open,
}) => {
  const site = await open();
  const link = `https://files.example/photo.jpg?X-Amz-Signature=${SECRET}`;
  const provider = await listen(site, async (request, response) => {
    const body = await text(request);
    const [status, reply] = request.url.endsWith("uploadMedia")
      ? [200, { code: 200, data: { download_url: link } }]
      : [400, { code: 400, msg: `Bad request\nfrom ${request.headers.authorization} for ${link} in ${body}` }];
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  const worker = await site.worker({
    env: { REELQUEUE_LOG_LEVEL: "debug", ATLASCLOUD_BASE_URL: `http://${provider}` },
  });
  await site.make([{ description: LONG_TEXT }], plan);

  const death = (await cleanLogOf(site, worker)).find(({ state }) => state === "dead");
  expect(death.reason).toMatch(/Bad request from Bearer \[key\] for https:\/\/files.example\/photo.jpg in .*Warm wool/);
});
