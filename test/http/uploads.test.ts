import { once } from "node:events";
import { readdir } from "node:fs/promises";
import { request } from "node:http";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { UPLOAD_LIMITS } from "../../src/http/multipart.ts";
import { serve } from "../net/server.ts";
import { catalogOf, localPlanOf, photoOf, planOf } from "../support/inputs.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";
import { json, problem, upload } from "./support.ts";

const withImages = (...paths) => catalogOf(paths.map((image_url) => ({ image_url })));
const uploadsLeft = async (site) =>
  (await readdir(join(site.dir, "data/tmp"))).filter((name) => name.startsWith("upload-"));

/** An upload that has begun a file in `part`, and does not end. */
function beginUpload(server, part, headers = {}) {
  const sending = request(`${server.url}/api/imports`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${server.tokens.marketing}`,
      "content-type": "multipart/form-data; boundary=B",
      ...headers,
    },
  }).on("error", () => {});
  sending.write(`--B\r\nContent-Disposition: form-data; name="${part}"; filename="a"\r\n\r\nsku`);
  return sending;
}

describe.concurrent("POST /api/imports", () => {
  test("answers 202 and a Location, is safe to repeat, and honours Idempotency-Key", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site, { workers: false });
    const send = async (parts, key) =>
      server.fetch("/api/imports", { ...(await upload(parts)), headers: key ? { "idempotency-key": key } : {} });
    const response = await send({}, "monday");
    const first = await json(response, 202);
    expect((await json(server.fetch(response.headers.get("location")))).id).toBe(first.id);
    expect((await json(send({}), 202)).id).toBe(first.id);

    await site.work();
    expect((await site.settled(first)).counts).toEqual({ complete: 1 });
    expect((await json(send({}, "monday"), 202)).id).toBe(first.id);
    await problem(send({ catalog: catalogOf(2) }, "monday"), 409);
    expect((await json(server.fetch("/api/imports"))).items).toHaveLength(1);
    expect([site.sim.tasks.length, await uploadsLeft(site)]).toEqual([1, []]);
  });

  test("takes options as fields or query, and refuses a misspelt one", async ({ open }) => {
    const server = await serveSite(await open(), { workers: false });
    const dry = { id: null, status: "dry_run", cost: { estimated: 0.6 } };
    expect(await json(server.fetch("/api/imports?dry_run=true", await upload()))).toMatchObject(dry);
    const fields = { dry_run: "on", sample: "", encoding: "" };
    expect(await json(server.fetch("/api/imports", await upload({ fields })))).toMatchObject(dry);
    expect((await problem(server.fetch("/api/imports?dryrun=1", await upload()), 400)).detail).toContain("dryrun");
    expect((await problem(server.fetch("/api/imports?dry_run", await upload()), 400)).detail).toContain("dry_run");
    const asText = await upload({ plan: null, fields: { plan: planOf() } });
    expect((await problem(server.fetch("/api/imports", asText), 400)).detail).toContain('Send "plan" as a file');
    expect((await json(server.fetch("/api/imports"))).items).toEqual([]);
  });

  test("a file that a finding stops is a 422 with the findings and the import", async ({ open }) => {
    const server = await serveSite(await open(), { workers: false });
    const refused = await problem(server.fetch("/api/imports", await upload({ catalog: "foo,bar\n1,2\n" })), 422);
    expect(refused.findings).toContainEqual(expect.objectContaining({ action: "stop_import" }));
    expect(refused.detail).toContain(refused.findings[0].reason);
    expect((await json(server.fetch(`/api/imports/${refused.import.id}`))).status).toBe("rejected");
  });

  test("names what is wrong with a body, and reads a plan as editors save it", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site, { workers: false });
    const detail = async (init, status = 400) => (await problem(server.fetch("/api/imports", init), status)).detail;
    expect(await detail(await upload({ plan: null }))).toContain("needs a plan");
    expect(await detail(await upload({ catalog: null, fields: { catalog: "/srv/catalog.csv" } }))).toContain(
      '"catalog"',
    );
    expect(await detail(await upload({ plan: "catalog: x" }))).toContain("templates");
    expect(await detail({ method: "POST", body: "sku,name" }, 415)).toContain("multipart/form-data");
    const cut = { method: "POST", body: "--B\r\n", headers: { "content-type": "multipart/form-data; boundary=B" } };
    expect(await detail(cut)).toContain("cannot be read");
    const misnamed = await upload();
    misnamed.body.append("csv", new Blob(["x"]), "x.csv");
    expect(await detail(misnamed)).toContain('"csv"');

    await json(server.fetch("/api/imports", await upload({ plan: Buffer.from(`\ufeff${planOf()}`, "utf16le") })), 202);
    expect(await uploadsLeft(site)).toEqual([]);
  });

  test("refuses what is over a limit before it has all come, and keeps nothing of a broken upload", async ({
    open,
  }) => {
    const site = await open();
    const server = await serveSite(site, { workers: false });
    const declared = beginUpload(server, "catalog", { "content-length": UPLOAD_LIMITS.requestBytes + 1 });
    const streamed = beginUpload(server, "plan");
    streamed.write(Buffer.alloc(300_000, "a"));
    const answers = await Promise.all([declared, streamed].map((sending) => once(sending, "response")));
    expect(answers.map(([{ statusCode }]) => statusCode)).toEqual([413, 413]);
    for (const sending of [declared, streamed]) sending.destroy();
    expect(
      (await problem(server.fetch("/api/imports", await upload({ plan: " ".repeat(3e6) })), 413)).detail,
    ).toContain("262,144");

    const dropped = beginUpload(server, "catalog");
    await until(
      () => uploadsLeft(site),
      (left) => left.length === 1,
    );
    dropped.destroy();
    await until(
      () => uploadsLeft(site),
      (left) => left.length === 0,
    );
  });
});

describe.concurrent("the files that a catalog names", () => {
  test("are matched by path, or by base name where only one can be meant", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site);
    const [red, blue, green, grey] = await Promise.all(
      ["red", "blue", "green", "grey"].map((colour) => photoOf(colour)),
    );
    const catalog = withImages(
      "red/1.jpg",
      ".\\blue\\1.jpg",
      "img/grün.jpg",
      "4.jpg",
      "a/5.jpg",
      "b/5.jpg",
      "6.jpg",
      "a/7.jpg",
    );
    const assets = [
      ...[
        ["red/1.jpg", red],
        ["blue/1.jpg", blue],
        ["grün.jpg".normalize("NFD"), green],
        ["folder/4.jpg", grey],
      ],
      ...[
        ["5.jpg", red],
        ["6.jpg", red],
        ["6.jpg", blue],
        ["b/7.jpg", red],
      ],
    ];
    const view = await site.settled(await json(server.fetch("/api/imports", await upload({ catalog, assets })), 202));
    expect(view.findings.map(({ product, reason }) => [product, reason.match(/Several|No file/)?.[0]])).toEqual([
      ["P5", "Several"],
      ["P6", "Several"],
      ["P7", "Several"],
      ["P8", "No file"],
    ]);
    const sent = Object.fromEntries(site.sim.tasks.map(({ prompt, imageSha256 }) => [prompt.slice(-2), imageSha256]));
    expect(sent).toEqual({ P1: sha256(red), P2: sha256(blue), P3: sha256(green), P4: sha256(grey) });
  });

  test("are never read from the server's disk, and an upload's name is never a path", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site, { workers: false });
    const photo = join(site.dir, "photo.jpg");
    const catalog = withImages(photo, `file://${photo}`, "../../../photo.jpg");
    const assets = [["../../../written.jpg", await photoOf()]];
    const view = await json(server.fetch("/api/imports?dry_run=1", await upload({ catalog, assets })));
    expect([view.diff.new, view.findings.length]).toEqual([0, 3]);
    expect(await readdir(site.dir)).not.toContain("written.jpg");

    const plan = localPlanOf({ brand: { logo: "photo.jpg" } });
    const refused = await problem(server.fetch("/api/imports", await upload({ plan, assets: [] })), 400);
    expect(refused.detail).toMatch(/brand.logo.*No file of this name was uploaded/);
    await json(server.fetch("/api/imports", await upload({ plan })), 202);
    await problem(server.fetch("/api/imports", await upload({ fields: { images_base: `file://${site.dir}` } })), 400);
  });
});

test("a request cannot make the server reach a private address", async ({ open }) => {
  const photo = await photoOf();
  const inner = await serve((_request, response) => response.end(photo));
  const site = await open({ env: { REELQUEUE_ALLOW_HOSTS: "" } });
  const server = await serveSite(site);
  const parts = { catalog: withImages(`${inner.url}/a.jpg`, "b.jpg"), fields: { images_base: inner.url } };
  const dry = await json(server.fetch("/api/imports?dry_run=1", await upload(parts)));
  const real = await site.settled(await json(server.fetch("/api/imports", await upload(parts)), 202));
  for (const { findings } of [dry, real])
    expect(findings.map(({ reason }) => reason)).toEqual(
      Array(2).fill(expect.stringContaining("REELQUEUE_ALLOW_HOSTS")),
    );
  expect(inner.sockets).toEqual([]);
});
