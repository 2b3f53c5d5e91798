import { rm } from "node:fs/promises";
import { Client } from "minio";
import { startS3Server } from "./s3-server.ts";
import { freePort, startServer } from "./server-process.ts";
import { requireTool } from "./tools.ts";

/** In its first 15 s, SeaweedFS may hold a write up while it waits for more volume servers. */
export async function startSeaweedfs() {
  const ports: string[] = [];
  const sockets: string[] = [];
  for (const part of ["master", "volume", "filer", "s3"]) {
    const grpcPort = await freePort();
    ports.push(`-${part}.port.grpc=${grpcPort}`);
    if (part !== "s3") ports.push(`-${part}.port=${await freePort()}`);
    // SeaweedFS makes these wherever its data is, and leaves them when it is killed.
    sockets.push(`/tmp/seaweedfs-${part}-grpc-${grpcPort}.sock`);
  }

  return startS3Server(async ({ dir, port, accessKey, secretKey }) => {
    const client = new Client({ endPoint: "127.0.0.1", port, useSSL: false, accessKey, secretKey });
    const server = await startServer(
      [
        ...[requireTool("weed"), "-logtostderr", "server", `-dir=${dir}`, "-ip=127.0.0.1", "-ip.bind=127.0.0.1"],
        ...["-s3", `-s3.port=${port}`, "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", ...ports],
        ...[`-s3.localSocket=${dir}/s3.sock`, `-filer.localSocket=${dir}/filer.sock`],
        // Each bucket takes seven volumes.
        ...["-volume.max=500", "-master.volumeSizeLimitMB=256", "-master.telemetry=false", "-master.peers=none"],
      ],
      async () => Array.isArray(await client.listBuckets()),
      { HOME: dir, AWS_ACCESS_KEY_ID: accessKey, AWS_SECRET_ACCESS_KEY: secretKey },
    );
    const kill = async () => {
      await server.kill();
      await Promise.all(sockets.map((socket) => rm(socket, { force: true })));
    };
    return { ...server, kill };
  });
}
