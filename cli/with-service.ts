import { userInfo } from "node:os";
import { Refusal } from "../src/base/errors.ts";
import type { Preparation, Service } from "../src/operations/service.ts";
import { type Config, readConfig } from "./config.ts";
import { noteDataFolder } from "./data-folders/notes.ts";
import { say } from "./output.ts";

export interface CommonOptions {
  json?: boolean;
  server?: string;
  token?: string;
}

/** Who the ledger says acted. */
export function localActor(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run as a user that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

/** The config of a command that works on this machine. Undefined for one that works through a server. */
export function localConfig(options: CommonOptions): Config | undefined {
  const config = readConfig();
  return (options.server ?? config.remote.server) ? undefined : config;
}

/** Runs a command's operations: through `--server` where one is given, or else on Redis and storage directly. */
export async function withService<T>(
  options: CommonOptions,
  use: (service: Service) => Promise<T>,
  { onlyExamines = false } = {},
): Promise<T> {
  const config = readConfig();
  const client = await clientFor(options, config);
  if (client) return use(client);
  const [{ withContext }, { localService }, { ensureLedger }, { StorageUnavailable }, disk] = await Promise.all([
    import("./wiring.ts"),
    import("../src/operations/local-service.ts"),
    import("../src/maintenance/rebuild.ts"),
    import("../src/storage/storage.ts"),
    import("./disk/full-disk.ts"),
  ]);
  await noteDataFolder(config);
  const result = await withContext(config, { patient: false, logLevel: "error" }, async (context) => {
    // With storage down one can still look, which is when looking matters most.
    if (!onlyExamines)
      await ensureLedger(context).catch((error) => error instanceof StorageUnavailable || Promise.reject(error));
    return use(localService(context, localActor()));
  }).catch(async (error) => Promise.reject((await disk.fullDiskBehind(config, error)) ?? error));
  const full = !onlyExamines && (await disk.fullDataDisk(config));
  if (full) say(full.message);
  return result;
}

/** The operations that need no Redis: through `--server` where one is given, since it has the providers' keys. */
export async function preparationFor(options: CommonOptions & { offline?: boolean }): Promise<Preparation> {
  const config = readConfig();
  const client = !options.offline && (await clientFor(options, config));
  if (client) return client;
  const [{ storageOf, toolsOf }, { localPreparation }] = await Promise.all([
    import("./tools.ts"),
    import("../src/operations/preparation/preparation.ts"),
  ]);
  return localPreparation(toolsOf(config, await storageOf(config)));
}

async function clientFor(options: CommonOptions, config: Config): Promise<Service | undefined> {
  const server = options.server ?? config.remote.server;
  if (!server) return undefined;
  const { createClient } = await import("../src/client/index.ts");
  return createClient({ server, token: options.token ?? tokenIn(config), actor: localActor() });
}

function tokenIn({ remote, tokens }: Config): string {
  const token = remote.token ?? tokens.operator ?? tokens.marketing ?? tokens.read;
  if (!token) throw new Refusal("--server needs a token. Set REELQUEUE_TOKEN.");
  return token;
}
