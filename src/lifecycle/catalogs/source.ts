import { nameKey } from "../../base/hash.ts";
import type { Clock } from "../job.ts";

/** What the last fetches of a source came to. */
export interface Fetches {
  fetchedAt?: number;
  /** In a row. */
  failures: number;
  failingSince?: number;
  /** Why the last one failed. */
  problem?: string;
  /** The last file that was had, with what its host needs to say "not modified". */
  file?: { sha256: string; etag?: string; modified?: string };
}

/** The address that a catalog follows. Its password and query are in storage alone. */
export interface Source extends Fetches {
  kind: "source";
  id: string;
  catalog: string;
  /** Without its secrets. */
  address: string;
  everyMs: number;
  /** Tells this following from an earlier one of the same catalog. */
  since: number;
  dueAt: number;
}

/** At this many failures in a row, a person is told. */
const FAILING_AT = 3;
/** The first retry comes after this many leases: five minutes, by default. */
const RETRY_LEASES = 10;

export function sourceId(catalog: string): string {
  return `s-${nameKey(catalog)}`;
}

/** All of an address that may be shown. */
export function withoutSecrets(url: string): string {
  const { origin, pathname } = URL.parse(url) ?? { origin: "the address", pathname: "" };
  return origin + pathname;
}

export function newSource(
  catalog: string,
  { url, everyMs, since }: { url: string; everyMs: number; since: number },
  fetches: Fetches,
  clock: Clock,
): Source {
  const dueAt = nextFetchAt(fetches, everyMs, clock);
  return {
    kind: "source",
    id: sourceId(catalog),
    catalog,
    address: withoutSecrets(url),
    everyMs,
    since,
    ...fetchesOf(fetches),
    dueAt,
  };
}

export function fetchesOf({ fetchedAt, failures, failingSince, problem, file }: Fetches): Fetches {
  return { fetchedAt, failures, failingSince, problem, file };
}

export function isFailing({ failures }: Fetches): boolean {
  return failures >= FAILING_AT;
}

export function nextFetchAt({ fetchedAt = 0, failures }: Fetches, everyMs: number, { leaseMs }: Clock): number {
  return fetchedAt + (failures > 0 ? Math.min(everyMs, leaseMs * RETRY_LEASES * 2 ** (failures - 1)) : everyMs);
}
