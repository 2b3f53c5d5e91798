import dns from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import { buildConnector } from "undici";
import { bracketed, type Proxies, portOf, proxiedConnector } from "./proxy.ts";

export class BlockedAddress extends Error {
  constructor(host: string) {
    super(`${host} is a private or local address. If you trust it, add it to REELQUEUE_ALLOW_HOSTS.`);
  }
}

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
const MOST_ADDRESSES_TRIED = 3;

/** Only plain unicast is public: mapped, translated and tunnelled IPv6 forms can all hide a private IPv4 address. */
export function isPublicAddress(address: string): boolean {
  const parsed = ipaddr.parse(address);
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(GLOBAL_IPV6));
}

/** The socket connects to the very addresses that were checked, so a name cannot change its answer in between. */
const lookupPublic: LookupFunction = (host, options, callback) => {
  dns.lookup(host, options, (error, found, family) => {
    if (error) return callback(error, found, family);
    const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
    callback(addresses.every(isPublicAddress) ? null : new BlockedAddress(host), found, family);
  });
};

/** A proxy is given the addresses that were checked. Given the name, it could resolve it to a private one. */
async function resolvePublic(host: string): Promise<string[]> {
  const found = await dns.promises.lookup(host, { all: true }).catch(({ code }) => {
    throw new Error(
      `${host} cannot be resolved on this machine (${code}), so its address cannot be checked. If you trust it, add it to REELQUEUE_ALLOW_HOSTS, and the proxy will resolve it.`,
    );
  });
  if (!found.every(({ address }) => isPublicAddress(address))) throw new BlockedAddress(host);
  const ipv4First = found.toSorted((a, b) => a.family - b.family);
  return ipv4First.slice(0, MOST_ADDRESSES_TRIED).map(({ address }) => address);
}

/** Connects to public addresses, and to the hosts (`host` or `host:port`) that the operator allows. */
export function guardedConnector(allowHosts: string[], proxies: Proxies): buildConnector.connector {
  const allowed = new Set(allowHosts.map((host) => host.trim().toLowerCase()));
  const connectAnywhere = proxiedConnector(proxies);
  const direct = buildConnector({ lookup: lookupPublic });
  const connectPublic = proxiedConnector(proxies, { direct, resolve: resolvePublic });

  return (target, callback) => {
    const { hostname } = target;
    const authority = `${bracketed(hostname)}:${portOf(target)}`;
    if ([hostname, bracketed(hostname), authority].some((name) => allowed.has(name))) {
      return connectAnywhere(target, callback);
    }
    // A literal address never reaches the lookup.
    if (isIP(hostname) && !isPublicAddress(hostname)) {
      return queueMicrotask(() => callback(new BlockedAddress(authority), null));
    }
    return connectPublic(target, callback);
  };
}
