import { isIP, type Socket } from "node:net";
import { Cluster, Redis, type RedisOptions } from "ioredis";
import { Refusal, Unreachable } from "../../base/errors.ts";
import { parseRedisUrl, type RedisAddress } from "./url.ts";

export type RedisClient = Redis | Cluster;

const FIRST_CONNECTION_MS = 3000;
/** Leaves time to try a second sentinel or cluster node within the first connection's limit. */
const SILENT_SEED_MS = 1000;
const IMPATIENT_REPLY_MS = 5000;
/** Three times BullMQ's longest blocking read, so only a dead connection stays silent for this long. */
const PATIENT_REPLY_MS = 30_000;

/** A busy turn is sent in parts, so that Redis works on one while the next is being written. */
const BATCH_BYTES = 8192;

const BAD_LOGIN = /\b(WRONGPASS|NOAUTH)\b/;
const OUTAGE_REPLY = /^(LOADING|BUSY|READONLY|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|NOREPLICAS|MISCONF) /;
/** ioredis throws these as plain errors, so only their text tells them apart. */
const OUTAGE_MESSAGES = [
  "Connection is closed",
  "Stream isn't writeable",
  "Command timed out",
  "Command aborted due to connection close",
  "Socket timeout",
  "Reached the max retries per request",
  "All sentinels are unreachable",
  "Cluster isn't ready",
  "Failed to refresh slots cache",
  "None of startup nodes is available",
  "Too many Cluster redirections",
];

export class RedisUnreachable extends Unreachable {}

/**
 * Resolves once Redis answers, and from then on reconnects for ever. During an outage a patient client keeps its
 * commands and sends them later; an impatient one fails them at once.
 */
export async function connectRedis(url: string, options: { patient: boolean }): Promise<RedisClient> {
  const address = parseRedisUrl(url);
  const client = createClient(address, options.patient);
  if (client instanceof Redis) client.on("connect", () => writeInBatches(client.stream));
  let timer: NodeJS.Timeout | undefined;
  try {
    await new Promise((resolve, reject) => {
      timer = setTimeout(() => reject(new Error(`no answer in ${FIRST_CONNECTION_MS / 1000} s`)), FIRST_CONNECTION_MS);
      client.once("ready", resolve);
      // These listeners stay, which keeps later outages from being unhandled errors.
      client.on("error", reject);
      client.on("node error", (error: Error) => BAD_LOGIN.test(error.message) && reject(error));
    });
    return client;
  } catch (error) {
    client.disconnect();
    throw explain(error as Error, address);
  } finally {
    clearTimeout(timer);
  }
}

/** Whether a command failed because Redis could not serve it just now, and not for anything in the command. */
export function isRedisOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  if (error instanceof RedisUnreachable || OUTAGE_REPLY.test(error.message)) return true;
  return OUTAGE_MESSAGES.some((text) => error.message.startsWith(text));
}

export function isRedisFull(error: unknown): boolean {
  return error instanceof Error && error.message.startsWith("OOM ");
}

/**
 * Commands of one turn of the event loop leave together, so Redis syncs them together. ioredis's own auto-pipelining
 * would do that too, but its pipelines cannot recover from NOSCRIPT.
 */
function writeInBatches(socket: Socket): void {
  const write = socket.write.bind(socket) as (...args: unknown[]) => boolean;
  socket.write = (...args: unknown[]) => {
    if (socket.writableLength > BATCH_BYTES) socket.uncork();
    if (!socket.writableCorked) {
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    return write(...args);
  };
}

function reconnectDelay(tries: number): number {
  return Math.min(tries * 50, 1000);
}

function createClient(address: RedisAddress, patient: boolean): RedisClient {
  const tls = address.tls ? {} : undefined;
  const perNode = {
    username: address.username,
    password: address.password,
    tls,
    connectTimeout: FIRST_CONNECTION_MS,
    // ioredis keeps the process alive this long after `disconnect`, when the socket was closed already.
    disconnectTimeout: 100,
    maxRetriesPerRequest: patient ? null : 0,
    socketTimeout: patient ? PATIENT_REPLY_MS : IMPATIENT_REPLY_MS,
    commandTimeout: patient ? undefined : IMPATIENT_REPLY_MS,
  } satisfies RedisOptions;
  const standalone = {
    ...perNode,
    enableOfflineQueue: patient,
    retryStrategy: reconnectDelay,
    // After a failover the old master is a replica. 1 reconnects; 2 also sends the command again.
    reconnectOnError: (error) => error.message.startsWith("READONLY") && (patient ? 2 : 1),
  } satisfies RedisOptions;

  switch (address.topology) {
    case "socket":
      return new Redis({ ...standalone, path: address.path });
    case "single": {
      const { host, port } = address.node;
      // Hosted Redis routes by the TLS server name, which Node sends only when told to.
      const servername = isIP(host) ? undefined : host;
      return new Redis({ ...standalone, host, port, db: address.db, tls: tls && { servername } });
    }
    case "sentinel":
      return new Redis({
        ...standalone,
        sentinels: address.nodes,
        name: address.master,
        db: address.db,
        sentinelUsername: address.username,
        sentinelPassword: address.password,
        sentinelTLS: tls,
        enableTLSForSentinelMode: address.tls,
        connectTimeout: SILENT_SEED_MS,
        sentinelCommandTimeout: SILENT_SEED_MS,
        sentinelRetryStrategy: reconnectDelay,
        sentinelReconnectStrategy: reconnectDelay,
        failoverDetector: true,
      });
    case "cluster":
      return new Cluster(address.nodes, {
        redisOptions: perNode,
        enableOfflineQueue: patient,
        clusterRetryStrategy: reconnectDelay,
        slotsRefreshTimeout: SILENT_SEED_MS,
        // A try at a node that is down counts as a redirection.
        maxRedirections: patient ? Number.MAX_SAFE_INTEGER : 4,
        retryDelayOnMoved: 20,
        // Certificates name hosts, so the names must reach TLS unresolved.
        dnsLookup: (host, done) => done(null, host),
      });
  }
}

function explain(error: Error & { lastNodeError?: Error; code?: string }, address: RedisAddress): Error {
  // Node's error for a name with several addresses has a code and no message.
  const reason = (error.lastNodeError?.message ?? (error.message || String(error.code))).replace(/\.$/, "");
  const redis = `Redis at ${address.label}`;
  if (BAD_LOGIN.test(reason)) {
    const problem = address.password ? "refused the user name or password" : "asks for a password";
    return new Refusal(`${redis} ${problem}. Check REDIS_URL.`);
  }
  if (/DB index is out of range|cluster support disabled|SELECT is not allowed/.test(reason)) {
    return new Refusal(`${redis} does not fit REDIS_URL: ${reason}.`);
  }
  // A server that does not know a command quotes its arguments, and those of a login hold the password.
  const safeReason = address.password ? reason.replaceAll(address.password, "…") : reason;
  return new RedisUnreachable(`Cannot reach ${redis} (${safeReason}). Check that it is running, and REDIS_URL.`);
}
