import { randomBytes } from "node:crypto";
import pLimit from "p-limit";
import type { Import } from "../lifecycle/catalogs/import.ts";
import type { Job } from "../lifecycle/job.ts";
import { type Bill, sendsOf } from "../lifecycle/sends.ts";
import type { Storage } from "../storage/storage.ts";
import { parseDocument, readDocument, toDocument, upgrade, VERSIONS } from "./documents.ts";

/*
 * What has left Redis.
 *   ended/XX/ID.json         a job's last record; a rebuild passes over its folder while this is there
 *   charges/DAY/NAME.json    the sends of such jobs, under each day on which one left
 *   imports/ID/ended.json    an import's last record, with its counts
 */
const [ENDED, CHARGES] = ["ended", "charges"];
const FILES_AT_ONCE = 16;

export interface EndedJob {
  record: Job;
  /** The last ledger entry of each of its histories. */
  entries: string[];
}

const jobKey = (id: string) => `${ENDED}/${id.slice(2, 4)}/${id}.json`;
const importKey = (id: string) => `imports/${id}/ended.json`;

export function storeEndedJob(storage: Storage, { record, entries }: EndedJob): Promise<void> {
  return storage.put(jobKey(record.id), toDocument("endedJob", { record: { v: VERSIONS.job, ...record }, entries }));
}

export async function readEndedJob(storage: Storage, id: string): Promise<EndedJob | undefined> {
  const ended = await readDocument<{ record: { v: number }; entries: string[] }>(storage, "endedJob", jobKey(id));
  return ended && { ...ended, record: upgrade("job", ended.record) };
}

export async function readEndedJobs(storage: Storage, ids: string[]): Promise<EndedJob[]> {
  return (await pLimit(FILES_AT_ONCE).map(ids, (id) => readEndedJob(storage, id))).flatMap((ended) => ended ?? []);
}

export function removeEndedJob(storage: Storage, id: string): Promise<void> {
  return storage.remove(jobKey(id));
}

export async function endedJobIds(storage: Storage): Promise<Set<string>> {
  const ids = new Set<string>();
  for await (const key of storage.list(ENDED)) ids.add(key.slice(key.lastIndexOf("/") + 1, -".json".length));
  return ids;
}

export function storeEndedImport(storage: Storage, record: Import): Promise<void> {
  return storage.put(importKey(record.id), toDocument("endedImport", { record: { v: VERSIONS.import, ...record } }));
}

export async function readEndedImport(storage: Storage, id: string): Promise<Import | undefined> {
  const ended = await readDocument<{ record: { v: number } }>(storage, "endedImport", importKey(id));
  return ended && upgrade<Import>("import", ended.record);
}

export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export async function archiveBills(storage: Storage, jobs: Job[], now: number): Promise<void> {
  const byDay = new Map<string, Bill[]>();
  for (const job of jobs) {
    const bill = { id: job.id, product: job.product, purchase: { sends: sendsOf(job) } };
    const days = sendsOf(job).flatMap(({ basis, at }) => (basis === "free" ? [] : dayOf(at)));
    for (const day of new Set(days)) byDay.set(day, [...(byDay.get(day) ?? []), bill]);
  }
  const name = `${now}-${randomBytes(4).toString("hex")}`;
  await pLimit(FILES_AT_ONCE).map(byDay, ([day, bills]) =>
    storage.put(`${CHARGES}/${day}/${name}.json`, toDocument("charges", { bills })),
  );
}

/** The days that have archived bills, oldest first, each with the keys of its files. */
export async function billDays(storage: Storage): Promise<[day: string, keys: string[]][]> {
  const days = new Map<string, string[]>();
  for await (const key of storage.list(CHARGES)) {
    const day = key.split("/")[1] as string;
    days.set(day, [...(days.get(day) ?? []), key]);
  }
  return [...days].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** A job that has left Redis more than once is given as it last did. It may be back there now. */
export async function readBills(storage: Storage, keys: string[]): Promise<Bill[]> {
  const byAge = keys.toSorted((a, b) => (a.slice(a.lastIndexOf("/")) < b.slice(b.lastIndexOf("/")) ? -1 : 1));
  const files = await pLimit(FILES_AT_ONCE).map(byAge, (key) => storage.read(key));
  const bills = files.flatMap((bytes) => (bytes ? parseDocument<{ bills: Bill[] }>("charges", bytes).bills : []));
  return [...new Map(bills.map((bill) => [bill.id, bill])).values()];
}

export async function allBills(storage: Storage, fromDay = ""): Promise<Bill[]> {
  return readBills(
    storage,
    (await billDays(storage)).flatMap(([day, keys]) => (day >= fromDay ? keys : [])),
  );
}
