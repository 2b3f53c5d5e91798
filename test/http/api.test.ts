import { cp, readdir, rm } from "node:fs/promises";
import sharp from "sharp";
import { describe, expect } from "vitest";
import { ROUTES } from "../../src/http/api/routes.ts";
import { diskStorage } from "../../src/storage/disk.ts";
import { StorageUnavailable } from "../../src/storage/storage.ts";
import { catalogOf } from "../support/inputs.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";
import { json, post, problem, upload } from "./support.ts";

const untilStatus = (server, path, status) =>
  until(
    () => server.fetch(path),
    (response) => response.status === status,
  );

describe.concurrent("the API", () => {
  test("its OpenAPI document has every route, and every reference in it resolves", async ({ open }) => {
    const server = await serveSite(await open(), { workers: false });
    const document = await json(server.fetch("/api/openapi.json"));
    const described = Object.values(document.paths).flatMap(Object.values);
    expect(described.map(({ operationId }) => operationId).sort()).toEqual(ROUTES.map(({ name }) => name).sort());
    const references = [...JSON.stringify(document).matchAll(/"#\/components\/schemas\/(\w+)"/g)].map(
      ([, name]) => name,
    );
    expect(Object.keys(document.components.schemas).sort()).toEqual([...new Set(references)].sort());
    const { schema } = document.paths["/api/imports"].post.requestBody.content["multipart/form-data"];
    expect(Object.keys(schema.properties)).toEqual(expect.arrayContaining(["catalog", "url", "plan", "translations"]));
    expect(document.paths["/api/jobs"].get.parameters.map(({ name }) => name)).toContain("cursor");
  });

  test("every read answers as its schema says, and lists page by cursor", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site);
    const { id } = await site.make([{}, {}, {}, { image_url: "gone.jpg" }]);
    const jobs = await site.jobs();
    for (const { path, output } of ROUTES.filter(({ method }) => method === "get")) {
      const named = { jobs: jobs[0].id, styles: "story", catalogs: "spring" }[path.split("/")[1]] ?? id;
      const answer = await json(server.fetch(`/api${path.replace(":id", named)}`));
      expect(output.parse(answer), path).toEqual(answer);
    }

    const first = await json(server.fetch("/api/jobs?limit=4"));
    const second = await json(server.fetch(`/api/jobs?limit=4&cursor=${first.next_cursor}`));
    expect([...first.items, ...second.items].map((job) => job.id)).toEqual(jobs.map((job) => job.id));
    expect([first.items.length, second.items.length, second.next_cursor]).toEqual([4, 2, null]);

    const csv = await server.fetch(`/api/imports/${id}/export`, { headers: { accept: "text/csv" } });
    expect([csv.headers.get("content-type"), await csv.text()]).toEqual([
      "text/csv; charset=utf-8",
      expect.stringMatching(/^product_id,name,/),
    ]);
  });

  test("a bad request gets a problem that names the cause, and decides nothing", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site);
    const { id } = await site.make(1);
    const detail = async (status, ...call) => (await problem(server.fetch(...call), status)).detail;
    expect(await detail(404, "/api/jobs/v-00")).toContain("no job v-00");
    expect(await detail(404, "/api/videos")).toContain("openapi.json");
    expect(await detail(405, "/api/imports", { method: "DELETE" })).toContain("POST and GET");
    expect(await detail(400, "/api/jobs?state=gone")).toMatch(/^state: /);
    expect(await detail(400, "/api/jobs?limit=1001")).toMatch(/^limit: /);
    expect(await detail(400, "/api/jobs/%E0%A4%A")).toContain("cannot be read");
    expect(await detail(400, "/api/jobs/reject", { method: "POST", body: "dry_run=true" })).toContain("JSON");
    expect(await detail(400, "/api/jobs/reject", post())).toContain("Name the jobs");
    expect(await detail(400, "/api/jobs/reject", post({ filter: { import: id, prodcut: "P9" } }))).toContain("prodcut");
    expect(await detail(400, "/api/jobs/reject", post({ filter: { import: id }, dryRun: true }))).toContain("dryRun");
    expect(await detail(400, "/api/jobs/reject", post({ action: "redrive" }, { as: "marketing" }))).toContain("action");
    expect(await detail(413, "/api/jobs/reject", post({ note: "x".repeat(11e6) }))).toContain("too large");
    const [video] = await site.jobs({ kind: "video" });
    expect(await detail(409, "/api/jobs/redrive", post({ ids: [video.id] }))).toContain("It is complete");

    const dry = await json(server.fetch("/api/jobs/regenerate?dry_run=true", post({ ids: [video.id] })));
    expect(dry).toMatchObject({ dry_run: true, cost: 0.6 });
    expect([(await site.service.getImport(id)).counts, site.sim.tasks.length]).toEqual([{ complete: 1 }, 1]);
  });
});

describe.concurrent("before an import", () => {
  test("a starter plan, a check and a preview need no Redis, and start nothing", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site, { workers: false });
    const send = async (path, files, accept = "application/json") =>
      server.fetch(`/api${path}`, { ...(await upload(files)), as: "marketing", headers: { accept } });
    const answer = async (name, files) => {
      const { path, output } = ROUTES.find((route) => route.name === name);
      const value = await json(send(path, files));
      expect(output.parse(value)).toEqual(value);
      return value;
    };
    await site.redis.kill();

    const catalog = catalogOf([{ price: "19.90 EUR" }, { price: "ask us" }]);
    const { plan, problem: stop } = await answer("starterPlan", { catalog, plan: null });
    expect([stop, await (await send("/init", { catalog }, "application/yaml")).text()]).toEqual([null, plan]);
    const findings = [{ row: 3, field: "price", action: "skip_row" }];
    expect(await answer("check", { catalog, plan: null })).toMatchObject({ findings, planned: null });
    expect(await answer("check", { catalog, plan })).toMatchObject({ findings, planned: { videos: 1, cost: 0 } });
    expect((await answer("check", { catalog: "foo,bar\n1,2\n" })).findings).toMatchObject([{ action: "stop_import" }]);
    expect((await answer("check", {})).planned).toEqual({ videos: 1, clips: 1, cost: 0.6 });

    const sheet = await answer("preview", { catalog, plan });
    expect(sheet).toMatchObject({ product: "P1", shown: 1, videos: 1 });
    const jpeg = Buffer.from(await (await send("/preview", { catalog, plan }, "image/jpeg")).arrayBuffer());
    expect([jpeg.toString("base64"), (await sharp(jpeg).metadata()).format]).toEqual([sheet.jpeg, "jpeg"]);

    expect((await problem(send("/preview", { plan: null }), 400)).detail).toContain('no file in "plan"');
    expect((await problem(send("/check", { fields: { dry_run: "true" } }), 400)).detail).toContain("dry_run");
    expect((await problem(send("/init", { catalog: "%PDF-1.7" }), 400)).detail).toContain("PDF");
    expect([site.sim.charges, await readdir(`${site.dir}/data`, { recursive: true })]).toEqual([
      0,
      expect.not.arrayContaining([expect.stringMatching(/blobs|upload-/)]),
    ]);
  });
});

describe.concurrent("outages", () => {
  test("with Redis down it answers 503 without waiting for it, and recovers by itself", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site, { workers: false });
    const { id } = await site.submit();
    await site.redis.kill();
    for (const path of [`/api/imports/${id}`, "/api/jobs", "/metrics", "/queues/api/queues", "/"])
      await problem(server.fetch(path), 503);
    await problem(server.fetch("/api/imports", await upload()), 503);
    expect((await problem(server.fetch("/readyz", { as: null }), 503)).detail).toBe("Redis is not ready.");
    await json(server.fetch("/healthz", { as: null }));
    expect((await json(server.fetch("/api/doctor"))).ok).toBe(false);

    await site.redis.restart();
    await untilStatus(server, "/readyz", 200);
    await json(server.fetch(`/api/imports/${id}`));
    await json(server.fetch("/queues/api/queues"));
  });

  test("with no worker, a wiped Redis is rebuilt and never reported as empty", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site, { workers: false });
    const { id } = await json(server.fetch("/api/imports", await upload()), 202);
    await site.redis.client.flushall();
    const answer = await until(
      () => server.fetch("/api/imports"),
      ({ status }) => status !== 503,
    );
    expect((await json(answer)).items.map((item) => item.id)).toEqual([id]);
  });

  test("a Redis that comes back as an older copy is not believed", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site, { workers: false });
    await json(server.fetch("/api/imports"));
    await cp(site.redis.dir, `${site.dir}/backup`, { recursive: true });
    const { id } = await json(server.fetch("/api/imports", await upload()), 202);
    await site.redis.kill();
    await rm(site.redis.dir, { recursive: true });
    await cp(`${site.dir}/backup`, site.redis.dir, { recursive: true });
    await site.redis.restart();
    await json(
      until(
        () => server.fetch(`/api/imports/${id}`),
        ({ status }) => status !== 503,
      ),
    );
  });

  test("a Redis that has gone silent gives 503 too", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site, { workers: false });
    await json(server.fetch("/api/overview"));
    process.kill(site.redis.pid, "SIGSTOP");
    await problem(server.fetch("/api/overview"), 503).finally(() => process.kill(site.redis.pid, "SIGCONT"));
    await untilStatus(server, "/api/overview", 200);
  });

  test("with storage down it is not ready, and one can still look unless Redis is lost too", async ({ open }) => {
    const site = await open();
    const { id } = await site.submit();
    const down = () => Promise.reject(new StorageUnavailable("The bucket at 10.1.2.3 does not answer."));
    const storage = { ...diskStorage(`${site.dir}/data/storage`), read: down, create: down, put: down };
    const server = await serveSite(site, { workers: false, storage });
    expect((await problem(server.fetch("/readyz", { as: null }), 503)).detail).toBe("Storage is not ready.");
    expect((await problem(server.fetch("/v/a/b.mp4", { as: null }), 503)).detail).not.toContain("10.1.2.3");
    expect((await json(server.fetch("/api/imports"))).items[0].id).toBe(id);
    await site.redis.client.flushall();
    await problem(server.fetch("/api/imports"), 503);
  });
});
