import { readFiledImport } from "../evidence/catalog-files.ts";
import { latestImport, liveImports } from "../ledger/imports.ts";
import type { Change, Stored } from "../ledger/ledger.ts";
import { endImport, type FiledImport, type Import, newImport } from "../lifecycle/import.ts";
import type { Context } from "../runtime/context.ts";

/** Enters in the ledger, in order, the imports that storage has for a catalog. Returns those that it entered. */
export async function registerImports(context: Context, catalog: string): Promise<Stored<Import>[]> {
  const registered: Stored<Import>[] = [];
  for (;;) {
    const next = ((await latestImport(context.ledger, catalog))?.sequence ?? 0) + 1;
    const filed = await readFiledImport(context.storage, catalog, next);
    if (!filed) return registered;
    const written = await context.ledger.commit(await changesFor(context, filed));
    if (typeof written !== "string") registered.push(written[0] as Stored<Import>);
  }
}

async function changesFor({ ledger, settings }: Context, filed: FiledImport): Promise<Change[]> {
  const dueAt = ledger.now() + settings.leaseMs;
  const changes: Change[] = [{ from: undefined, to: newImport(filed, dueAt), event: "imported", by: filed.sender }];
  if (filed.rejected || filed.partial) return changes;
  const older = [...(await liveImports(ledger)).values()].filter(
    ({ id, catalog }) => catalog === filed.catalog && id !== filed.repeats?.id,
  );
  for (const from of (await ledger.readMany<Import>(older.map(({ id }) => id))).values()) {
    if (from.record.standing !== "live") continue;
    changes.push({ from, to: endImport(from.record, "superseded", dueAt), event: "superseded", note: filed.id });
  }
  return changes;
}
