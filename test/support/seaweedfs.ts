import { Client } from "minio";
import { startS3Server } from "./s3-server.ts";
import { freePort, startServer } from "./server-process.ts";
import { requireTool } from "./tools.ts";

const INNER_PORTS = ["master", "volume", "filer"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);

export async function startSeaweedfs() {
  const ports: string[] = [];
  for (const name of [...INNER_PORTS, "s3.port.grpc"]) ports.push(`-${name}=${await freePort()}`);

  return startS3Server(({ dir, port, accessKey, secretKey }) => {
    const client = new Client({ endPoint: "127.0.0.1", port, useSSL: false, accessKey, secretKey });
    return startServer(
      [
        ...[requireTool("weed"), "-logtostderr", "server", `-dir=${dir}`, "-ip=127.0.0.1", "-ip.bind=127.0.0.1"],
        ...["-s3", `-s3.port=${port}`, "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", ...ports],
        ...[`-s3.localSocket=${dir}/s3.sock`, `-filer.localSocket=${dir}/filer.sock`],
        // Each bucket takes several volumes.
        ...["-volume.max=500", "-master.volumeSizeLimitMB=256", "-master.telemetry=false", "-master.peers=none"],
      ],
      async () => Array.isArray(await client.listBuckets()),
      { HOME: dir, AWS_ACCESS_KEY_ID: accessKey, AWS_SECRET_ACCESS_KEY: secretKey },
    );
  });
}
