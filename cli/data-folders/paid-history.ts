import { stat } from "node:fs/promises";
import { importNotesOf, readFiledImport } from "../../src/evidence/catalog-files.ts";
import { hasImportFile, readImportFile } from "../../src/evidence/import-files.ts";
import type { FiledImport } from "../../src/lifecycle/catalogs/import.ts";
import { providersOf } from "../../src/operations/preparation/routes.ts";
import type { Plan } from "../../src/plan/plan.ts";
import { providerRules } from "../../src/providers/registry.ts";
import { diskStorage } from "../../src/storage/disk.ts";
import type { Storage } from "../../src/storage/storage.ts";
import { storageFolder } from "../tools.ts";

/** What a data folder holds of a catalog that was imported there with a paid plan. */
export interface PaidHistory {
  dataDir: string;
  /** The same for every path that leads to this storage. */
  inode: string;
  /** The ids of the catalog's imports, oldest first. */
  imports: string[];
}

export function isPaidPlan(plan: Plan): boolean {
  return providersOf(plan).some((name) => !providerRules[name]?.free);
}

/** Reads storage alone, so it needs no Redis, and sees what any command or version filed there. */
export async function readPaidHistory(
  dataDir: string,
  prefix: string,
  catalog: string,
): Promise<PaidHistory | undefined> {
  const folder = storageFolder(dataDir, prefix);
  const stats = await stat(folder, { bigint: true }).catch(() => undefined);
  // Opening a storage would make its folder.
  if (!stats?.isDirectory()) return undefined;
  const storage = diskStorage(folder);
  const imports: string[] = [];
  let hasPaid = false;
  for (;;) {
    const filed = await readFiledImport(storage, catalog, imports.length + 1);
    if (!filed) return hasPaid ? { dataDir, inode: `${stats.dev}:${stats.ino}`, imports } : undefined;
    imports.push(filed.id);
    hasPaid ||= await mayHaveBought(storage, filed);
  }
}

/** Every paid plan has a budget, which is all there is to go by where storage has lost the plan. */
async function mayHaveBought(storage: Storage, filed: FiledImport): Promise<boolean> {
  if (filed.rejected || filed.budget === undefined) return false;
  const isLost = !(await hasImportFile(storage, filed.id, "setup")) || (await importNotesOf(storage, filed)).recovered;
  return isLost || isPaidPlan((await readImportFile(storage, filed.id, "setup")).plan);
}
