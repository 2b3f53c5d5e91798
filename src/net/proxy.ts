import { request } from "node:http";
import { isIP, type Socket } from "node:net";
import ipaddr from "ipaddr.js";
import { buildConnector } from "undici";
import { messageOf } from "../base/errors.ts";
import { throwFirst, USER_AGENT } from "./messages.ts";

/** HTTP_PROXY and HTTPS_PROXY as URLs, and the entries of NO_PROXY. */
export interface Proxies {
  http?: string;
  https?: string;
  except?: string[];
}

type Connector = buildConnector.connector;
type Target = Pick<buildConnector.Options, "protocol" | "host" | "hostname" | "port">;

const TUNNEL_TIMEOUT_MS = 10_000;

const connectDirectly = buildConnector({});

export function targetOf({ protocol, host, hostname, port }: URL): Target {
  return { protocol, host, hostname: hostname.replace(/^\[|\]$/g, ""), port };
}

export function portOf({ protocol, port }: Target): string {
  return String(port || (protocol === "https:" ? 443 : 80));
}

export function bracketed(host: string): string {
  return isIP(host) === 6 ? `[${host}]` : host;
}

export function socketFrom(connector: Connector, target: buildConnector.Options): Promise<Socket> {
  return new Promise<Socket>((resolve, reject) => {
    connector(target, (error, socket) => (error ? reject(error) : resolve(socket)));
  }).catch(throwFirst);
}

/** Loopback is never proxied: the proxy would take it to mean its own machine. */
export function proxyFor({ http, https, except = [] }: Proxies, target: Target): URL | undefined {
  const proxy = target.protocol === "https:" ? https : http;
  const { hostname } = target;
  if (!proxy || hostname === "localhost") return undefined;
  if (isIP(hostname) && ipaddr.process(hostname).range() === "loopback") return undefined;
  return except.some((entry) => covers(entry.toLowerCase(), target)) ? undefined : new URL(proxy);
}

/** An entry of NO_PROXY is `*`, a range of addresses, or a host or domain with or without a port. */
function covers(entry: string, target: Target): boolean {
  const { hostname } = target;
  if (entry === "*") return true;
  if (ipaddr.isValidCIDR(entry)) {
    const [address, range] = [isIP(hostname) ? ipaddr.parse(hostname) : undefined, ipaddr.parseCIDR(entry)];
    return address?.kind() === range[0].kind() && address.match(range);
  }
  const domain = entry.replace(/^\*?\./, "");
  const names = [hostname, bracketed(hostname), `${bracketed(hostname)}:${portOf(target)}`];
  return names.some((name) => name === domain || (!isIP(hostname) && name.endsWith(`.${domain}`)));
}

interface Route {
  /** For a target that has no proxy. */
  direct?: Connector;
  /** What to ask the proxy for, in turn. By default it is the name, which the proxy resolves. */
  resolve?(hostname: string): Promise<string[]>;
}

/**
 * Connects through the target's proxy, if it has one. It tunnels plain HTTP too. So a failure at the proxy is a
 * failure to connect, no byte of a request has left by then, and the proxy's answer is never taken for the server's.
 */
export function proxiedConnector(proxies: Proxies, { direct = connectDirectly, resolve }: Route = {}): Connector {
  async function connectThrough(proxy: URL, target: buildConnector.Options): Promise<Socket> {
    const socket = await firstTunnel(proxy, (await resolve?.(target.hostname)) ?? [target.hostname], portOf(target));
    if (target.protocol !== "https:") return socket;
    // The certificate is checked against the target's name, whichever address the tunnel leads to.
    return socketFrom(connectDirectly, { ...target, httpSocket: socket }).catch((error) => {
      socket.destroy();
      throw error;
    });
  }

  return (target, callback) => {
    const proxy = proxyFor(proxies, target);
    if (!proxy) return direct(target, callback);
    connectThrough(proxy, target).then(
      (socket) => callback(null, socket),
      (error) => callback(error, null),
    );
  };
}

async function firstTunnel(proxy: URL, hosts: string[], port: string): Promise<Socket> {
  let failure: string | undefined;
  for (const host of hosts) {
    const authority = `${bracketed(host)}:${port}`;
    try {
      return await tunnel(proxy, authority);
    } catch (error) {
      failure ??= `The proxy at ${proxy.host} did not connect to ${authority}: ${messageOf(error)}`;
    }
  }
  throw new Error(failure);
}

async function tunnel(proxy: URL, authority: string): Promise<Socket> {
  const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString("base64");
  const authorization = proxy.username && { "proxy-authorization": `Basic ${login}` };
  const socket = await socketFrom(connectDirectly, targetOf(proxy));
  return new Promise((resolve, reject) => {
    const connect = request({
      createConnection: () => socket,
      method: "CONNECT",
      path: authority,
      headers: { host: authority, connection: "keep-alive", "user-agent": USER_AGENT, ...authorization },
    });
    const deadline = setTimeout(() => fail(new Error(`no answer in ${TUNNEL_TIMEOUT_MS / 1000} s`)), TUNNEL_TIMEOUT_MS);
    const fail = (error: Error) => {
      clearTimeout(deadline);
      socket.destroy();
      reject(error);
    };
    connect.on("error", fail).on("connect", ({ statusCode = 0 }, _socket, rest) => {
      // No web server speaks first, so any further byte is the proxy's own.
      if (statusCode < 200 || statusCode > 299 || rest.length > 0) return fail(new Error(`it answered ${statusCode}`));
      clearTimeout(deadline);
      resolve(socket);
    });
    connect.end();
  });
}
