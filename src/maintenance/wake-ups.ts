import { reviveImport } from "../imports/flow.ts";
import { wakeUpForSource } from "../imports/sources.ts";
import { LANES } from "../ledger/indexes/bookkeeping.ts";
import { dueBy } from "../ledger/indexes/reading.ts";
import { BATCH, type Stored } from "../ledger/ledger.ts";
import type { LedgerRecord } from "../ledger/records.ts";
import type { Import } from "../lifecycle/catalogs/import.ts";
import type { Source } from "../lifecycle/catalogs/source.ts";
import type { Context } from "../runtime/context.ts";
import { feedLane, wakeUpFor } from "../runtime/wake.ts";

/** Gives a wake-up to every job, import and source that is due and has none, and fills the lanes. */
export async function reviveWakeUps(context: Context): Promise<void> {
  const { ledger } = context;
  const now = ledger.now();
  let replaced = 0;
  const report = (record: string, reason: string) => context.log.error({ record, reason }, "unreadable_record");
  // Newest first: a lease that has just run out must not wait behind a long queue whose wake-ups are all there.
  for (let offset = 0; !context.stopping.aborted; offset += BATCH) {
    const ids = await dueBy(ledger, now, offset);
    const due = [...(await ledger.readEach<LedgerRecord>(ids, report)).values()];
    replaced += (await Promise.all(due.map((stored) => revive(context, stored, now)))).filter(Boolean).length;
    if (ids.length < BATCH) break;
  }
  if (replaced > 0) context.log.info({ replaced }, "replaced_wake_ups");
  await Promise.all(LANES.map((lane) => feedLane(context, lane)));
}

async function revive(context: Context, stored: Stored<LedgerRecord>, now: number): Promise<boolean> {
  if (stored.dueAt === undefined || stored.dueAt > now) return false;
  if (stored.record.kind === "source") return context.queues.revive(wakeUpForSource(context, stored as Stored<Source>));
  if (stored.record.kind === "import") return reviveImport(context, stored as Stored<Import>);
  const wakeUp = wakeUpFor(context, stored as Stored);
  return wakeUp !== undefined && context.queues.revive(wakeUp);
}
