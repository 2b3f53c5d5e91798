import * as http from "node:http";
import * as https from "node:https";
import type { Socket } from "node:net";
import { type Proxies, proxiedConnector } from "../net/proxy.ts";
import { OutOfTime, Throttled } from "./s3-retries.ts";

interface TransportOptions {
  protocol: string;
  timeoutMs: number;
  proxies: Proxies;
  /** Has the last word on each request's headers. */
  finalHeaders?(request: https.RequestOptions): http.OutgoingHttpHeaders;
}

/** As Node's global agent has it. */
const POOL = { keepAlive: true, timeout: 5000 };

/** What the minio client sends through: node:http with a timeout and the proxy, and passing faults as errors. */
export function s3Transport({ protocol, timeoutMs, proxies, finalHeaders }: TransportOptions) {
  const web = protocol === "https:" ? https : http;
  const agent = proxies.http || proxies.https ? proxied(new web.Agent(POOL), protocol, proxies) : web.globalAgent;

  const request = (options: https.RequestOptions, onResponse: (response: http.IncomingMessage) => void) => {
    const headers = finalHeaders?.(options) ?? options.headers;
    const outgoing = web.request({ ...options, headers, agent, timeout: timeoutMs }, (response) => {
      const status = response.statusCode ?? 0;
      // The client would leave such a reply unread, and its socket open.
      if (status === 429) return void outgoing.destroy(new Throttled("HTTP 429"));
      if (status >= 499 || status === 408) return void outgoing.destroy(new Error(`HTTP ${status}`));
      // A server that turns a write down may not have read its body, and then garbles the connection's next request.
      if (options.method === "PUT" && status !== 200) outgoing.shouldKeepAlive = false;
      onResponse(response);
    });
    return outgoing.on("timeout", () => outgoing.destroy(new OutOfTime(`no answer in ${timeoutMs / 1000} s`)));
  };
  return { request: request as typeof http.request };
}

function proxied(agent: http.Agent, protocol: string, proxies: Proxies): http.Agent {
  const connect = proxiedConnector(proxies);
  const createConnection = (
    { host, port, servername }: { host: string; port: number; servername?: string },
    done: (error: Error | null, socket: Socket | null) => void,
  ) => void connect({ protocol, hostname: host, port: String(port), servername }, done);
  return Object.assign(agent, { createConnection });
}
