import { join } from "node:path";
import { createHttpClient } from "../src/net/http-client.ts";
import { createProviders } from "../src/providers/registry.ts";
import { diskStorage } from "../src/storage/disk.ts";
import type { Storage } from "../src/storage/storage.ts";
import { type Config, DEFAULT_PREFIX } from "./config.ts";

/** Each prefix has its own ledger, so it has its own storage too. */
export function storageFolder(dataDir: string, prefix: string): string {
  return join(dataDir, prefix === DEFAULT_PREFIX ? "storage" : `storage-${prefix}`);
}

export async function storageOf({ s3, proxies, prefix, dataDir, settings }: Config): Promise<Storage> {
  if (!s3) return diskStorage(storageFolder(dataDir, prefix));
  const { s3Storage } = await import("../src/storage/s3.ts");
  return s3Storage({
    ...s3,
    proxies,
    prefix: prefix === DEFAULT_PREFIX ? undefined : `prefixes/${prefix}`,
    tmpDir: settings.tmpDir,
  });
}

/** The parts that need no Redis. Making them touches neither the network nor the disk. */
export function toolsOf(config: Config, storage: Storage) {
  const http = createHttpClient(config);
  const providers = createProviders({ env: config.env, http, storage, submitTimeoutMs: config.submitTimeoutMs });
  return { http, providers, retryMs: config.settings.retryMs };
}
