import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import { buildConnector } from "undici";

export class BlockedAddress extends Error {
  constructor(host: string) {
    super(`${host} is a private or local address. If you trust it, add it to REELQUEUE_ALLOW_HOSTS.`);
  }
}

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

/** Only plain unicast is public: mapped, translated and tunnelled IPv6 forms can all hide a private IPv4 address. */
export function isPublicAddress(address: string): boolean {
  const parsed = ipaddr.parse(address);
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(GLOBAL_IPV6));
}

/** The socket connects to the very addresses that were checked, so a name cannot change its answer in between. */
const lookupPublic: LookupFunction = (host, options, callback) => {
  lookup(host, options, (error, found, family) => {
    if (error) return callback(error, found, family);
    const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
    callback(addresses.every(isPublicAddress) ? null : new BlockedAddress(host), found, family);
  });
};

/** Connects to public addresses, and to the hosts (`host` or `host:port`) that the operator allows. */
export function guardedConnector(allowHosts: string[]): buildConnector.connector {
  const allowed = new Set(allowHosts.map((host) => host.trim().toLowerCase()));
  const connectAnywhere = buildConnector({});
  const connectPublic = buildConnector({ lookup: lookupPublic });

  return (target, callback) => {
    const { hostname } = target;
    const bracketed = isIP(hostname) === 6 ? `[${hostname}]` : hostname;
    const port = target.port || (target.protocol === "https:" ? 443 : 80);
    if ([hostname, bracketed, `${bracketed}:${port}`].some((name) => allowed.has(name))) {
      return connectAnywhere(target, callback);
    }
    // A literal address never reaches the lookup.
    if (isIP(hostname) && !isPublicAddress(hostname)) {
      return queueMicrotask(() => callback(new BlockedAddress(`${bracketed}:${port}`), null));
    }
    return connectPublic(target, callback);
  };
}
