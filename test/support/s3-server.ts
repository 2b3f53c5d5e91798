import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort, type ServerProcess } from "./server-process.ts";

export interface S3Setup {
  dir: string;
  port: number;
  endpoint: string;
  accessKey: string;
  secretKey: string;
}

export type TestS3 = Awaited<ReturnType<typeof startS3Server>>;

/** The bucket in `env` does not exist yet. `restart` kills the server if it runs, and keeps its port and files. */
export async function startS3Server(launch: (setup: S3Setup) => Promise<ServerProcess>) {
  const port = await freePort();
  const setup = {
    dir: await mkdtemp(join(tmpdir(), "reelqueue-s3-")),
    port,
    endpoint: `http://127.0.0.1:${port}`,
    accessKey: "reelqueue",
    secretKey: randomBytes(16).toString("hex"),
  };
  let server = await launch(setup);
  return {
    env: {
      S3_ENDPOINT: setup.endpoint,
      S3_BUCKET: "reelqueue",
      S3_ACCESS_KEY: setup.accessKey,
      S3_SECRET_KEY: setup.secretKey,
    },
    get pid() {
      return server.pid;
    },
    kill: () => server.kill(),
    async restart() {
      await server.kill();
      server = await launch(setup);
    },
    async stop() {
      await server.kill();
      await rm(setup.dir, { recursive: true, force: true });
    },
  };
}
