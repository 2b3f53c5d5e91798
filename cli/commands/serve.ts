import { once } from "node:events";
import { Refusal } from "../../src/base/errors.ts";
import { ROLES, type Tokens } from "../../src/http/auth.ts";
import { BOARD_PATH } from "../../src/http/board/index.ts";
import { listen } from "../../src/http/server.ts";
import { LONG_TOKEN } from "../../src/http/sign-in.ts";
import { ensureLedger } from "../../src/maintenance/rebuild.ts";
import { checkSetUp } from "../../workers/start.ts";
import { type Config, readConfig } from "../config.ts";
import { noteDataFolder } from "../data-folders/notes.ts";
import { outlastFullDisk } from "../disk/outlast.ts";
import { lines, say } from "../output.ts";
import { stopSignal } from "../stop-signal.ts";
import { loadTokens, tokenFile, tokenVariable } from "../tokens.ts";
import { withContext } from "../wiring.ts";
import { workUntilStopped } from "./worker.ts";

interface ServeOptions {
  port: string;
  host: string;
  workers: boolean;
}

function greeting(config: Config, tokens: Tokens, url: string): string {
  return lines(
    `Listening on ${url}`,
    `Bull Board: ${url}${BOARD_PATH}`,
    ...ROLES.map((role) => !config.tokens[role] && `The ${role} token is in ${tokenFile(config, role)}`),
    ...ROLES.map(
      (role) =>
        tokens[role].length < LONG_TOKEN &&
        `Warning: ${tokenVariable(role)} is short enough to guess. Use ${LONG_TOKEN} random characters or more.`,
    ),
  );
}

export async function serve(options: ServeOptions): Promise<void> {
  const { port, host } = options;
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535) throw new Refusal("--port must be a number from 0 to 65535.");
  // Node would take an empty host for every address.
  if (!host.trim()) throw new Refusal("--host must be an address, such as 127.0.0.1 or 0.0.0.0.");
  const config = readConfig();
  const { signal: stopping } = stopSignal(config.submitTimeoutMs);
  await noteDataFolder(config);
  await outlastFullDisk(config, stopping, () => serveUntilStopped(config, options, stopping));
}

async function serveUntilStopped(config: Config, { port, host, workers }: ServeOptions, stopping: AbortSignal) {
  const stopped = once(stopping, "abort");
  const tokens = await loadTokens(config);
  await withContext(config, { patient: false, logLevel: "info", stopping }, async (context) => {
    if (workers) await checkSetUp(context);
    // First, so that health checks are answered while a large ledger is rebuilt.
    const server = await listen(context, tokens, host, Number(port));
    const ended = new AbortController();
    const closed = Promise.race([stopped, once(ended.signal, "abort")]).then(server.close);
    try {
      await ensureLedger(context).catch((error) => stopping.aborted || Promise.reject(error));
      say(greeting(config, tokens, server.url));
      if (workers && !stopping.aborted)
        await withContext(config, { patient: true, logLevel: "info", stopping }, workUntilStopped);
      await stopped;
    } finally {
      // A start that is made again needs the port.
      ended.abort();
      await closed;
    }
  });
}
