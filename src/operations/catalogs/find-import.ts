import { NotFound } from "../../base/errors.ts";
import { keeperOf, readImports } from "../../ledger/imports.ts";
import type { Import } from "../../lifecycle/import.ts";
import type { Context } from "../../runtime/context.ts";

/** The import that a user named, and the one that keeps its jobs. */
export async function findImport({ ledger }: Context, id: string): Promise<{ record: Import; keeper: Import }> {
  const [record] = /^i-[0-9a-f]+$/.test(id) ? await readImports(ledger, [id]) : [];
  if (!record) throw new NotFound(`There is no import ${id.slice(0, 80)}.`);
  return { record, keeper: await keeperOf(ledger, record) };
}
