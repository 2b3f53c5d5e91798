import { once } from "node:events";
import { symlink, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { catalogOf, photoOf, planOf } from "../support/inputs.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const photo = await photoOf();

/** A shop's image host. `answers` maps a path to a body or a status; any other path is the photo. */
async function openWithShop(open, { allowed = true } = {}) {
  const shop = { answers: {}, requests: [], bodies: 0, held: undefined };
  const server = createServer((request, response) => {
    shop.requests.push(request.url);
    const answer = shop.answers[request.url] ?? photo;
    if (shop.held) return shop.held.push(() => response.end(photo));
    if (typeof answer === "number") return response.writeHead(answer).end();
    const etag = `"${answer.length}"`;
    if (request.headers["if-none-match"] === etag) return response.writeHead(304).end();
    shop.bodies++;
    response.writeHead(200, { etag }).end(answer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${server.address().port}`;
  const site = await open();
  site.onClose(() => server.close().closeAllConnections());
  await site.work({ env: allowed ? { REELQUEUE_ALLOW_HOSTS: `${host},${site.env.REELQUEUE_ALLOW_HOSTS}` } : {} });
  const rowsFor = (...paths) => paths.map((path) => ({ image_url: `http://${host}${path}` }));
  return { site, shop, host, rowsFor };
}

describe.concurrent("images", () => {
  test("a re-import fetches no body again, and an image that moved changes no id", async ({ open }) => {
    const { site, shop, rowsFor } = await openWithShop(open);
    await site.make(rowsFor("/a.jpg", "/b.jpg"));
    expect((await site.make(rowsFor("/a.jpg", "/b.jpg"))).diff.unchanged).toBe(2);
    expect([shop.requests.length, shop.bodies]).toEqual([4, 2]);
    expect((await site.make(rowsFor("/a.jpg", "/moved.jpg"))).diff.unchanged).toBe(2);

    shop.answers["/a.jpg"] = await photoOf("navy", 400, 700);
    const changed = await site.make(rowsFor("/a.jpg", "/moved.jpg"));
    expect(changed).toMatchObject({ diff: { changed: 1, unchanged: 1 }, same_as: null });
    expect((await site.service.getImport(changed.previous)).status).toBe("superseded");
    expect(site.sim.charges).toBe(3);
  });

  test("one that fails, is a page or is too small waits for a person, who can retry it", async ({ open }) => {
    const { site, shop, rowsFor } = await openWithShop(open);
    shop.answers = {
      "/down": 503,
      "/page": "<!doctype html><title>Sign in</title>",
      "/small": await photoOf("red", 40, 40),
    };
    const view = await site.make(rowsFor("/good", "/down", "/page", "/small"));
    expect(view).toMatchObject({ counts: { complete: 1 }, finding_counts: { image_review: 3 } });
    expect(view.findings.map(({ reason }) => reason)).toEqual(
      [/503/, /web page/, /too small/].map((cause) => expect.stringMatching(cause)),
    );
    expect(shop.requests.filter((path) => path === "/down")).toHaveLength(3);

    delete shop.answers["/down"];
    const retried = await site.settled(await site.service.retryImages(view.id));
    expect(retried).toMatchObject({ counts: { complete: 2 }, finding_counts: { image_review: 2 }, diff: { new: 2 } });
  });

  test("a host gets six requests at a time", async ({ open }) => {
    const { site, shop, rowsFor } = await openWithShop(open);
    shop.held = [];
    const view = await site.submit(rowsFor(...Array.from({ length: 15 }, (_, index) => `/${index}`)));
    for (let answered = 0; answered < 15; answered++) {
      await until(() => shop.held.length >= Math.min(6, 15 - answered));
      expect(shop.held.length).toBeLessThanOrEqual(6);
      shop.held.shift()();
    }
    expect((await site.settled(view)).counts).toEqual({ complete: 15 });
  });

  test("a private address is not reached unless it is allowed", async ({ open }) => {
    const { site, shop, rowsFor } = await openWithShop(open, { allowed: false });
    expect((await site.make(rowsFor("/a.jpg"))).findings[0].reason).toMatch(/REELQUEUE_ALLOW_HOSTS/);
    expect(shop.requests).toEqual([]);
  });

  test("relative paths start at a base URL", async ({ open }) => {
    const { site, shop, host } = await openWithShop(open);
    const view = await site.make([{ image_url: "/m/b/hat.jpg" }], undefined, { images_base: `http://${host}/media/` });
    expect([view.counts, shop.requests]).toEqual([{ complete: 1 }, ["/media/m/b/hat.jpg"]]);
  });

  test("a catalog cannot name a file outside its folder", async ({ open }) => {
    const [site, elsewhere] = await Promise.all([open(), open()]);
    const outside = join(elsewhere.dir, "photo.jpg");
    await symlink(outside, join(site.dir, "link.jpg"));
    await writeFile(join(site.dir, "inside.jpg"), photo);
    await site.work();
    const paths = [outside, `../${outside.split("/").slice(-2).join("/")}`, "link.jpg", join(site.dir, "inside.jpg")];
    const view = await site.make(paths.map((image_url) => ({ image_url })));
    expect(view).toMatchObject({ counts: { complete: 1 }, finding_counts: { image_review: 3 } });
  });
});

test("long text waits until a person accepts it, and the next import remembers that", async ({ open }) => {
  const site = await open();
  await site.work();
  const rows = [{}, { description: "Far too long for this template" }, { description: "This one is too long as well" }];
  const plan = planOf({ template: { limits: { description: 10 } }, footage: { prompt: "{{ product.description }}" } });
  const view = await site.make(rows, plan);
  expect(view).toMatchObject({ counts: { complete: 1 }, finding_counts: { copy_review: 2 } });

  const accepted = await site.settled(await site.service.acceptCopy(view.id, { rows: [3] }));
  expect(accepted).toMatchObject({ counts: { complete: 2 }, findings: [{ row: 4, action: "copy_review" }] });
  expect(await site.make(rows, plan)).toMatchObject({ counts: { complete: 2 }, diff: { unchanged: 2 } });
});

test("a long check leaves the process free for its other work between chunks", async ({ open }) => {
  const { service } = await open();
  const submission = (products) => ({
    catalog: { name: "a.csv", bytes: Buffer.from(catalogOf(products)) },
    plan: planOf(),
  });
  await service.check(submission(1), { offline: true });
  let [turns, isChecking] = [0, true];
  const checked = service.check(submission(2500), { offline: true }).finally(() => (isChecking = false));
  for (; isChecking; turns++) await new Promise(setImmediate);
  expect((await checked).planned.videos).toBe(2500);
  expect(turns).toBeGreaterThanOrEqual(10);
});
