import { nameKey } from "../../base/hash.ts";
import type { Clock } from "../job.ts";

/** What the last fetches of a source came to. */
export interface Fetches {
  fetchedAt?: number;
  /** In a row. */
  failures: number;
  /** Since when it has given no file, or only files that a finding stopped. */
  failingSince?: number;
  /** Why the last one failed. */
  problem?: string;
  /** The last file that was had, with what its host needs to say "not modified". */
  file?: { sha256: string; etag?: string; modified?: string };
}

/** The address that a catalog follows. Its secrets are in storage alone. */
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

/** After a source has failed for this long, nobody knows whether its prices still hold. */
export const PRICES_TRUSTED_DAYS = 3;
/** A long run of letters and digits in a path, as in a sheet's link, lets anyone read the file. */
const KEY_IN_PATH = /(?=[\w=-]*\d)[\w=-]{20,}/g;
/** A file's name may be long too, and is made of words and dates. */
const WORDS = /^(?:(?:[A-Za-z][a-z]{0,15}|[A-Z]{2,4}|\d{1,8})(?:[_-]|$))+$/;

export function sourceId(catalog: string): string {
  return `s-${nameKey(catalog)}`;
}

/** All of an address that may be shown. */
export function withoutSecrets(url: string): string {
  const { origin, pathname } = URL.parse(url) ?? { origin: "the address", pathname: "" };
  return origin + withoutKeys(pathname);
}

export function withoutKeys(path: string): string {
  return path.replace(KEY_IN_PATH, (part) => (WORDS.test(part) ? part : `${part.slice(0, 4)}…`));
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

/** When the prices of a failing source are too old to show. `importedAt`: a whole file was last sent some other way. */
export function pricesExpireAt({ failingSince }: Fetches, importedAt = 0): number | undefined {
  return failingSince && Math.max(failingSince, importedAt) + PRICES_TRUSTED_DAYS * 86_400_000;
}

export function nextFetchAt({ fetchedAt = 0, failures }: Fetches, everyMs: number, { leaseMs }: Clock): number {
  return fetchedAt + (failures > 0 ? Math.min(everyMs, leaseMs * RETRY_LEASES * 2 ** (failures - 1)) : everyMs);
}
