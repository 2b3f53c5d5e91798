import { nameKey } from "../base/hash.ts";
import type { Micros } from "../base/money.ts";
import type { FiledImport } from "../lifecycle/import.ts";
import type { Storage } from "../storage/storage.ts";
import { readDocument, toDocument } from "./documents.ts";

/*
 * Storage's side of a catalog.
 *   imports/N.json                                 its Nth import; creating it is what files the import
 *   imports/N.cancelled|released|recovered.json    notes of what happened to that import
 *   budget/MONTH.json                              a raise for one month
 *   accepted/KEY                                   a long text that a person let through
 */
const FOLDER = "catalogs";

export type ImportNote = "cancelled" | "released" | "recovered";

export interface BudgetRaise {
  month: string;
  amount: Micros;
  /** The plan's budget that it raised, and the import that had set it. A plan with another budget ends the raise. */
  from: Micros;
  budgetSetBy?: number;
  by: string;
}

function folderOf(catalog: string): string {
  return `${FOLDER}/${nameKey(catalog)}`;
}

/** False when another import took its place in the catalog's sequence. */
export function fileImport(storage: Storage, filed: FiledImport): Promise<boolean> {
  return storage.create(`${folderOf(filed.catalog)}/imports/${filed.sequence}.json`, toDocument("import", filed));
}

export function readFiledImport(storage: Storage, catalog: string, sequence: number) {
  return readDocument<FiledImport>(storage, "import", `${folderOf(catalog)}/imports/${sequence}.json`);
}

export async function* filedCatalogs(storage: Storage): AsyncGenerator<string> {
  for await (const key of storage.list(FOLDER)) {
    const filed = key.endsWith("/imports/1.json") && (await readDocument<FiledImport>(storage, "import", key));
    if (filed) yield filed.catalog;
  }
}

function noteKey(filed: FiledImport, note: ImportNote): string {
  return `${folderOf(filed.catalog)}/imports/${filed.sequence}.${note}.json`;
}

export async function addImportNote(storage: Storage, filed: FiledImport, note: ImportNote, by: string, at: number) {
  await storage.create(noteKey(filed, note), toDocument("importNote", { by, at }));
}

export async function hasImportNote(storage: Storage, filed: FiledImport, note: ImportNote): Promise<boolean> {
  return (await storage.size(noteKey(filed, note))) !== undefined;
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
