import { nameKey } from "../base/hash.ts";
import type { Micros } from "../base/money.ts";
import type { FiledImport } from "../lifecycle/import.ts";
import type { Storage } from "../storage/storage.ts";
import { parseStored, toStored } from "./documents.ts";

/*
 * Storage's side of a catalog.
 *   imports/N.json                       its Nth import; creating it is what files the import
 *   imports/N.cancelled|released.json    what people did to that import
 *   budget/MONTH.json                    a raise for one month
 *   accepted/KEY                         a long text that a person let through
 */
const FOLDER = "catalogs";

export type ImportMark = "cancelled" | "released";

export interface BudgetRaise {
  month: string;
  amount: Micros;
  /** The plan's budget that it raised. A plan with another budget ends the raise. */
  from: Micros;
  by: string;
}

function folderOf(catalog: string): string {
  return `${FOLDER}/${nameKey(catalog)}`;
}

/** False when another import took its place in the catalog's sequence. */
export function fileImport(storage: Storage, filed: FiledImport): Promise<boolean> {
  return storage.create(`${folderOf(filed.catalog)}/imports/${filed.sequence}.json`, toStored(filed));
}

export async function readFiledImport(
  storage: Storage,
  catalog: string,
  sequence: number,
): Promise<FiledImport | undefined> {
  const bytes = await storage.read(`${folderOf(catalog)}/imports/${sequence}.json`);
  return bytes && parseStored(bytes);
}

export async function* filedCatalogs(storage: Storage): AsyncGenerator<string> {
  for await (const key of storage.list(FOLDER)) {
    const bytes = key.endsWith("/imports/1.json") && (await storage.read(key));
    if (bytes) yield parseStored<FiledImport>(bytes).catalog;
  }
}

function markKey(filed: FiledImport, mark: ImportMark): string {
  return `${folderOf(filed.catalog)}/imports/${filed.sequence}.${mark}.json`;
}

export async function markImport(storage: Storage, filed: FiledImport, mark: ImportMark, by: string, at: number) {
  await storage.create(markKey(filed, mark), toStored({ by, at }));
}

export async function isMarked(storage: Storage, filed: FiledImport, mark: ImportMark): Promise<boolean> {
  return (await storage.size(markKey(filed, mark))) !== undefined;
}

export function storeRaise(storage: Storage, catalog: string, raise: BudgetRaise): Promise<void> {
  return storage.put(`${folderOf(catalog)}/budget/${raise.month}.json`, toStored(raise));
}

export async function readRaise(storage: Storage, catalog: string, month: string): Promise<BudgetRaise | undefined> {
  const bytes = await storage.read(`${folderOf(catalog)}/budget/${month}.json`);
  return bytes && parseStored(bytes);
}

/** Acceptances belong to the catalog, so the next import of the same text needs none. */
export function acceptCopy(storage: Storage, catalog: string, key: string, by: string, at: number): Promise<void> {
  return storage.put(`${folderOf(catalog)}/accepted/${key}`, toStored({ by, at }));
}

export async function acceptedCopy(storage: Storage, catalog: string): Promise<Set<string>> {
  const accepted = new Set<string>();
  for await (const key of storage.list(`${folderOf(catalog)}/accepted`))
    accepted.add(key.slice(key.lastIndexOf("/") + 1));
  return accepted;
}
