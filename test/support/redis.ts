import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { freePort, startServer } from "./server-process.ts";
import { requireTool } from "./tools.ts";

export type TestRedis = Awaited<ReturnType<typeof startRedis>>;

/**
 * A Redis of the test's own, synced on every write. `args` override the defaults; `binary` is a name or a path.
 * `restart` kills the server if it runs, and starts it on the same port and files. `client` reconnects by itself.
 */
export async function startRedis({ args = [], binary = "redis-server" }: { args?: string[]; binary?: string } = {}) {
  const dir = await mkdtemp(join(tmpdir(), "reelqueue-redis-"));
  const port = await freePort();
  const command = [
    binary.includes("/") ? binary : requireTool(binary),
    ...["--port", String(port), "--bind", "127.0.0.1", "--dir", dir, "--save", ""],
    ...["--appendonly", "yes", "--appendfsync", "always", "--maxmemory-policy", "noeviction"],
    ...args,
  ];
  const start = () => startServer(command, () => answers(port));
  let server = await start();

  const password = args.includes("--requirepass") ? args[args.indexOf("--requirepass") + 1] : undefined;
  const url = `redis://${password ? `:${encodeURIComponent(password)}@` : ""}127.0.0.1:${port}`;
  const client = new Redis(url, { maxRetriesPerRequest: null, retryStrategy: () => 50 });
  client.on("error", () => {});

  return {
    url,
    port,
    dir,
    client,
    get pid() {
      return server.pid;
    },
    kill: () => server.kill(),
    async restart() {
      await server.kill();
      server = await start();
    },
    async stop() {
      client.disconnect();
      await server.kill();
      await rm(dir, { recursive: true, force: true });
    },
  };
}

export async function answers(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  try {
    socket.write("PING\r\n");
    const [reply] = await once(socket, "data", { signal: AbortSignal.timeout(2000) });
    return !String(reply).startsWith("-LOADING");
  } finally {
    socket.destroy();
  }
}
