import pLimit from "p-limit";
import { nameKey } from "../base/hash.ts";
import type { Micros } from "../base/money.ts";
import type { FiledImport } from "../lifecycle/catalogs/import.ts";
import type { Fetches } from "../lifecycle/catalogs/source.ts";
import type { Storage } from "../storage/storage.ts";
import { readDocument, toDocument } from "./documents.ts";

/*
 * Storage's side of a catalog.
 *   imports/N.json                                 its Nth import; creating it is what files the import
 *   imports/N.cancelled|released|….json            notes of what happened to that import
 *   revisions/, knowledge.jsonl.gz                 see revisions.ts
 *   source.json, fetches.json                      the address that it follows, with its secrets; the last fetches
 *   budget/MONTH.json                              a raise for one month
 *   accepted/KEY                                   a long text that a person let through
 */
const FOLDER = "catalogs";
const FILES_AT_ONCE = 16;

export const IMPORT_NOTES = ["cancelled", "released", "confirmed", "recovered"] as const;
export type ImportNote = (typeof IMPORT_NOTES)[number];

/** With no `url`, a person has stopped the following. */
export interface Followed {
  url?: string;
  everyMs: number;
  by: string;
  since: number;
}

export interface BudgetRaise {
  month: string;
  amount: Micros;
  /** The plan's budget that it raised, and the import that had set it. A plan with another budget ends the raise. */
  from: Micros;
  budgetSetBy?: number;
  by: string;
}

export function folderOf(catalog: string): string {
  return `${FOLDER}/${nameKey(catalog)}`;
}

/** False when another import took its place in the catalog's sequence. */
export function fileImport(storage: Storage, filed: FiledImport): Promise<boolean> {
  return storage.create(`${folderOf(filed.catalog)}/imports/${filed.sequence}.json`, toDocument("import", filed));
}

export function readFiledImport(storage: Storage, catalog: string, sequence: number) {
  return readDocument<FiledImport>(storage, "import", `${folderOf(catalog)}/imports/${sequence}.json`);
}

/** Oldest first. A gap, which only a loss of storage leaves, is passed over. */
export async function filedImports(storage: Storage, catalog: string): Promise<FiledImport[]> {
  const sequences: number[] = [];
  for await (const key of storage.list(`${folderOf(catalog)}/imports`))
    sequences.push(...(/\/(\d+)\.json$/.exec(key)?.slice(1).map(Number) ?? []));
  const filed = await pLimit(FILES_AT_ONCE).map(
    sequences.sort((a, b) => a - b),
    (one) => readFiledImport(storage, catalog, one),
  );
  return filed.flatMap((one) => one ?? []);
}

export async function* filedCatalogs(storage: Storage): AsyncGenerator<string> {
  for await (const folder of storage.folders(FOLDER)) {
    const filed = await readDocument<FiledImport>(storage, "import", `${folder}/imports/1.json`);
    if (filed) yield filed.catalog;
  }
}

function noteKey(filed: FiledImport, note: ImportNote): string {
  return `${folderOf(filed.catalog)}/imports/${filed.sequence}.${note}.json`;
}

export async function addImportNote(storage: Storage, filed: FiledImport, note: ImportNote, by: string, at: number) {
  await storage.create(noteKey(filed, note), toDocument("importNote", { by, at }));
}

export async function importNotesOf(storage: Storage, filed: FiledImport): Promise<Partial<Record<ImportNote, true>>> {
  const sizes = await Promise.all(IMPORT_NOTES.map((note) => storage.size(noteKey(filed, note))));
  return Object.fromEntries(IMPORT_NOTES.flatMap((note, place) => (sizes[place] === undefined ? [] : [[note, true]])));
}

export function storeRaise(storage: Storage, catalog: string, raise: BudgetRaise): Promise<void> {
  return storage.put(`${folderOf(catalog)}/budget/${raise.month}.json`, toDocument("raise", raise));
}

export function readRaise(storage: Storage, catalog: string, month: string): Promise<BudgetRaise | undefined> {
  return readDocument(storage, "raise", `${folderOf(catalog)}/budget/${month}.json`);
}

/** Acceptances belong to the catalog, so the next import of the same text needs none. */
export function acceptCopy(storage: Storage, catalog: string, key: string, by: string, at: number): Promise<void> {
  return storage.put(`${folderOf(catalog)}/accepted/${key}`, toDocument("acceptedCopy", { by, at }));
}

export async function acceptedCopy(storage: Storage, catalog: string): Promise<Set<string>> {
  const accepted = new Set<string>();
  for await (const key of storage.list(`${folderOf(catalog)}/accepted`))
    accepted.add(key.slice(key.lastIndexOf("/") + 1));
  return accepted;
}

export function storeFollowed(storage: Storage, catalog: string, followed: Followed): Promise<void> {
  return storage.put(`${folderOf(catalog)}/source.json`, toDocument("followed", followed));
}

export function readFollowed(storage: Storage, catalog: string): Promise<Followed | undefined> {
  return readDocument(storage, "followed", `${folderOf(catalog)}/source.json`);
}

export function storeFetches(storage: Storage, catalog: string, fetches: Fetches): Promise<void> {
  return storage.put(`${folderOf(catalog)}/fetches.json`, toDocument("fetches", fetches));
}

export function readFetches(storage: Storage, catalog: string): Promise<Fetches | undefined> {
  return readDocument(storage, "fetches", `${folderOf(catalog)}/fetches.json`);
}
