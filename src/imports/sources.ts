import { wakeUpId } from "../../queues/ids.ts";
import type { WakeUp } from "../../queues/queues.ts";
import type { Stored } from "../ledger/ledger.ts";
import type { Source } from "../lifecycle/catalogs/source.ts";
import type { Context } from "../runtime/context.ts";

/** The schedule is the source's due time in the ledger. This only saves waiting for the sweep to see it. */
export function wakeUpForSource({ ledger }: Context, stored: Stored<Source>): WakeUp {
  const { id, catalog } = stored.record;
  const delayMs = Math.max(0, (stored.dueAt ?? 0) - ledger.now());
  return { queue: "fetch", jobId: wakeUpId("fetch", { ...stored, id }), id, label: catalog, delayMs };
}
