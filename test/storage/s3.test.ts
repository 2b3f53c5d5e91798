import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Refusal } from "../../src/base/errors.ts";
import { s3Storage } from "../../src/storage/s3.ts";
import { S3Client } from "../../src/storage/s3-client.ts";
import { StorageUnavailable } from "../../src/storage/storage.ts";
import { startMinio } from "../support/minio.ts";
import type { TestS3 } from "../support/s3-server.ts";
import { startSeaweedfs } from "../support/seaweedfs.ts";
import { openSite } from "../support/site.ts";
import { findTool } from "../support/tools.ts";
import { bytes, keysOf, lookups, storageContract } from "./contract.ts";

const tmpDir = mkdtempSync(join(tmpdir(), "rq-s3-"));
const SERVERS = [
  { name: "MinIO", program: "minio", start: startMinio, races: 10 },
  // SeaweedFS makes each loser of a race wait for a second or more.
  { name: "SeaweedFS", program: "weed", start: startSeaweedfs, races: 1 },
].map((server) => ({ ...server, missing: !findTool(server.program) }));

// Both start now, so that SeaweedFS gets ready while MinIO is being tested.
const started = SERVERS.map(({ missing, start }) => (missing ? undefined : start()));

afterAll(async () => {
  for (const server of started) await (await server)?.stop();
  rmSync(tmpDir, { recursive: true });
});

function optionsFor({ env }: TestS3, bucket: string) {
  return { endpoint: env.S3_ENDPOINT, accessKey: env.S3_ACCESS_KEY, secretKey: env.S3_SECRET_KEY, bucket, tmpDir };
}

/** Stands between client and server. `meddle` answers the requests for `key`, and may `forward` them. */
async function startProxy(server: TestS3, key: string, meddle) {
  const proxy = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming);
    const { method, headers, url } = incoming;
    const forward = async () => {
      // On a new connection each time: MinIO may drop the one on which it turned a write down.
      const sent = request(server.env.S3_ENDPOINT + url, { method, headers, agent: false }).end(body);
      const [reply] = await once(sent, "response");
      return { status: reply.statusCode, headers: reply.headers, body: await buffer(reply) };
    };
    const reply = await (url.includes(key) ? meddle(incoming, forward) : forward());
    if (reply) outgoing.writeHead(reply.status, reply.headers).end(reply.body);
    else outgoing.destroy();
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${proxy.address().port}`;
}

async function proxyTo(server: TestS3, key: string, meddle) {
  return s3Storage({ ...optionsFor(server, "proxied"), endpoint: await startProxy(server, key, meddle) });
}

describe.skipIf(SERVERS[0].missing)("faults on the way to MinIO", () => {
  let server: TestS3;
  beforeAll(async () => {
    server = await started[0];
  });

  test("a create whose reply is lost finds out whether it won", async () => {
    const storage = await proxyTo(server, "lost", async ({ method }, forward) => {
      const reply = await forward();
      return method === "PUT" ? undefined : reply;
    });
    expect(await storage.create("lost", bytes("first"))).toBe(true);
    expect(await storage.create("lost", bytes("second"))).toBe(false);
  });

  test("a create that lands late is known as its own when the resend is turned down", async () => {
    const held = [];
    const storage = await proxyTo(server, "late", async ({ method }, forward) => {
      if (method !== "PUT") return forward();
      if (held.push(forward) === 1) return undefined;
      await held[0]();
      return forward();
    });
    expect(await storage.create("late", bytes("mine"))).toBe(true);
    expect(held).toHaveLength(2);
  });

  test("a passing 503 is retried quietly, and a lasting one is an outage", async () => {
    const warn = vi.spyOn(console, "warn");
    let refusals = 2;
    const storage = await proxyTo(server, "busy", (_, forward) => (refusals-- > 0 ? { status: 503 } : forward()));
    expect(await storage.create("busy", bytes("x"))).toBe(true);
    refusals = Number.POSITIVE_INFINITY;
    await expect(storage.create("busy", bytes("y"))).rejects.toThrow(/HTTP 503/);
    expect(warn).not.toHaveBeenCalled();
  });

  test("a download that is cut short is never taken for the object", async () => {
    const storage = await proxyTo(server, "cut", async ({ method }, forward) => {
      const reply = await forward();
      if (method !== "GET") return reply;
      return { ...reply, headers: { ...reply.headers, connection: "close" }, body: reply.body.subarray(0, 3) };
    });
    await storage.put("cut", bytes("0123456789"));
    await expect(storage.read("cut")).rejects.toThrow(StorageUnavailable);
    await expect(storage.withFile("cut", async () => {})).rejects.toThrow(StorageUnavailable);
  });

  test("a server that ignores If-None-Match is refused by workers and by doctor", async () => {
    const plain = s3Storage(optionsFor(server, "proxied"));
    const endpoint = await startProxy(server, "probes/", async ({ method, url }, forward) => {
      if (method === "PUT") await plain.remove(url.replace("/proxied/", ""));
      return forward();
    });
    const site = await openSite({ env: { ...server.env, S3_ENDPOINT: endpoint, S3_BUCKET: "proxied" } });
    onTestFinished(site.close);
    await site.submit();
    for (const args of [["worker"], ["serve", "--port", "0"], ["run", ...(await site.write(2))], ["doctor"]]) {
      const { status, stdout, stderr } = await site.cli(...args);
      expect([status, stdout + stderr], args[0]).toEqual([2, expect.stringContaining("cannot stop a double charge")]);
    }
    expect(site.sim.calls("submit")).toEqual([]);
  });

  test("a killed server is an outage, and has every object when it is back", async () => {
    const [used, unused] = [s3Storage(optionsFor(server, "killed")), s3Storage(optionsFor(server, "killed"))];
    await used.create("jobs/1/intent", bytes("first"));
    await server.kill();
    const calls = [...lookups(used, "jobs/1/intent"), ...lookups(unused, "jobs/1/intent")];
    await Promise.all(calls.map((call) => expect(call()).rejects.toThrow(StorageUnavailable)));
    await server.restart();
    expect(await used.create("jobs/1/intent", bytes("second"))).toBe(false);
    expect(String(await unused.read("jobs/1/intent"))).toBe("first");
  });
});

for (const [index, { name, missing, races }] of SERVERS.entries()) {
  describe.skipIf(missing)(name, () => {
    let server: TestS3;
    beforeAll(async () => {
      server = await started[index];
    });

    storageContract({
      races,
      keepsEmptyFolders: name === "SeaweedFS",
      open: (place) => s3Storage({ ...optionsFor(server, place), prefix: "team/videos" }),
      async destroy(place) {
        const client = new S3Client(optionsFor(server, place));
        for await (const object of client.listObjectsV2(place, "", true)) await client.removeObject(place, object.name);
        await client.removeBucket(place);
      },
    });

    test("objects have their content type and address, and lent files are cleared away", async () => {
      const options = optionsFor(server, "typed");
      const storage = s3Storage({ ...options, prefix: "shop/" });
      await storage.putFile("videos/v.mp4", import.meta.filename);
      const { metaData } = await new S3Client(options).statObject("typed", "shop/videos/v.mp4");
      expect(metaData["content-type"]).toBe("video/mp4");
      expect(storage.uri("videos/v.mp4")).toBe("s3://typed/shop/videos/v.mp4");
      expect(await keysOf(s3Storage({ ...options, prefix: "sho" }), "")).toEqual([]);
      expect(await storage.withFile("videos/v.mp4", async () => readdirSync(tmpDir))).toHaveLength(1);
      expect(readdirSync(tmpDir)).toEqual([]);
    });

    test("a wrong key is an outage that names its cause", async () => {
      const storage = s3Storage({ ...optionsFor(server, "locked"), secretKey: "not-the-secret" });
      await expect(storage.read("a")).rejects.toThrow(StorageUnavailable);
      await expect(storage.read("a")).rejects.toThrow(/SignatureDoesNotMatch|AccessDenied/);
    });

    test("a frozen server is an outage", async () => {
      const storage = s3Storage({ ...optionsFor(server, "frozen"), timeoutMs: 200 });
      process.kill(server.pid, "SIGSTOP");
      onTestFinished(() => process.kill(server.pid, "SIGCONT"));
      await expect(storage.read("a")).rejects.toThrow(/no answer in 0.2 s/);
    });
  });
}

test.for([
  { endpoint: "localhost:9000" },
  { endpoint: "http://localhost:9000/bucket" },
  { endpoint: "http://key:secret@localhost:9000" },
  { bucket: "my videos" },
  { prefix: "../up" },
])("refuses %o", (wrong) => {
  const options = { endpoint: "http://localhost:9000", bucket: "videos", accessKey: "a", secretKey: "b", tmpDir };
  expect(() => s3Storage({ ...options, ...wrong })).toThrow(Refusal);
});
