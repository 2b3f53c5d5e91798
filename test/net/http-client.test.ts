import { getEventListeners, once } from "node:events";
import { readFile } from "node:fs/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { BlockedAddress, CannotWrite, createHttpClient, TooLarge } from "../../src/net/http-client.ts";
import { scratchFile } from "../providers/harness.ts";
import { serve } from "./server.ts";

const small = { maxBytes: 1000 };
const hello = (_request, response) => response.end("hello");
const redirectTo = (location) => (_request, response) => response.writeHead(302, { location }).end();

function clientAllowing(...allowHosts) {
  const client = createHttpClient({ allowHosts });
  onTestFinished(() => client.close());
  return client;
}

describe("the guard", () => {
  test.each(["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])(
    "refuses loopback written as %s, without connecting",
    async (host) => {
      const { port, sockets } = await serve(hello);
      const error = await clientAllowing()
        .fetch(`http://${host}:${port}/`, small)
        .catch((error) => error);
      expect(error).toBeInstanceOf(BlockedAddress);
      expect(error.message).toContain(new URL(`http://${host}`).hostname);
      expect(error.message).toContain("REELQUEUE_ALLOW_HOSTS");
      expect(sockets).toEqual([]);
    },
  );

  test("allows a host on any port, or on one", async () => {
    const [first, second] = [await serve(hello), await serve(hello)];
    expect((await clientAllowing("127.0.0.1").fetch(second.url, small)).body.toString()).toBe("hello");
    expect((await clientAllowing(" LocalHost ").fetch(`http://localhost:${first.port}`, small)).status).toBe(200);
    expect((await clientAllowing(first.host).fetch(first.url, small)).status).toBe(200);
    await expect(clientAllowing(first.host).fetch(second.url, small)).rejects.toThrow(BlockedAddress);
  });

  test("judges a redirect anew, from an allowed host and from a trusted origin", async () => {
    const inner = await serve(hello);
    const outer = await serve(redirectTo(inner.url));
    await expect(clientAllowing(outer.host).fetch(outer.url, small)).rejects.toThrow(BlockedAddress);
    const trusting = { ...small, trustedOrigin: outer.url };
    await expect(clientAllowing().fetch(outer.url, trusting)).rejects.toThrow(inner.host);
    expect(inner.sockets).toEqual([]);
  });

  test("does not lend a trusted connection to an untrusted call", async () => {
    const { url } = await serve(hello);
    const client = clientAllowing();
    await client.fetch(url, { ...small, trustedOrigin: url });
    await expect(client.fetch(url, small)).rejects.toThrow(BlockedAddress);
  });

  test.each(["file:///photo.jpg", "data:text/plain,hi", "photo.jpg"])("refuses %s, also as a redirect", async (url) => {
    await expect(clientAllowing().fetch(url, small)).rejects.toThrow("http or https");
    if (!url.includes(":")) return;
    const outer = await serve(redirectTo(url));
    await expect(clientAllowing(outer.host).fetch(outer.url, small)).rejects.toThrow("http or https");
  });
});

describe("fetch", () => {
  test("carries no credentials to another origin", async () => {
    const inner = await serve(hello);
    const outer = await serve(redirectTo(inner.url));
    const headers = { Authorization: "Bearer secret", "X-Token": "secret", Accept: "image/*" };
    expect((await clientAllowing("127.0.0.1").fetch(outer.url, { ...small, headers })).status).toBe(200);
    expect(outer.requests[0].headers.authorization).toBe("Bearer secret");
    expect(inner.requests[0].headers.accept).toBe("image/*");
    expect(JSON.stringify(inner.requests[0].headers)).not.toContain("secret");
  });

  test("returns the redirect of a POST, and gives up on a loop", async () => {
    const { url, requests } = await serve(redirectTo("/again"));
    const client = clientAllowing("127.0.0.1");
    expect((await client.fetch(url, { ...small, method: "POST", body: "x" })).status).toBe(302);
    expect(requests).toHaveLength(1);
    await expect(client.fetch(url, small)).rejects.toThrow("redirects");
  });

  test("does not retry", async () => {
    const { url, requests } = await serve((request) => request.socket.destroy());
    await expect(clientAllowing("127.0.0.1").fetch(url, small)).rejects.toThrow();
    expect(requests).toHaveLength(1);
  });

  test("stops at the size limit, declared or not, without waiting for the end", async () => {
    const client = clientAllowing("127.0.0.1");
    const exact = await serve((_request, response) => response.end(Buffer.alloc(1000)));
    const declared = await serve((_request, response) =>
      response.writeHead(200, { "content-length": 1001 }).write("x"),
    );
    const endless = await serve((_request, response) => response.write(Buffer.alloc(1001)));
    expect((await client.fetch(exact.url, small)).body).toHaveLength(1000);
    await expect(client.fetch(declared.url, small)).rejects.toThrow(TooLarge);
    await expect(client.fetch(endless.url, small)).rejects.toThrow(TooLarge);
  });

  test("ends on its timeout or its signal, in the body too", async () => {
    const { url, server } = await serve((_request, response) => response.write("x"));
    const client = clientAllowing("127.0.0.1");
    const stop = new AbortController();
    await expect(client.fetch(url, { ...small, timeoutMs: 30, signal: stop.signal })).rejects.toThrow("30 ms");
    expect(getEventListeners(stop.signal, "abort")).toEqual([]);
    server.once("request", () => stop.abort(new Error("shutting down")));
    await expect(client.fetch(url, { ...small, signal: stop.signal })).rejects.toThrow("shutting down");
  });
});

describe("download", () => {
  const limits = { maxBytes: 10_000_000, idleTimeoutMs: 5000 };

  test("writes while the body is still coming", async () => {
    const half = Buffer.alloc(2_000_000, "ab");
    const { url, server } = await serve((_request, response) => response.write(half));
    const file = await scratchFile();
    const done = clientAllowing("127.0.0.1").download(url, file, limits);
    const [, response] = await once(server, "request");
    await expect.poll(async () => (await readFile(file)).length).toBe(half.length);
    response.end(half);
    await done;
    expect((await readFile(file)).equals(Buffer.concat([half, half]))).toBe(true);
  });

  test.each([
    [
      "a short body",
      (response) => response.writeHead(200, { "content-length": 9 }).write("1234", () => response.destroy()),
    ],
    [
      "a short body that is closed politely",
      (response) => response.socket.end("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 9\r\n\r\n1234"),
    ],
    ["a missing last chunk", (response) => response.write("1234", () => response.socket.end())],
    [
      "a missing last chunk on a closing connection",
      (response) => response.writeHead(200, { connection: "close" }).write("1234", () => response.socket.end()),
    ],
    ["a part", (response) => response.writeHead(206).end("1234")],
    ["too much", (response) => response.write(Buffer.alloc(101))],
  ])("rejects %s", async (_what, answer) => {
    const { url } = await serve((_request, response) => answer(response));
    const download = clientAllowing("127.0.0.1").download(url, await scratchFile(), { ...limits, maxBytes: 100 });
    await expect(download).rejects.toThrow();
  });

  test("gives up on silence", async () => {
    const { url } = await serve((_request, response) => response.write("x"));
    const download = clientAllowing("127.0.0.1").download(url, await scratchFile(), { ...limits, idleTimeoutMs: 50 });
    await expect(download).rejects.toThrow("Timeout");
  });

  test("tells a local fault from a remote one", async () => {
    const { url } = await serve(hello);
    const file = `${await scratchFile()}/in-a-missing-folder`;
    await expect(clientAllowing("127.0.0.1").download(url, file, limits)).rejects.toThrow(CannotWrite);
  });
});
