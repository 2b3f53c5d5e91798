import { nameKey } from "../../base/hash.ts";
import type { Counts, FiledImport, Import } from "./import.ts";

/** What exports of a catalog may be narrowed to. Its own locale comes first. */
export type Choices = Record<"locale" | "ratio" | "template" | "variant", string[]>;

/** Where a catalog stands after a revision. */
export interface Standing {
  /** Of the last import that it has taken in or passed over. */
  sequence: number;
  /** Imports before this sequence are superseded. */
  liveFrom: number;
  /** The last whole import that changed it. */
  base?: string;
  /** The import whose plan it has, and which pays: its base, or a later one that changed nothing. */
  current?: string;
  heldRemovals: number;
  choices: Choices;
}

/** A revision that is being applied to the slots, and how far that has come. */
export interface Applying {
  to: number;
  /** When it began, where it starts from all of the catalog's products and not from one revision's difference. */
  wholeSince?: number;
  /** The next product, and the next of its videos. */
  product: number;
  video: number;
  /** The last product that was removed. */
  removed?: string;
  /** The jobs that it has brought. */
  added: Counts;
}

export interface CatalogRecord extends Standing {
  kind: "catalog";
  id: string;
  catalog: string;
  /** The last one that has been applied. */
  revision: number;
  applying?: Applying;
  /** Of its last import that was not rejected. */
  fingerprint?: string;
  /** When an import last asked after all its photos. */
  photosAt?: number;
  /** No revision is applied until then, so that none wants a video whose files are being deleted. */
  pruningUntil?: number;
  /** Storage lacks some of its snapshots, so the next import makes them all again. */
  hasLostFiles?: true;
}

export function catalogId(catalog: string): string {
  return `k-${nameKey(catalog)}`;
}

export function newCatalog(catalog: string): CatalogRecord {
  const choices = { locale: [], ratio: [], template: [], variant: [] };
  return {
    kind: "catalog",
    id: catalogId(catalog),
    catalog,
    revision: 0,
    sequence: 0,
    liveFrom: 0,
    heldRemovals: 0,
    choices,
  };
}

export function standingIn({ sequence, liveFrom, base, current, heldRemovals, choices }: Standing): Standing {
  return { sequence, liveFrom, base, current, heldRemovals, choices };
}

/** A file that was sent before supersedes nothing yet: only its photos can differ, and its revision will tell. */
export function withFiled(catalog: CatalogRecord, filed: FiledImport): CatalogRecord {
  if (filed.rejected) return { ...catalog };
  if (filed.partial) return { ...catalog, fingerprint: undefined };
  const mayChangeNothing = filed.fingerprint === catalog.fingerprint && !filed.sample;
  return {
    ...catalog,
    fingerprint: filed.fingerprint,
    liveFrom: mayChangeNothing ? catalog.liveFrom : Math.max(catalog.liveFrom, filed.sequence),
    photosAt: filed.keepsPhotos ? catalog.photosAt : filed.at,
  };
}

export type ImportStatus = "live" | "superseded" | "cancelled" | "rejected";

/** `work` is the import that this one is the same as. */
export function statusOf(record: Import, { liveFrom }: Pick<Standing, "liveFrom">, work = record): ImportStatus {
  if (record.rejected) return "rejected";
  if (record.cancelled || work.cancelled) return "cancelled";
  return record.skipped || record.sequence < liveFrom ? "superseded" : "live";
}

/** Whether the import's videos are those in the catalog's slots, as they stand. */
export function standsForCatalog(record: Import, { base, sequence }: Standing): boolean {
  if (record.partial || !record.summary) return false;
  return base === (record.sameAs ?? record.id) || record.sequence > sequence;
}

/** A catalog's last imports stay in Redis, whatever became of them. */
export const RECENT_IMPORTS = 10;

/** `latest` is the sequence of the catalog's last import. A live partial one stays, since it may still be steered. */
export function mayLeaveRedis(record: Import, standing: Standing, latest: number): boolean {
  const isNeeded =
    record.id === standing.base || record.id === standing.current || record.sequence > latest - RECENT_IMPORTS;
  return !isNeeded && record.phase === "done" && (record.sameAs !== undefined || statusOf(record, standing) !== "live");
}
