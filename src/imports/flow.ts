import { wakeUpId } from "../../queues/ids.ts";
import {
  addImportFlow,
  type ImportFlow,
  isFlowAlive,
  removeImportFlow,
  removeParents,
} from "../../queues/import-flow.ts";
import { allCatalogs } from "../ledger/catalogs.ts";
import { openImports, uncheckedChunks } from "../ledger/imports.ts";
import type { Stored } from "../ledger/ledger.ts";
import type { Import } from "../lifecycle/catalogs/import.ts";
import type { Context } from "../runtime/context.ts";
import { watchImport } from "./watch.ts";

async function flowOf({ ledger }: Context, { record, epoch, revision }: Stored<Import>): Promise<ImportFlow> {
  const hasTurn = record.phase === "validating" && (await openImports(ledger, record.catalog))[0]?.id === record.id;
  const chunks = hasTurn ? await uncheckedChunks(ledger, record) : [];
  return { id: record.id, epoch, revision, label: `${record.catalog} · import ${record.sequence}`, chunks };
}

/**
 * Adds the import's parent job, over a child for each chunk that is still to be validated once it has its turn. That of
 * an import that is done only shows its progress.
 */
export async function wakeImport(context: Context, stored: Stored<Import>): Promise<void> {
  await addImportFlow(context.queues, await flowOf(context, stored));
}

/** Has Bull Board show an import as it now stands, in one job. */
export async function showImportAgain(context: Context, id: string | undefined): Promise<void> {
  const stored = id ? await context.ledger.read<Import>(id) : undefined;
  if (stored?.record.phase !== "done") return;
  await removeParents(context.queues, stored.record.id);
  await wakeImport(context, stored);
}

/** After a rebuild, for each catalog whose videos are still being made. */
export async function reopenImports(context: Context): Promise<void> {
  for (const { current } of await allCatalogs(context.ledger))
    if (current && (await watchImport(context, current))?.isOpen) await showImportAgain(context, current);
}

/** A flow cannot be mended in place, so the import takes a new revision, and with it new ids. */
export async function replaceFlow(context: Context, stored: Stored<Import>): Promise<void> {
  const { ledger, settings } = context;
  const written = await ledger.commit([
    { from: stored, to: { ...stored.record, dueAt: ledger.now() + settings.leaseMs }, event: "woken_again" },
  ]);
  if (typeof written === "string") return;
  await removeImportFlow(context.queues, { ...stored, id: stored.record.id });
  await wakeImport(context, written[0] as Stored<Import>);
}

/** For an import that is overdue. True when its flow had to be replaced. */
export async function reviveImport(context: Context, stored: Stored<Import>): Promise<boolean> {
  const { ledger, queues, settings } = context;
  const flow = await flowOf(context, stored);
  if (stored.record.phase !== "validating") {
    return queues.revive({
      queue: "import",
      jobId: wakeUpId("import", flow),
      id: flow.id,
      label: flow.label,
      delayMs: 0,
    });
  }
  const isAlive = await isFlowAlive(queues, flow);
  if (isAlive) await ledger.reschedule(flow.id, stored.token, settings.leaseMs / 2);
  else await replaceFlow(context, stored);
  return !isAlive;
}
