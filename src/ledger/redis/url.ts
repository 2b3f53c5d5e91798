import { Refusal } from "../../base/errors.ts";

export interface RedisNode {
  host: string;
  port: number;
}

export type RedisAddress = {
  /** The URL without its credentials, for messages. */
  label: string;
  tls: boolean;
  username?: string;
  password?: string;
} & (
  | { topology: "socket"; path: string }
  | { topology: "single"; node: RedisNode; db: number }
  | { topology: "cluster"; nodes: RedisNode[] }
  | { topology: "sentinel"; nodes: RedisNode[]; master: string; db: number }
);

// `URL` cannot parse a list of hosts.
const NETWORK_URL = /^(?<scheme>rediss?(?:\+(?<mode>cluster|sentinel))?):\/\/(?:(?<login>.*)@)?(?<place>[^@?#]+)$/;
const NODE = /^(?:\[(?<ipv6>[\da-f:.]+)\]|(?<name>[\w.-]+))(?::(?<port>\d+))?$/i;

export function parseRedisUrl(url: string): RedisAddress {
  if (url.startsWith("unix:///")) {
    return { topology: "socket", label: url, tls: false, path: decoded(url.slice("unix://".length)) };
  }
  const { scheme, mode, login = "", place } = NETWORK_URL.exec(url)?.groups ?? {};
  if (!scheme || !place) {
    throw badUrl(
      "it must look like redis://[:password@]host:6379[/db], rediss://…, unix:///path, " +
        "redis+cluster://host:port,host:port or redis+sentinel://host:port,host:port/master-name",
    );
  }
  const [username = "", ...password] = login.split(":");
  const common = {
    label: `${scheme}://${place}`,
    tls: scheme.startsWith("rediss"),
    username: decoded(username) || undefined,
    password: decoded(password.join(":")) || undefined,
  };
  const [hosts = "", ...path] = place.replace(/\/$/, "").split("/");
  const nodes = (defaultPort: number) => hosts.split(",").map((text) => parseNode(text, defaultPort));

  if (mode === "cluster") {
    if (parseDatabase(path) !== 0) throw badUrl("a cluster has only database 0");
    return { ...common, topology: "cluster", nodes: nodes(6379) };
  }
  if (mode === "sentinel") {
    const [master, ...rest] = path;
    if (!master) throw badUrl("it must end in the master's name, as in redis+sentinel://host:26379/mymaster");
    return { ...common, topology: "sentinel", nodes: nodes(26379), master: decoded(master), db: parseDatabase(rest) };
  }
  if (hosts.includes(",")) throw badUrl("several hosts need redis+cluster:// or redis+sentinel://");
  return { ...common, topology: "single", node: parseNode(hosts, 6379), db: parseDatabase(path) };
}

function parseNode(text: string, defaultPort: number): RedisNode {
  const parts = NODE.exec(text)?.groups;
  const host = parts?.ipv6 ?? parts?.name;
  const port = Number(parts?.port ?? defaultPort);
  if (!host || port < 1 || port > 65_535) throw badUrl("a host must be a name or an address, with a port up to 65535");
  return { host, port };
}

function parseDatabase(path: string[]): number {
  const text = path.join("/");
  if (!/^\d{0,9}$/.test(text)) throw badUrl("the database after the last / must be a number");
  return Number(text);
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw badUrl("a % in it must be written as %25");
  }
}

/** Never quotes the URL: in a malformed one, any part may be the password. */
function badUrl(reason: string): Refusal {
  return new Refusal(`REDIS_URL is not valid: ${reason}.`);
}
