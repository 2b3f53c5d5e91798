import type { Micros } from "../../base/money.ts";
import { parseDocument } from "../../evidence/documents.ts";
import type { Fault } from "../../lifecycle/error-classes.ts";

/** What one ledger entry adds to an attempt. Entries with the same number make up the attempt. */
export interface AttemptFacts {
  number: number;
  generation?: number;
  worker?: string;
  software?: string;
  adapter?: number;
  send?: number;
  route?: number;
  provider?: string;
  model?: string;
  params?: Record<string, unknown>;
  requestHash?: string;
  outcome?: string;
  task?: string;
  requestId?: string;
  httpStatus?: number;
  fault?: Fault;
  /** The provider's word, when it changed. */
  status?: string;
  output?: { key: string; sha256: string; bytes: number; duration: number };
  usage?: Record<string, string | number>;
  cost?: Micros;
}

/** Why a record changed. */
export interface Cause<Event extends string = string> {
  event: Event;
  /** The person, where it was one. */
  by?: string;
  note?: string;
  attempt?: AttemptFacts;
}

export interface Entry extends Cause {
  id: string;
  record: string;
  /** The record's previous entry; empty for its first. */
  previous: string;
  /** The record left Redis with it. */
  removes?: true;
  /** The fields that changed; null removes one. A patch with `v` is the whole record, in that version. */
  patch: Record<string, unknown>;
}

export function patchBetween(before: object, after: object): object {
  const patch: Record<string, unknown> = {};
  const [old, now] = [before, after] as [Entry["patch"], Entry["patch"]];
  for (const field in now) if (now[field] !== undefined && now[field] !== old[field]) patch[field] = now[field];
  for (const field in old) if (old[field] !== undefined && now[field] === undefined) patch[field] = null;
  return patch;
}

export function isWhole({ patch }: Entry): boolean {
  return "v" in patch;
}

export function applyEntry(record: object | undefined, entry: Entry): Record<string, unknown> {
  if (isWhole(entry)) return entry.patch;
  return Object.fromEntries(Object.entries({ ...record, ...entry.patch }).filter(([, value]) => value !== null));
}

/** As the stream returns it: its id, then the names and values that commit.lua gave it. */
export type StreamEntry = [string, string[]];

/** Its cause and patch are JSON already, and its other fields need no escaping. */
export function entryAsJson([id, [, v, , record, , previous, , cause = "", , patch]]: StreamEntry): string {
  return `{"v":${v},"id":"${id}","record":"${record}","previous":"${previous}",${cause.slice(1, -1)},"patch":${patch}}`;
}

export function parseEntry(entry: StreamEntry): Entry {
  return parseDocument("entry", entryAsJson(entry));
}

export function timeOf(entryId: string): number {
  return Number.parseInt(entryId, 10);
}

export function compareEntryIds(a: string, b: string): number {
  return timeOf(a) - timeOf(b) || Number(a.split("-")[1]) - Number(b.split("-")[1]);
}
