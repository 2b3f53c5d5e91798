import { execFileSync } from "node:child_process";
import dns from "node:dns";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import tls from "node:tls";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { readConfig } from "../../cli/config.ts";
import { Refusal } from "../../src/base/errors.ts";
import { BlockedAddress, createHttpClient } from "../../src/net/http-client.ts";
import { proxyFor, targetOf } from "../../src/net/proxy.ts";
import { scratchFile } from "../providers/harness.ts";
import { findTool } from "../support/tools.ts";
import { startTunnels } from "./proxy-server.ts";
import { serve } from "./server.ts";

/** Only ever told to the test's proxy, which connects to loopback instead. */
const [PUBLIC, PUBLIC_V6] = ["93.184.216.34", "2606:2800:220:1::1"];
const small = { maxBytes: 1000 };
const post = { headers: {}, body: Buffer.from("{}"), maxBytes: 1000, timeoutMs: 5000 };
const hello = (request, response) => request.resume().on("end", () => response.end("hello"));

/** Each look-up of a name takes its next answer. A direct connection resolves nothing, so none can leave. */
let answers: Record<string, string[][]>;
beforeEach(() => {
  answers = {};
  const notFound = Object.assign(new Error("getaddrinfo ENOTFOUND"), { code: "ENOTFOUND" });
  const lookup = dns.lookup;
  vi.spyOn(dns, "lookup").mockImplementation((host, ...rest) =>
    host === "127.0.0.1" ? lookup(host, ...rest) : process.nextTick(rest.at(-1), notFound),
  );
  vi.spyOn(dns.promises, "lookup").mockImplementation(async (host) => {
    const found = answers[host]?.shift() ?? (await Promise.reject(notFound));
    return found.map((address) => ({ address, family: address.includes(":") ? 6 : 4 }));
  });
  return () => vi.restoreAllMocks();
});

function clientWith(env) {
  const client = createHttpClient(readConfig(env));
  onTestFinished(() => client.close());
  return client;
}

async function behindProxy(handle = hello, env = {}) {
  const origin = await serve(handle);
  const proxy = await startTunnels(origin.port);
  return { origin, proxy, client: clientWith({ HTTP_PROXY: `me:s%40cret@${proxy.host}`, ...env }) };
}

test.for([
  ["https://shop.test", "", "secure"],
  ["http://shop.test", "", "plain"],
  ["http://localhost:9000", "", undefined],
  ["http://127.0.0.2", "", undefined],
  ["http://[::1]", "", undefined],
  ["https://shop.test", "*", undefined],
  ["https://cdn.shop.test", "other, Shop.test", undefined],
  ["https://shop.test", ".shop.test", undefined],
  ["https://workshop.test", "shop.test", "secure"],
  ["https://shop.test", "shop.test:443", undefined],
  ["https://shop.test:8443", "shop.test:443", "secure"],
  ["http://10.1.2.3", "fd00::/8,10.0.0.0/8", undefined],
  ["http://10.1.2.3", "10.2.0.0/16,2.3", "plain"],
  ["http://[fd00::1]", "fd00::1", undefined],
])("%s with NO_PROXY=%s goes through %s", ([url, NO_PROXY, expected]) => {
  const { proxies } = readConfig({
    HTTP_PROXY: "plain:3128",
    HTTPS_PROXY: "x",
    https_proxy: "https://secure",
    NO_PROXY,
  });
  expect(proxyFor(proxies, targetOf(new URL(url)))?.hostname).toBe(expected);
});

test.for(["socks5://me:secret@proxy", "http://me:secret%@proxy"])("refuses %s without quoting it", (HTTPS_PROXY) => {
  expect(() => readConfig({ HTTPS_PROXY })).toThrow(Refusal);
  expect(() => readConfig({ HTTPS_PROXY })).not.toThrow(/secret/);
});

describe("the guard, behind a proxy", () => {
  test("gives the proxy the address that it checked, so a second answer changes nothing", async () => {
    const { origin, proxy, client } = await behindProxy();
    answers["shop.test"] = [[PUBLIC_V6, PUBLIC], ["127.0.0.1"]];
    proxy.refusal = (authority) => authority === `${PUBLIC}:80` && 502;
    expect(String((await client.fetch("http://shop.test/a.jpg", small)).body)).toBe("hello");
    expect(proxy.asked).toEqual([`${PUBLIC}:80`, `[${PUBLIC_V6}]:80`]);
    expect(proxy.logins[0]).toBe(`Basic ${btoa("me:s@cret")}`);
    expect(origin.requests[0].headers.host).toBe("shop.test");
    expect(origin.requests[0].headers).not.toHaveProperty("proxy-authorization");
  });

  test("refuses a private address, written out, behind a name or after a redirect", async () => {
    const { proxy, client } = await behindProxy((_, response) =>
      response.writeHead(302, { location: "http://inner.test/" }).end(),
    );
    answers = { "shop.test": [[PUBLIC]], "inner.test": [["127.0.0.1"]], "mixed.test": [[PUBLIC, "127.0.0.1"]] };
    for (const url of ["http://192.0.2.1/", "http://mixed.test/", "http://shop.test/"])
      await expect(client.fetch(url, small)).rejects.toThrow(BlockedAddress);
    expect(proxy.asked).toEqual([`${PUBLIC}:80`]);
  });

  test("leaves a name to the proxy only if the operator named it", async () => {
    const { proxy, client } = await behindProxy(hello, { REELQUEUE_ALLOW_HOSTS: "photos.test" });
    await expect(client.fetch("http://shop.test/", small)).rejects.toThrow(/cannot be resolved.*REELQUEUE_ALLOW_HOSTS/);
    await client.fetch("http://photos.test/", small);
    await client.fetch("http://api.test:81/", { ...small, trustedOrigin: "http://api.test:81" });
    expect(proxy.asked).toEqual(["photos.test:80", "api.test:81"]);
  });

  test.skipIf(!findTool("openssl"))("checks the certificate against the name, and not the address", async () => {
    const [key, cert] = [await scratchFile(), await scratchFile()];
    const subject = ["-subj", "/CN=shop.test", "-addext", "subjectAltName=DNS:shop.test"];
    const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key];
    execFileSync(findTool("openssl"), ["req", "-x509", ...newKey, "-out", cert, ...subject], { stdio: "ignore" });
    const origin = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, hello).listen(0, "127.0.0.1");
    await once(origin, "listening");
    onTestFinished(() => origin.close().closeAllConnections());
    // NODE_EXTRA_CA_CERTS is read only as a process starts.
    const connect = tls.connect;
    vi.spyOn(tls, "connect").mockImplementation((options) => connect({ ...options, ca: readFileSync(cert) }));
    const proxy = await startTunnels(origin.address().port);
    const client = clientWith({ HTTPS_PROXY: proxy.url });
    answers = { "shop.test": [[PUBLIC]], "other.test": [[PUBLIC]] };

    expect(String((await client.fetch("https://shop.test/", small)).body)).toBe("hello");
    await expect(client.fetch("https://other.test/", small)).rejects.toThrow(/altnames/);
    const send = await client.openSinglePost(new URL("https://shop.test/"), post);
    expect(await send(() => {})).toMatchObject({ result: "answered", reply: { status: 200 } });
    expect(proxy.asked).toEqual([`${PUBLIC}:443`, `${PUBLIC}:443`, "shop.test:443"]);
  });
});

describe("a paid request, behind a proxy", () => {
  const url = new URL("http://api.test/tasks");

  test("is not prepared when the proxy refuses, and the error has no password", async () => {
    const { origin, proxy, client } = await behindProxy();
    proxy.refusal = () => 407;
    await expect(client.openSinglePost(url, post)).rejects.toThrow(
      new Error(`The proxy at ${proxy.host} did not connect to api.test:80: it answered 407`),
    );
    expect(origin.sockets).toEqual([]);
  });

  test("is unsent when its tunnel has closed and the proxy refuses another", async () => {
    const { origin, proxy, client } = await behindProxy();
    const send = await client.openSinglePost(url, post);
    proxy.refusal = () => 502;
    await once(proxy.sockets[0].end(), "close");
    expect(await send(() => {})).toEqual({ result: "unsent", message: expect.stringContaining("answered 502") });
    expect(origin.requests).toEqual([]);
  });

  test("is unanswered, and not repeated, when the tunnel breaks after it", async () => {
    const { origin, proxy, client } = await behindProxy((request) => request.socket.destroy());
    expect((await (await client.openSinglePost(url, post))(() => {})).result).toBe("unanswered");
    expect([origin.requests.length, proxy.asked]).toEqual([1, ["api.test:80"]]);
  });
});
