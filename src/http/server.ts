import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { Refusal } from "../base/errors.ts";
import type { Context } from "../runtime/context.ts";
import { createApp } from "./app.ts";
import type { Tokens } from "./auth.ts";

/** The largest upload, on a slow line. */
const UPLOAD_MS = 3600_000;
/** Above the 60 s for which proxies keep an idle connection, so that they never use one that is being closed. */
const KEEP_ALIVE_MS = 65_000;
/** A paused player holds its download open for ever. */
const FINISH_MS = 8000;
const IDLE_CHECK_MS = 50;

const CAUSES: Record<string, string> = {
  EADDRINUSE: "the port is in use. Choose another with --port",
  EACCES: "this user may not use the port. Choose another with --port",
  EADDRNOTAVAIL: "this machine has no such address. Check --host",
  ENOTFOUND: "there is no such host. Check --host",
};

interface Listening {
  url: string;
  /** Stops accepting, and lets the requests under way finish. */
  close(): Promise<void>;
}

export async function listen(context: Context, tokens: Tokens, host: string, port: number): Promise<Listening> {
  const options = { requestTimeout: UPLOAD_MS, keepAliveTimeout: KEEP_ALIVE_MS };
  const server = createServer(options, createApp(context, tokens));
  const hostInUrl = isIPv6(host) ? `[${host}]` : host;
  await once(server.listen(port, host), "listening").catch((error) => {
    throw new Refusal(`Cannot listen on ${hostInUrl}:${port}: ${CAUSES[error.code] ?? error.message}.`);
  });
  return {
    url: `http://${hostInUrl}:${(server.address() as AddressInfo).port}`,
    async close() {
      const idle = setInterval(() => server.closeIdleConnections(), IDLE_CHECK_MS);
      const overdue = setTimeout(() => server.closeAllConnections(), FINISH_MS);
      await once(server.close(), "close");
      clearInterval(idle);
      clearTimeout(overdue);
    },
  };
}
