import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { Conflict, createClient, NotFound, Refusal, Unreachable } from "../../src/client/index.ts";
import { readLocalFiles } from "../../src/client/local-files.ts";
import { serve } from "../net/server.ts";
import { localPlanOf, photoOf } from "../support/inputs.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

async function openWithClient(open, options = {}) {
  const site = await open();
  const server = await serveSite(site, options);
  const client = createClient({ server: `${server.url}/`, token: server.tokens.marketing, actor: "Zoë's script" });
  return { site, server, client, files: { catalog: join(site.dir, "catalog.csv"), plan: join(site.dir, "plan.yaml") } };
}

describe.concurrent("the client", () => {
  test("submits, waits through a restart of Redis, and lists the results", async ({ open }) => {
    const { site, client, files } = await openWithClient(open);
    await site.write(2);
    site.sim.options.latencyMs = Number.POSITIVE_INFINITY;
    const submitted = await client.submit({ ...files, idempotency_key: "monday" });
    const waiting = client.wait(submitted);
    await until(() => site.sim.tasks.length === 2);
    await site.redis.kill();
    await expect(client.overview()).rejects.toThrow(Unreachable);
    await site.redis.restart();
    site.sim.options.latencyMs = 0;

    expect(await waiting).toMatchObject({ counts: { complete: 2 }, sender: "marketing (Zoë's script)" });
    const results = await client.results(submitted.id);
    expect(results.map(({ product_id }) => product_id).sort()).toEqual(["P1", "P2"]);
    expect((await fetch(results[0].asset.url, { method: "HEAD" })).status).toBe(200);
    expect((await client.submit({ ...files, idempotency_key: "monday" })).id).toBe(submitted.id);
    await expect(client.submit({ ...files, idempotency_key: "monday", partial: true })).rejects.toThrow(Conflict);
  });

  test("writes a starter plan, checks it and previews it through the server", async ({ open }) => {
    const { site, client, files } = await openWithClient(open, { workers: false });
    await site.write([{}, { image_url: "gone.jpg" }]);
    await writeFile(files.plan, (await client.starterPlan((await client.read(files)).catalog)).plan);
    const submission = await client.read(files);
    expect(await client.check(submission)).toMatchObject({ findings: [{ row: 3 }], planned: { videos: 1 } });
    await expect(client.read({ ...files, images: "https://shop.example" })).rejects.toThrow("images_base");
    expect(await client.preview(submission)).toMatchObject({ product: "P1", shown: 1 });
    await expect(client.preview(submission, { product: "P2" })).rejects.toThrow(/P2 gets no videos.*no such file/);
  });

  test("uploads the files that catalog and plan name, so the import is the one made locally", async ({ open }) => {
    const { site, client, files } = await openWithClient(open, { workers: false });
    const images = join(site.dir, "media");
    await mkdir(join(images, "Öl & co"), { recursive: true });
    const odd = 'Öl & co/50%22 "x".jpg';
    await copyFile(join(site.dir, "photo.jpg"), join(images, odd));
    // The same path as the logo, in another folder.
    await writeFile(join(images, "photo.jpg"), await photoOf("red"));
    const paths = ["photo.jpg", "./photo.jpg", odd, odd.replace("/", "\\"), "gone/photo.jpg", "../../outside.jpg"];
    await site.write(
      paths.map((image_url) => ({ image_url })),
      localPlanOf({ brand: { logo: "photo.jpg" } }),
    );

    const { submission } = await readLocalFiles({ ...files, images });
    const local = await site.service.importCatalog(submission, { dry_run: true });
    const remote = await client.submit({ ...files, images, dry_run: true });
    expect([remote.diff, remote.findings]).toEqual([local.diff, local.findings]);
    expect([remote.diff.new, remote.finding_counts]).toEqual([4, { image_review: 2, note: 1 }]);
    await expect(client.wait(remote)).rejects.toThrow("dry run");
    // An import under way is found by the hashes of all its files.
    expect((await client.submit({ ...files, images })).id).toBe((await site.service.importCatalog(submission)).id);
  });

  test("throws what the operation threw, and returns a rejected file's import", async ({ open }) => {
    const { site, server, client, files } = await openWithClient(open, { workers: false });
    await site.write("foo,bar\n1,2\n");
    const rejected = await client.wait(await client.submit(files));
    expect([rejected.status, await client.results(rejected)]).toEqual(["rejected", []]);
    await expect(client.exportImport(rejected.id)).rejects.toThrow(Conflict);
    for (const id of ["i-00", "../overview", "..", "", "a?b#c"])
      await expect(client.getImport(id)).rejects.toThrow(NotFound);
    await expect(client.listJobs({ limit: 0 })).rejects.toThrow(Refusal);
    await expect(client.pause("atlas")).rejects.toThrow("needs the operator token");
    await expect(createClient({ server: server.url, token: "wrong" }).overview()).rejects.toThrow(Refusal);
    expect(() => createClient({ server: "localhost:3000", token: "x" })).toThrow("http(s) URL");
    expect(() => createClient({ server: server.url, token: undefined })).toThrow("token is missing");
  });
});

test("the client keeps a base path, follows no redirect, and says when something else answers", async () => {
  const statuses = [200, 302, 502];
  const other = await serve((_request, response) =>
    response.writeHead(statuses.shift(), { location: "/moved" }).end("<html>"),
  );
  const client = createClient({ server: `${other.url}/videos`, token: "x" });
  await expect(client.overview()).rejects.toThrow("not as a reelqueue server does");
  await expect(client.overview()).rejects.toThrow("It redirects to /moved");
  await expect(client.overview()).rejects.toThrow(Unreachable);
  expect(other.requests.map(({ url }) => url)).toEqual(Array(3).fill("/videos/api/overview"));
  other.server.close().closeAllConnections();
  await expect(client.overview()).rejects.toThrow(`Cannot reach the server at ${other.url}`);
});
