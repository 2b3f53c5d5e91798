import { readFiledImport } from "../evidence/catalog-files.ts";
import { findCatalog } from "../ledger/catalogs.ts";
import { latestImport } from "../ledger/imports.ts";
import type { Stored } from "../ledger/ledger.ts";
import { newCatalog, withFiled } from "../lifecycle/catalogs/catalog.ts";
import { type Import, newImport } from "../lifecycle/catalogs/import.ts";
import type { Context } from "../runtime/context.ts";

/** Enters an import in the ledger, and its catalog with it. Undefined when another write came first. */
export async function enterImport({ ledger }: Context, record: Import): Promise<Stored<Import> | undefined> {
  const catalog = await findCatalog(ledger, record.catalog);
  const why = { event: "imported", by: record.sender } as const;
  const written = await ledger.commit([
    { from: undefined, to: record, ...why },
    { from: catalog, to: withFiled(catalog?.record ?? newCatalog(record.catalog), record), ...why, note: record.id },
  ]);
  return typeof written === "string" ? undefined : (written[0] as Stored<Import>);
}

/** Enters in the ledger, in order, the imports that storage has for a catalog. Returns those that it entered. */
export async function registerImports(context: Context, catalog: string): Promise<Stored<Import>[]> {
  const { ledger, storage, settings } = context;
  const registered: Stored<Import>[] = [];
  for (;;) {
    const filed = await readFiledImport(storage, catalog, ((await latestImport(ledger, catalog))?.sequence ?? 0) + 1);
    if (!filed) return registered;
    const stored = await enterImport(context, newImport(filed, ledger.now() + settings.leaseMs));
    if (stored) registered.push(stored);
  }
}
