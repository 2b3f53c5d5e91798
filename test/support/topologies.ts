import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Redis } from "ioredis";
import { answers, startRedis } from "./redis.ts";
import { freePort, startServer } from "./server-process.ts";
import { requireTool } from "./tools.ts";
import { until } from "./until.ts";

/* Other ways to run Redis. Each gives the variables that reach it, and takes the way to have its servers stopped. */

type OnClose = (close: () => unknown) => void;

export const PASSWORD = "p@ss/w:rd#1";
export const LOGIN = `:${encodeURIComponent(PASSWORD)}@`;
const SLOTS = 16_384;

async function server(onClose: OnClose, args: string[], binary?: string) {
  const redis = await startRedis({ args, binary });
  onClose(redis.stop);
  return redis;
}

async function scratchFolder(onClose: OnClose) {
  const folder = await mkdtemp(join(tmpdir(), "reelqueue-topology-"));
  onClose(() => rm(folder, { recursive: true }));
  return folder;
}

export async function valkey(onClose: OnClose) {
  return { env: { REDIS_URL: (await server(onClose, [], "valkey-server")).url } };
}

/** `plainUrl` is for this process, which cannot come to trust a new authority. */
export async function tlsRedis(onClose: OnClose) {
  const folder = await scratchFolder(onClose);
  const [key, cert, port] = [join(folder, "key.pem"), join(folder, "cert.pem"), await freePort()];
  await promisify(execFile)(requireTool("openssl"), [
    ...["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert],
    ...["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"],
  ]);
  const tls = ["--tls-port", `${port}`, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no"];
  const { url } = await server(onClose, [...tls, "--requirepass", PASSWORD]);
  return { env: { REDIS_URL: `rediss://${LOGIN}localhost:${port}`, NODE_EXTRA_CA_CERTS: cert }, plainUrl: url };
}

export async function cluster(onClose: OnClose, size = 3) {
  const nodes = [];
  for (let index = 0; index < size; index++) {
    const bus = await freePort();
    const args = ["--cluster-enabled", "yes", "--cluster-port", `${bus}`, "--cluster-announce-ip", "127.0.0.1"];
    const node = await server(onClose, [...args, "--requirepass", PASSWORD]);
    const [first, next] = [index, index + 1].map((share) => Math.floor((share * SLOTS) / size));
    await node.client.call("CLUSTER", "ADDSLOTSRANGE", first, next - 1);
    await nodes[0]?.client.call("CLUSTER", "MEET", "127.0.0.1", node.port, bus);
    nodes.push(node);
  }
  for (const { client } of nodes)
    await until(
      () => client.cluster("INFO"),
      (info) => info.includes("cluster_state:ok"),
    );
  return {
    env: { REDIS_URL: `redis+cluster://${LOGIN}${nodes.map(({ port }) => `127.0.0.1:${port}`).join()}` },
    nodes,
  };
}

/** A master, its replica and one sentinel. */
export async function sentinel(onClose: OnClose, { asksPassword = true } = {}) {
  const secured = ["--requirepass", PASSWORD, "--masterauth", PASSWORD, "--repl-diskless-sync-delay", "0"];
  const master = await server(onClose, secured);
  const replica = await server(onClose, [...secured, "--replicaof", "127.0.0.1", `${master.port}`]);
  await until(
    () => replica.client.info("replication"),
    (info) => info.includes("master_link_status:up"),
  );
  const [config, port] = [join(await scratchFolder(onClose), "sentinel.conf"), await freePort()];
  const settings = [
    ...[`port ${port}`, "bind 127.0.0.1", asksPassword ? `requirepass "${PASSWORD}"` : ""],
    ...[`sentinel monitor main 127.0.0.1 ${master.port} 1`, `sentinel auth-pass main "${PASSWORD}"`],
    ...["sentinel down-after-milliseconds main 2000", "sentinel failover-timeout main 4000"],
  ];
  await writeFile(config, settings.join("\n"));
  onClose((await startServer([requireTool("redis-server"), config, "--sentinel"], () => answers(port))).kill);
  const watcher = new Redis({ port, host: "127.0.0.1", password: asksPassword ? PASSWORD : undefined });
  await until(async () => String(await watcher.call("SENTINEL", "REPLICAS", "main")).includes("status,ok"));
  watcher.disconnect();
  return { env: { REDIS_URL: `redis+sentinel://${LOGIN}127.0.0.1:${port}/main` }, master, replica };
}
