import type { Logger } from "pino";
import type { Queues } from "../../queues/queues.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Clock, Timing } from "../lifecycle/job.ts";
import type { HttpClient } from "../net/http-client.ts";
import type { Providers } from "../providers/registry.ts";
import type { Storage } from "../storage/storage.ts";

export interface Settings extends Timing {
  maxInFlight: number;
  /** At each provider, over all workers. Undefined leaves it to the provider's documented limit. */
  submitsPerSecond?: number;
  /** Ledger entries go to storage once they are this old. */
  archiveMs: number;
  tmpDir: string;
  publicUrl?: string;
  webhook?: { url: string; secret: string };
}

/** What one process works with. */
export interface Context {
  ledger: Ledger;
  storage: Storage;
  queues: Queues;
  providers: Providers;
  http: HttpClient;
  settings: Settings;
  log: Logger;
  /** Names this process in attempts. */
  worker: string;
  /** Aborts when the process is asked to stop. Free work is dropped then; a submit is finished. */
  stopping: AbortSignal;
}

export function clockOf({ ledger, settings }: Context): Clock {
  const { leaseMs, pollMs, retryMs, reconcileMs, pollDeadlineMs } = settings;
  return { now: ledger.now(), leaseMs, pollMs, retryMs, reconcileMs, pollDeadlineMs };
}

/** A value that each context makes once for each key, such as a lock per provider. */
export function perContext<T>(make: (context: Context, key: string) => T): (context: Context, key?: string) => T {
  const made = new WeakMap<Context, Map<string, T>>();
  return (context, key = "") => {
    const values = made.get(context) ?? new Map<string, T>();
    made.set(context, values);
    if (!values.has(key)) values.set(key, make(context, key));
    return values.get(key) as T;
  };
}
