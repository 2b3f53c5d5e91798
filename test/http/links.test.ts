import { describe, expect, vi } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { catalogOf, localPlanOf, planOf } from "../support/inputs.ts";
import { startMinio } from "../support/minio.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { findTool } from "../support/tools.ts";
import { json, post, problem, upload } from "./support.ts";

const videosOf = async (server) => (await json(server.fetch("/api/jobs?kind=video"))).items;
const feedUrlOf = async (server, { id }) =>
  (await json(server.fetch(`/api/imports/${id}/export?format=meta`))).feed_url;
const textAt = async (url) => (await fetch(url)).text();

describe.concurrent("a video's link", () => {
  test.for(["disk", "S3"])(
    "opens with no token from %s, with Range, HEAD and ETag",
    async (storage, { open, skip, onTestFinished }) => {
      skip(storage === "S3" && !findTool("minio"));
      const minio = storage === "S3" ? await startMinio() : undefined;
      onTestFinished(() => minio?.stop());
      const site = await open({ env: minio?.env });
      const server = await serveSite(site);
      await site.make(1);
      const [{ asset }] = await videosOf(server);
      const whole = await fetch(asset.url);
      const bytes = Buffer.from(await whole.arrayBuffer());
      expect([sha256(bytes), whole.headers.get("content-type")]).toEqual([asset.sha256, "video/mp4"]);
      expect(whole.headers.get("cross-origin-resource-policy")).toBe("cross-origin");
      const etag = whole.headers.get("etag");
      const size = bytes.length;
      const part = async (headers) => {
        const response = await fetch(asset.url, { headers });
        return [response.status, response.headers.get("content-range"), Buffer.from(await response.arrayBuffer())];
      };

      expect(await part({ range: "bytes=10-19" })).toEqual([206, `bytes 10-19/${size}`, bytes.subarray(10, 20)]);
      const tail = [206, `bytes ${size - 5}-${size - 1}/${size}`, bytes.subarray(-5)];
      for (const range of ["bytes=-5", `bytes=${size - 5}-`, `bytes=${size - 5}-${size + 9}`])
        expect(await part({ range, "if-range": etag })).toEqual(tail);
      for (const headers of [
        { range: "bytes=0-1,9-12" },
        { range: "lines=1-2" },
        { range: "bytes=0-1", "if-range": '"old"' },
      ])
        expect(await part(headers)).toEqual([200, null, bytes]);
      expect((await part({ range: `bytes=${size}-` })).slice(0, 2)).toEqual([416, `bytes */${size}`]);
      expect((await part({ "if-none-match": etag, "cache-control": "max-age=0" }))[0]).toBe(304);
      const { headers } = await fetch(asset.url, { method: "HEAD" });
      expect([headers.get("content-length"), headers.get("accept-ranges")]).toEqual([String(size), "bytes"]);
    },
  );

  test("cannot be guessed, outlasts Redis, and ends when the video is rejected", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site);
    await site.make(2);
    const [kept, rejected] = await videosOf(server);
    const [[, , signature, claim], [, , , otherClaim]] = [kept, rejected].map(({ asset }) =>
      new URL(asset.url).pathname.split("/"),
    );
    const feed = `/feeds/${signature}/${claim.replace("mp4", "csv")}`;
    const cutShort = [`/v/${kept.id}.mp4`, "/v/", `/p/${signature}`, `/feeds/${signature}`];
    for (const path of [`/v/${signature}/${otherClaim}`, `/v/x/${claim}`, feed, ...cutShort])
      await problem(server.fetch(path, { as: null }), 404);

    await json(server.fetch("/api/jobs/reject", post({ ids: [rejected.id] })));
    await problem(fetch(rejected.asset.url), 404);
    await site.redis.client.flushall();
    await expect.poll(async () => (await fetch(kept.asset.url, { method: "HEAD" })).status).toBe(200);
    await problem(fetch(rejected.asset.url), 404);
  });
});

describe.concurrent("a feed's link", () => {
  test("is built once while nothing changes, and drops a video that any process has rejected", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site);
    const variants = { a: { camera: "Orbit" }, b: { camera: "Push" } };
    const plan = planOf({ template: { variants }, footage: { prompt: "{{ variant.camera }} {{ product.name }}" } });
    const url = await feedUrlOf(server, await site.make(2, plan));
    const videos = await videosOf(server);
    const listed = async (query = "") => {
      const csv = await textAt(url + query);
      return videos.filter(({ asset }) => csv.includes(asset.url));
    };
    expect(await listed()).toEqual(videos);
    expect(await listed("?variant=b&utm_source=x")).toEqual(videos.filter(({ variant }) => variant === "b"));
    await problem(fetch(`${url}?ratio=wide`), 400);

    const reads = vi.spyOn(server.context.storage, "read");
    const { headers } = await fetch(url);
    expect([reads.mock.calls, headers.get("cache-control")]).toEqual([[], "no-cache"]);
    for (const [place, video] of videos.entries()) {
      const underWay = listed();
      await site.service.decide({ action: "reject", ids: [place % 2 ? video.id : video.clip.id] });
      expect(await listed()).toEqual(videos.slice(place + 1));
      await underWay;
    }
  });

  test("drops a video as soon as a new price is imported, before any worker has seen it", async ({ open }) => {
    const site = await open();
    const server = await serveSite(site, { workers: false });
    const stop = await site.work();
    const plan = localPlanOf({ template: { duration: 1 } });
    const url = await feedUrlOf(server, await site.make(2, plan));
    await stop();
    expect((await textAt(url)).match(/^P\d/gm)).toEqual(["P1", "P2"]);
    await json(server.fetch("/api/imports", await upload({ catalog: catalogOf([{ price: "24.90" }, {}]), plan })), 202);
    expect((await textAt(url)).match(/^P\d/gm)).toEqual(["P2"]);
  });
});
