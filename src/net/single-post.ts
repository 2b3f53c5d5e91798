import { request } from "node:http";
import type { Socket } from "node:net";
import { messageOf } from "../base/errors.ts";
import { flattenHeaders, type HttpReply, readAtMost, USER_AGENT } from "./messages.ts";
import { type Proxies, proxiedConnector, socketFrom, targetOf } from "./proxy.ts";

/** Well under the five seconds after which the least patient common servers drop an idle connection. */
const FRESH_MS = 3000;

export interface SinglePostOptions {
  headers: Record<string, string>;
  body: Buffer;
  maxBytes: number;
  /** From the first byte written to the last byte read. */
  timeoutMs: number;
}

export type PostResult =
  /** The body is empty where only the status line and headers arrived. */
  | { result: "answered"; reply: HttpReply }
  /** No connection was made, or no tunnel through the proxy, so no byte of the request left. */
  | { result: "unsent"; message: string }
  | { result: "unanswered"; message: string };

/** Never rejects. Calls `onSent` once: when the whole request is with the operating system, or on failing before. */
export type SinglePost = (onSent: () => void) => Promise<PostResult>;

/**
 * Connects for a POST that must not be repeated, and returns the function that sends it.
 *
 * The request gets a new connection of its own. A pooled one may have been closed at the far end, and that
 * failure cannot be told from a lost reply. Connecting ahead keeps the handshake out of the moment of sending.
 * node:http writes it, since it reports when the last byte was handed over and has no way to retry or redirect.
 */
export async function openSinglePost(url: URL, options: SinglePostOptions, proxies: Proxies = {}): Promise<SinglePost> {
  const connect = () => socketFrom(proxiedConnector(proxies), targetOf(url));
  const early = await connect();
  const openedAt = Date.now();
  early.unref();
  const expiry = setTimeout(() => early.destroy(), FRESH_MS).unref();

  return async (onSent) => {
    clearTimeout(expiry);
    let announced = false;
    const announce = () => {
      if (announced) return;
      announced = true;
      onSent();
    };

    try {
      let socket = early;
      // The clock is read too, because a frozen process wakes before its timers fire.
      if (early.readyState !== "open" || early.readableLength > 0 || Date.now() - openedAt > FRESH_MS) {
        early.destroy();
        try {
          socket = await connect();
        } catch (error) {
          return { result: "unsent", message: messageOf(error) };
        }
      }
      try {
        return { result: "answered", reply: await exchange(socket.ref(), url, options, announce) };
      } catch (error) {
        return { result: "unanswered", message: messageOf(error) };
      } finally {
        socket.destroy();
      }
    } finally {
      announce();
    }
  };
}

function exchange(socket: Socket, url: URL, options: SinglePostOptions, onSent: () => void): Promise<HttpReply> {
  return new Promise((resolve, reject) => {
    const post = request({
      createConnection: () => socket,
      method: "POST",
      path: url.pathname + url.search,
      headers: { "user-agent": USER_AGENT, ...options.headers, host: url.host, "content-length": options.body.length },
    });
    const deadline = setTimeout(() => {
      post.destroy(new Error(`No reply within ${options.timeoutMs} ms`));
    }, options.timeoutMs);
    post.on("close", () => clearTimeout(deadline));
    post.on("error", reject);
    post.on("finish", onSent);
    post.on("response", async (response) => {
      // From here on the status stands, whatever happens to the connection.
      post.off("error", reject).on("error", () => response.destroy());
      const body = await readAtMost(options.maxBytes, response).catch(() => Buffer.alloc(0));
      resolve({ status: response.statusCode ?? 0, headers: flattenHeaders(response.headers), body });
    });
    post.end(options.body);
  });
}
