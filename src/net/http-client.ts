import { open } from "node:fs/promises";
import { Agent, type Dispatcher, type FormData, request } from "undici";
import { messageOf } from "../base/errors.ts";
import { guardedConnector } from "./addresses.ts";
import { atMost, flattenHeaders, type HttpReply, readAtMost, TooLarge, throwFirst, USER_AGENT } from "./messages.ts";
import { type Proxies, proxiedConnector } from "./proxy.ts";
import { openSinglePost, type SinglePost, type SinglePostOptions } from "./single-post.ts";

export { BlockedAddress } from "./addresses.ts";
export { type HttpReply, TooLarge } from "./messages.ts";

/** A download failed on our side: the local file could not be written. */
export class CannotWrite extends Error {}

const DEFAULT_TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
/** All that a redirect carries to another origin. */
const HARMLESS_HEADERS = new Set(["accept", "user-agent"]);

export interface FetchOptions {
  method?: string;
  headers?: Record<string, string>;
  body?: string | Buffer | FormData;
  maxBytes: number;
  /** For the whole exchange, redirects included. */
  timeoutMs?: number;
  /** The longest silence, before the headers or within the body. */
  idleTimeoutMs?: number;
  signal?: AbortSignal;
  /** An origin that the operator configured. It is reached whatever its address. */
  trustedOrigin?: string;
  /** False returns a redirect as it came. */
  followRedirects?: boolean;
}

export interface DownloadOptions extends Pick<FetchOptions, "maxBytes" | "signal" | "trustedOrigin"> {
  idleTimeoutMs: number;
}

export interface HttpClient {
  /**
   * For untrusted URLs (images, outputs, webhooks): http(s) only; private, loopback, link-local and mapped addresses
   * are refused at connect time, on every redirect too, unless the host is allowed. Reads at most `maxBytes`.
   * Never retries. Redirects are followed for GET only.
   */
  fetch(url: string, options: FetchOptions): Promise<HttpReply>;
  /** Streams an untrusted URL into `file`. Rejects unless the reply is a 200 of its declared length. */
  download(url: string, file: string, options: DownloadOptions): Promise<void>;
  /** Connects for a POST that must not be repeated. Only for an address that the operator configured. */
  openSinglePost(url: URL, options: SinglePostOptions): Promise<SinglePost>;
  close(): Promise<void>;
}

export function createHttpClient({
  allowHosts,
  proxies = {},
}: {
  allowHosts: string[];
  proxies?: Proxies;
}): HttpClient {
  const guarded = new Agent({ connect: guardedConnector(allowHosts, proxies) });
  const trusted = new Agent({ connect: proxiedConnector(proxies) });

  async function respond(
    address: string,
    options: FetchOptions,
  ): Promise<Dispatcher.ResponseData & Pick<HttpReply, "movedTo">> {
    const method = options.method?.toUpperCase() ?? "GET";
    const follows = method === "GET" && options.followRedirects !== false;
    let headers = Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const);
    let url = webUrl(address);

    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await request(url, {
        dispatcher: url.origin === options.trustedOrigin ? trusted : guarded,
        method,
        headers: { "user-agent": USER_AGENT, "accept-encoding": "identity", ...Object.fromEntries(headers) },
        body: options.body,
        signal: options.signal,
        headersTimeout: options.idleTimeoutMs,
        bodyTimeout: options.idleTimeoutMs,
      }).catch(throwFirst);
      const { location, "content-length": length } = response.headers;
      if (!follows || !REDIRECTS.has(response.statusCode) || typeof location !== "string") {
        if (method === "HEAD" || !(Number(length) > options.maxBytes))
          return redirects > 0 ? { ...response, movedTo: url.href } : response;
        discard(response);
        throw new TooLarge(options.maxBytes);
      }
      discard(response);
      const next = webUrl(location, url);
      if (next.origin !== url.origin) headers = headers.filter(([name]) => HARMLESS_HEADERS.has(name));
      url = next;
    }
    throw new Error(`More than ${MAX_REDIRECTS} redirects`);
  }

  return {
    async fetch(url, options) {
      const { timeoutMs = DEFAULT_TIMEOUT_MS, signal } = options;
      signal?.throwIfAborted();
      // Not AbortSignal.any: on Node 20 it leaks on a long-lived signal, and can lose a timeout to garbage collection.
      const stop = new AbortController();
      const forward = () => stop.abort(signal?.reason);
      signal?.addEventListener("abort", forward);
      const deadline = setTimeout(() => stop.abort(new Error(`No complete reply within ${timeoutMs} ms`)), timeoutMs);
      try {
        const { statusCode, headers, body, movedTo } = await respond(url, { ...options, signal: stop.signal });
        const bytes = await readAtMost(options.maxBytes, body);
        return { status: statusCode, headers: flattenHeaders(headers), body: bytes, ...(movedTo && { movedTo }) };
      } finally {
        clearTimeout(deadline);
        signal?.removeEventListener("abort", forward);
      }
    },

    async download(url, file, options) {
      const output = await open(file, "w").catch(cannotWrite);
      try {
        const response = await respond(url, options);
        if (response.statusCode !== 200) {
          discard(response);
          throw new Error(`HTTP ${response.statusCode}`);
        }
        // undici fails a body that ends before its Content-Length or its last chunk.
        for await (const chunk of atMost(options.maxBytes, response.body)) {
          await output.appendFile(chunk).catch(cannotWrite);
        }
      } finally {
        await output.close().catch(cannotWrite);
      }
    },

    openSinglePost: (url, options) => openSinglePost(url, options, proxies),

    async close() {
      await Promise.all([guarded.destroy(), trusted.destroy()]);
    },
  };
}

function webUrl(address: string, base?: URL): URL {
  const url = URL.parse(address, base?.href);
  if (url?.protocol !== "http:" && url?.protocol !== "https:") throw new Error("Not an http or https URL");
  return url;
}

function discard({ body }: Dispatcher.ResponseData): void {
  body.on("error", () => {}).destroy();
}

function cannotWrite(error: unknown): never {
  throw new CannotWrite(messageOf(error));
}
