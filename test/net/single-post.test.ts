import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { openSinglePost } from "../../src/net/single-post.ts";
import { serve } from "./server.ts";

const open = (url, body = Buffer.from("{}")) =>
  openSinglePost(new URL(url), { headers: {}, body, maxBytes: 1000, timeoutMs: 5000 });
const ok = (request, response) => request.resume().on("end", () => response.end("ok"));
/** Two turns of the event loop have a look at the sockets between them. */
const socketsRead = () => setImmediate().then(() => setImmediate());

test("each request has a connection of its own, opened ahead", async () => {
  const { url, host, sockets, requests } = await serve(ok);
  for (const count of [1, 2]) {
    const send = await open(`${url}/path?a=1`);
    await expect.poll(() => sockets.length).toBe(count);
    expect(await send(() => {})).toMatchObject({ result: "answered", reply: { status: 200 } });
  }
  expect(requests.map((request) => sockets.indexOf(request.socket))).toEqual([0, 1]);
  expect(requests[0]).toMatchObject({ url: "/path?a=1", headers: { host, "content-length": "2" } });
});

test.each([
  ["closed", (socket) => socket.destroy()],
  ["reset", (socket) => socket.resetAndDestroy()],
  ["answered unasked", (socket) => socket.write("HTTP/1.1 400 Bad Request\r\n\r\n")],
])("a connection that the server %s in the meantime is replaced", async (_what, spoil) => {
  const { url, sockets, requests } = await serve(ok);
  const send = await open(url);
  await expect.poll(() => sockets.length).toBe(1);
  spoil(sockets[0]);
  await socketsRead();
  expect(await send(() => {})).toMatchObject({ result: "answered", reply: { status: 200 } });
  expect(requests.map((request) => sockets.indexOf(request.socket))).toEqual([1]);
});

test("a connection that waited long is replaced, though no timer has run", async () => {
  const { url, sockets, requests } = await serve(ok);
  const send = await open(url);
  vi.setSystemTime(Date.now() + 4000);
  onTestFinished(() => vi.useRealTimers());
  await send(() => {});
  expect(requests.map((request) => sockets.indexOf(request.socket))).toEqual([1]);
});

test("a request is not reported as sent while part of it is still in this process", async () => {
  const { url, server } = await serve(() => {});
  const onSent = vi.fn();
  const result = (await open(url, Buffer.alloc(64 * 1024 * 1024)))(onSent);
  const [request, response] = await once(server, "request");
  await socketsRead();
  expect(onSent).not.toHaveBeenCalled();
  await once(request.resume(), "end");
  await expect.poll(() => onSent).toHaveBeenCalledOnce();
  response.end();
  expect((await result).result).toBe("answered");
  expect(onSent).toHaveBeenCalledOnce();
});

test("a connection cut during the request is unanswered, and still reported once", async () => {
  const { url, requests } = await serve((request) => request.socket.destroy());
  const onSent = vi.fn();
  expect((await (await open(url, Buffer.alloc(64 * 1024 * 1024)))(onSent)).result).toBe("unanswered");
  expect(onSent).toHaveBeenCalledOnce();
  expect(requests).toHaveLength(1);
});

test("a status stands when its body is cut off", async () => {
  const { url } = await serve((_request, response) => response.writeHead(429).write("{", () => response.destroy()));
  expect(await (await open(url))(() => {})).toMatchObject({ result: "answered", reply: { status: 429 } });
});

test("a failed TLS handshake is known before anything is sent", async () => {
  const { host, requests } = await serve(ok);
  await expect(open(`https://${host}`)).rejects.toThrow();
  expect(requests).toEqual([]);
});
