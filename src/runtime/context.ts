import { setMaxListeners } from "node:events";
import pLimit, { type LimitFunction } from "p-limit";
import type { Logger } from "pino";
import type { Queues } from "../../queues/queues.ts";
import { batched } from "../base/batched.ts";
import { type Memo, memoize, oncePerKey } from "../base/memoize.ts";
import type { CaptionChecker, Photo, Setup } from "../evidence/import-files.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Import } from "../lifecycle/catalogs/import.ts";
import type { Difference, EarlierPhotos, Knowledge } from "../lifecycle/catalogs/known-products.ts";
import type { Notice } from "../lifecycle/catalogs/showing.ts";
import type { Fault } from "../lifecycle/error-classes.ts";
import type { Clock, Seed, Send, Timing } from "../lifecycle/job.ts";
import type { Bill } from "../lifecycle/sends.ts";
import type { HttpClient } from "../net/http-client.ts";
import type { Providers } from "../providers/registry.ts";
import type { Storage } from "../storage/storage.ts";

export interface Settings extends Timing {
  maxInFlight: number;
  /** At each provider, over all workers. Undefined leaves it to the provider's documented limit. */
  submitsPerSecond?: number;
  /** Ledger entries go to storage once they are this old, and so do free jobs that no slot has. */
  archiveMs: number;
  tmpDir: string;
  publicUrl?: string;
  webhook?: { url: string; secret: string };
}

export interface Parts {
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

/** What one process works with: its parts, and what its steps share. */
export interface Context extends Parts {
  caches: {
    /** The storage's id and the link secret, which never change. */
    installation: Memo<string>;
    /** By import. An import's policy never changes. */
    policies: Memo<Import["policy"]>;
    /** A product's variants send the same photo at about the same time, and fitting a large one is slow. */
    fittedPhotos: Memo<Buffer>;
    /** For each import that is being validated. */
    earlierPhotos: Memo<EarlierPhotos>;
    snapshotInputs: Memo<{ setup: Omit<Setup, "leftOut" | "findings">; captions: CaptionChecker }>;
    /** By catalog, and only the latest: a large one takes a hundred megabytes. */
    knowledge: Memo<Knowledge>;
    differences: Memo<Difference>;
    /** By the imports that wait. */
    notices: Memo<Notice>;
    /** The jobs of the ended import that was last listed, by id. */
    endedImportJobs: Memo<Seed[]>;
    /** Those of the archived day that was last listed. */
    bills: Memo<Bill[]>;
    /** A player asks for a preview several times while it is being drawn. */
    previews: Memo<string>;
  };
  /** By provider: held from a send's intent until its request has left. */
  sendLocks: (provider: string) => LimitFunction;
  /** Held while jobs are put on hold or let go in bulk, so that two steps do not work on the same page. */
  holdLock: LimitFunction;
  /** By lane: runs one admission at a time, for all who asked meanwhile. */
  admissions: (lane: string) => (admit: () => Promise<void>) => Promise<void>;
  /** By provider and address: gathers the unknown sends of a moment into one search of its history. */
  lookups: Map<string, (send: Send & { others: string[] }) => Promise<Map<string, string> | undefined>>;
  /** Told of each fault that is written on a job, while a step is being taken. */
  onFault?: (job: string, fault: Fault) => void;
  /** One for the process, so that its limit for each host holds over all the chunks under way. */
  fetchPhoto?: (url: string) => Promise<Photo>;
}

export function createContext(parts: Parts): Context {
  // Every step under way listens to it.
  setMaxListeners(0, parts.stopping);
  return {
    ...parts,
    caches: {
      installation: memoize(2),
      policies: memoize(100),
      fittedPhotos: memoize(24),
      earlierPhotos: memoize(4),
      snapshotInputs: memoize(4),
      knowledge: memoize(4),
      differences: memoize(4),
      notices: memoize(8),
      endedImportJobs: memoize(1),
      bills: memoize(1),
      previews: memoize(32),
    },
    sendLocks: oncePerKey(() => pLimit(1)),
    holdLock: pLimit(1),
    admissions: oncePerKey(() => batched<() => Promise<void>, void>(async ([admit]) => admit?.())),
    lookups: new Map(),
    fetchPhoto: undefined,
  };
}

export function clockOf({ ledger, settings }: Context): Clock {
  const { leaseMs, pollMs, retryMs, reconcileMs, pollDeadlineMs } = settings;
  return { now: ledger.now(), leaseMs, pollMs, retryMs, reconcileMs, pollDeadlineMs };
}
