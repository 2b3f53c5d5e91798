import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import sharp from "sharp";
import { describe, expect } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { blobKey } from "../../src/evidence/blobs.ts";
import { knowledgeOf } from "../../src/imports/knowledge.ts";
import { readCatalogRecord } from "../../src/ledger/catalogs.ts";
import { catalogOf, localPlanOf, planOf } from "../support/inputs.ts";
import { expectEachPaidOnce } from "../support/promise.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

function draw(colour: string, { width = 360, ground = "#e8e4dc" } = {}) {
  const shapes = `<rect width="90" height="160" fill="${ground}"/><circle cx="45" cy="70" r="30" fill="${colour}"/>`;
  const svg = `<svg width="${width}" height="${(width * 16) / 9}" viewBox="0 0 90 160">${shapes}</svg>`;
  return sharp(Buffer.from(svg)).jpeg({ quality: 90 }).toBuffer();
}
const [red, blue, green] = await Promise.all(["firebrick", "steelblue", "seagreen"].map((colour) => draw(colour)));

let comments = 0;
/** The JPEG with a comment that no other copy has. */
function copyOf(jpeg: Buffer) {
  const comment = Buffer.from(`\xff\xfe\x00\x0a${String(comments++).padStart(8)}`, "latin1");
  return Buffer.concat([jpeg.subarray(0, 2), comment, jpeg.subarray(2)]);
}

/**
 * A site with an image host. `shop.answers` maps a path to a body, a status or a function that gives one; any other
 * path gives the red picture in new bytes every time.
 */
async function openWithShop(open, { etags = false, queues = undefined } = {}) {
  const shop = { answers: {} };
  const server = createServer(async (request, response) => {
    const given = shop.answers[request.url] ?? copyOf(red);
    const answer = typeof given === "function" ? await given() : given;
    if (typeof answer === "number") return response.writeHead(answer).end();
    const etag = `"${sha256(answer)}"`;
    if (request.headers["if-none-match"] === etag) return response.writeHead(304).end();
    response.writeHead(200, etags ? { etag } : {}).end(answer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${server.address().port}`;
  const site = await open({ env: { REELQUEUE_ALLOW_HOSTS: "127.0.0.1" } });
  site.onClose(() => server.close().closeAllConnections());
  const { storage } = site.context;
  const reads = [];
  const watched = { ...storage, read: (key) => reads.push(key) && storage.read(key) };
  const stop = await site.work({ queues, storage: watched });
  const url = (path) => `http://${host}${path}`;
  const row = (sku, path = `/${sku}`, cells = {}) => ({ sku, image_url: url(path), ...cells });
  let files = 0;
  /** Imports, and waits for the jobs to exist. Each file differs, or it would be the import that is under way. */
  async function expand(rows, plan = undefined, options = {}) {
    const notes = String(files++);
    const { id } = await site.submit(
      rows.map((cells) => ({ ...cells, notes })),
      plan,
      options,
    );
    return until(
      () => site.service.getImport(id),
      ({ phase }) => phase === "done",
    );
  }
  const keys = async (folder = "") => {
    const found = [];
    for await (const key of storage.list(folder)) found.push(key);
    return found.sort();
  };
  return { site, storage, shop, url, row, stop, reads, keys, expand };
}

const NO_PURCHASES = { queues: ["validate", "import"] };

describe.concurrent("the same picture in other bytes", () => {
  test("five clips are bought once, from a host that never sends the same bytes", async ({ open }) => {
    const { site, shop, row } = await openWithShop(open);
    const rows = ["A", "B", "C", "D", "E"].map((sku) => row(sku));
    const first = await site.make(rows);
    expect(await site.make(rows)).toMatchObject({ same_as: first.id, diff: { unchanged: 5 } });
    shop.answers = {
      "/A": await sharp(red).jpeg({ quality: 60 }).toBuffer(),
      "/B": await sharp(red).webp().toBuffer(),
      "/C": await sharp(red).resize(180).png().toBuffer(),
      "/D": await sharp(red).rotate(270).withMetadata({ orientation: 6 }).toBuffer(),
    };
    expect((await site.make([...rows.slice(0, 4), row("E", "/moved?v=2")])).diff.unchanged).toBe(5);
    await expectEachPaidOnce(site, 5);
  });

  test("bytes that were compared once are not read again, nor are old snapshots", async ({ open }) => {
    const { site, shop, row, reads } = await openWithShop(open, { etags: true });
    shop.answers["/A"] = red;
    const first = await site.make([row("A")]);
    shop.answers["/A"] = copyOf(red);
    await site.make([row("A", "/A", { notes: "second" })]);
    reads.length = 0;
    expect((await site.make([row("A", "/A", { notes: "third" })])).diff.unchanged).toBe(1);
    expect(reads.filter((key) => key.startsWith("blobs/") || key.includes(`${first.id}/snapshots`))).toEqual([]);
    expect(reads).not.toEqual([]);
    await expectEachPaidOnce(site, 1);
  });

  test("a file that was saved again, on disk or uploaded", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site);
    await writeFile(join(site.dir, "photo.jpg"), red);
    await site.make(1);
    await writeFile(join(site.dir, "photo.jpg"), copyOf(red));
    expect((await site.submit(1, undefined, { dry_run: true })).diff.unchanged).toBe(1);
    expect((await site.make(1)).diff.unchanged).toBe(1);

    const body = new FormData();
    body.append("catalog", new Blob([catalogOf(1)]), "catalog.csv");
    body.append("plan", new Blob([planOf()]), "plan.yaml");
    body.append("assets", new Blob([copyOf(red)]), "photo.jpg");
    const sent = await server.fetch("/api/imports", { method: "POST", body });
    expect((await site.settled(await sent.json())).diff.unchanged).toBe(1);
    await expectEachPaidOnce(site, 1);
  });

  test("further photos stay too, each in its place", async ({ open }) => {
    const { shop, url, expand } = await openWithShop(open, NO_PURCHASES);
    shop.answers["/side"] = () => copyOf(blue);
    const rows = [{ sku: "A", image_url: ["/A", "/side", "/again"].map(url).join(", ") }];
    const submit = () => expand(rows, localPlanOf());
    await submit();
    expect((await submit()).diff.unchanged).toBe(1);
    shop.answers["/side"] = green;
    expect((await submit()).diff.changed).toBe(1);
  });

  test("products go on sharing a clip, with a newcomer in another chunk or import", async ({ open }) => {
    const { site, row, expand } = await openWithShop(open, NO_PURCHASES);
    const plan = planOf({ footage: { prompt: "Orbit" } });
    const submit = (rows, options) => expand(rows, plan, options);
    await submit([row("A", "/hat?v=1"), row("B", "/hat?v=1")]);
    const others = Array.from({ length: 249 }, (_, index) => ({ sku: `X${index}`, image_url: "lost.jpg" }));
    await submit([row("C", "/hat?v=2"), ...others, row("A", "/hat?v=2"), row("B", "/other")]);
    await submit([row("D", "/hat?v=2")], { partial: true });
    expect(await site.jobs({ kind: "video" })).toHaveLength(4);
    expect(await site.jobs({ kind: "clip" })).toHaveLength(1);
  });

  test("after an absence, a failing host and a retry, another picture, and a partial import", async ({ open }) => {
    const { site, shop, row } = await openWithShop(open);
    await site.make([row("A"), row("B")]);
    await site.make([row("B")]);
    shop.answers["/A"] = 404;
    const failed = await site.make([row("A"), row("B"), row("N", "/A")]);
    shop.answers = {};
    expect((await site.settled(await site.service.retryImages(failed.id))).counts).toEqual({ complete: 3 });
    expect(site.sim.charges).toBe(3);
    shop.answers["/A"] = blue;
    expect((await site.make([row("A")], undefined, { partial: true })).diff.changed).toBe(1);
    shop.answers = {};
    expect((await site.make([row("A"), row("B"), row("N")])).counts).toEqual({ complete: 3 });
    expect(site.sim.charges).toBe(4);
  });

  test("a dry run says what the import will, and stores nothing", async ({ open }) => {
    const { site, shop, row, keys, expand } = await openWithShop(open, { ...NO_PURCHASES, etags: true });
    const rows = [row("A"), row("B")];
    await expand(rows);
    shop.answers["/B"] = blue;
    const kept = async () => [
      await Promise.all(["blobs", "catalogs", "imports"].map(keys)),
      await site.redis.client.hgetall(site.context.ledger.key("images")),
    ];
    const before = await kept();
    const dry = await site.submit(rows, undefined, { dry_run: true });
    expect(await kept()).toEqual(before);
    expect(dry.diff).toEqual({ new: 0, changed: 1, unchanged: 1, removed: 0 });
    const real = await expand(rows);
    expect(real).toMatchObject({ diff: dry.diff, cost: { estimated: dry.cost.estimated } });
  });

  test("revisions are enough, after a loss of Redis and of their saved sum", async ({ open }) => {
    const { site, storage, row, stop, keys } = await openWithShop(open);
    await site.make([row("A")]);
    const last = await site.make([row("B")]);
    await stop();
    await site.redis.client.flushall();
    for (const key of await keys("catalogs"))
      if (key.includes("/revisions/1"))
        await storage.put(key.replace(/revisions.*/, "knowledge.jsonl.gz"), Buffer.from("torn"));
    await site.work();
    await site.settled(last);
    await site.make([row("A"), row("B")]);
    await expectEachPaidOnce(site, 2);
  });

  test("two imports that validate at once agree on one photo", async ({ open }) => {
    const { site, shop, row } = await openWithShop(open);
    let answer;
    shop.answers["/slow"] = () => new Promise((resolve) => (answer = resolve));
    const whole = await site.submit([row("A", "/slow")]);
    await until(() => answer);
    const partial = await site.submit([row("A")], undefined, { partial: true });
    await until(async () => (await site.context.queues.get("import").getDelayedCount()) || site.sim.charges);
    answer(copyOf(red));
    for (const view of [whole, partial]) expect((await site.settled(view)).counts).toEqual({ complete: 1 });
    await expectEachPaidOnce(site, 1);
  });
});

describe.concurrent("a new photo", () => {
  /** Imports product A with this picture, and gives its view with the photo that the catalog then has. */
  async function importer(open) {
    const opened = await openWithShop(open, NO_PURCHASES);
    const { site, shop, row, expand } = opened;
    async function importWith(picture, plan = undefined) {
      shop.answers["/A"] = picture;
      const view = await expand([row("A")], plan);
      const { products } = await knowledgeOf(
        site.context,
        (await readCatalogRecord(site.context.ledger, "spring")).record,
      );
      return { ...view, photo: products.get("A").photos[0]?.sha256 };
    }
    return { ...opened, importWith };
  }

  test("small changes add up, since each is held against the stored photo", async ({ open }) => {
    const { importWith } = await importer(open);
    const nights = await Promise.all(["#e0e0e0", "#d6d6d6", "#cccccc"].map((ground) => draw("red", { ground })));
    const photos = [];
    for (const picture of nights) photos.push((await importWith(picture)).photo);
    expect(photos).toEqual([nights[0], nights[0], nights[2]].map(sha256));
  });

  test("a larger copy replaces a photo that was too small, and no other", async ({ open }) => {
    const { importWith } = await importer(open);
    const [thumbnail, small, large] = await Promise.all([180, 288, 720].map((width) => draw("firebrick", { width })));
    await importWith(thumbnail, localPlanOf());
    expect((await importWith(small, localPlanOf())).photo).toBe(sha256(small));
    expect(await importWith(red)).toMatchObject({ photo: sha256(red), findings: [] });
    expect((await importWith(large)).photo).toBe(sha256(red));
  });

  test("the new bytes stand where storage has lost the photo, and an import's lost files cost nothing", async ({
    open,
  }) => {
    const { importWith, storage, keys } = await importer(open);
    const [second, third] = [copyOf(red), copyOf(red)];
    await importWith(red);
    await storage.remove(blobKey(sha256(red)));
    const { id, photo } = await importWith(second);
    expect(photo).toBe(sha256(second));
    await storage.remove(`imports/${id}/snapshots/0.json.gz`);
    const last = await importWith(third);
    expect(last.photo).toBe(sha256(second));
    for (const key of await keys(`imports/${last.id}`)) await storage.remove(key);
    expect((await importWith(blue)).photo).toBe(sha256(blue));
  });

  test("an import whose files are lost does not hold up a later one", async ({ open }) => {
    const site = await open();
    const broken = await site.submit(1);
    await site.context.storage.remove(`imports/${broken.id}/chunks/0.json.gz`);
    await site.work();
    expect((await site.make([{ sku: "N" }], undefined, { partial: true })).counts).toEqual({ complete: 1 });
  });

  test("one that cannot be decoded gets a finding, and never stands in for a good one", async ({ open }) => {
    const { importWith } = await importer(open);
    const damaged = (await sharp(red).png().toBuffer()).fill(7, 2000, 3000);
    await importWith(damaged);
    expect((await importWith(red)).photo).toBe(sha256(red));
    expect((await importWith(damaged)).findings).toMatchObject([
      { action: "image_review", reason: expect.stringMatching(/damaged/) },
    ]);
    expect((await importWith(copyOf(red))).photo).toBe(sha256(red));
  });
});
