import { Queues } from "../queues/queues.ts";
import { Ledger } from "../src/ledger/ledger.ts";
import { assertRedisFits } from "../src/ledger/redis/abilities.ts";
import { connectRedis } from "../src/ledger/redis/connection.ts";
import { type Context, createContext } from "../src/runtime/context.ts";
import type { Storage } from "../src/storage/storage.ts";
import type { Config } from "./config.ts";
import { createLog, processName } from "./log.ts";
import { useEmbeddedRedis } from "./redis/embedded.ts";
import { storageOf, toolsOf } from "./tools.ts";

interface Wiring {
  /** Waits out a Redis outage, as a worker must. Otherwise it fails at once, as a person or a request wants. */
  patient: boolean;
  logLevel: NonNullable<Config["logLevel"]>;
  stopping?: AbortSignal;
  storage?: Storage;
}

/** Wires the parts together for as long as `use` runs. */
export async function withContext<T>(
  config: Config,
  wiring: Wiring,
  use: (context: Context) => Promise<T>,
): Promise<T> {
  const storage = wiring.storage ?? (await storageOf(config));
  const { http, providers } = toolsOf(config, storage);
  const server = config.redisUrl ? { url: config.redisUrl, release() {} } : await useEmbeddedRedis(config.dataDir);
  try {
    const redis = await connectRedis(server.url, wiring);
    const queues = new Queues(redis, config.prefix);
    const worker = processName();
    const log = createLog(config.logLevel ?? wiring.logLevel);
    const { settings } = config;
    const stopping = wiring.stopping ?? new AbortController().signal;
    try {
      const ledger = new Ledger(redis, config.prefix);
      await assertRedisFits(ledger);
      return await use(createContext({ ledger, storage, queues, providers, http, settings, log, worker, stopping }));
    } finally {
      await Promise.allSettled([queues.close(), http.close()]);
      redis.disconnect();
    }
  } finally {
    await server.release();
  }
}
