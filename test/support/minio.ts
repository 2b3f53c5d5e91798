import { startS3Server } from "./s3-server.ts";
import { startServer } from "./server-process.ts";
import { requireTool } from "./tools.ts";

export function startMinio(env: Record<string, string> = {}) {
  return startS3Server(({ dir, port, endpoint, accessKey, secretKey }) =>
    startServer(
      [requireTool("minio"), "server", `${dir}/data`, "--address", `127.0.0.1:${port}`, "--certs-dir", `${dir}/certs`],
      async () => (await fetch(`${endpoint}/minio/health/cluster`, { method: "HEAD" })).ok,
      {
        HOME: dir,
        MINIO_ROOT_USER: accessKey,
        MINIO_ROOT_PASSWORD: secretKey,
        MINIO_BROWSER: "off",
        MINIO_UPDATE: "off",
        MINIO_CALLHOME_ENABLE: "off",
        ...env,
      },
    ),
  );
}
