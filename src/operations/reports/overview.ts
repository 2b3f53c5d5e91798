import { toUsd } from "../../base/money.ts";
import { budgetOf } from "../../ledger/budget.ts";
import { allCatalogs } from "../../ledger/catalogs.ts";
import { countByState } from "../../ledger/indexes/listings.ts";
import { readCounters, sizeOf } from "../../ledger/indexes/reading.ts";
import { lastRebuildOf, NEEDS_REPAIR, needsRepair } from "../../ledger/installation/health.ts";
import { readPauses, STORAGE } from "../../ledger/installation/pauses.ts";
import { liveWorkers } from "../../ledger/installation/presence.ts";
import { keys } from "../../ledger/keys.ts";
import type { CatalogRecord } from "../../lifecycle/catalogs/catalog.ts";
import type { ErrorClass } from "../../lifecycle/error-classes.ts";
import { PAID_KINDS } from "../../lifecycle/kinds.ts";
import type { State } from "../../lifecycle/states.ts";
import type { Context } from "../../runtime/context.ts";
import { troubleOf } from "../catalogs/catalog-problems.ts";
import { providerViews } from "../providers.ts";
import { stoppedQueues } from "../queues.ts";
import { isoTime, type OverviewView } from "../views.ts";
import { paidIn } from "./kinds.ts";

/** Everything at a glance, from counters and index sizes: it costs the same at any number of jobs. */
export async function overview(context: Context): Promise<OverviewView> {
  const { ledger } = context;
  const size = (index: string) => sizeOf(ledger, index);
  const summaryOf = async (catalog: CatalogRecord) => {
    const { catalog: name } = catalog;
    const { month, limit, committed } = await budgetOf(ledger, name, ledger.now());
    return {
      name,
      month,
      budget: toUsd(limit),
      committed: toUsd(committed),
      over_budget: await size(keys.overBudget(name)),
      ...(await troubleOf(ledger, catalog)),
    };
  };
  const [counts, byKind, stale, awaiting, unknown, causes, catalogs, providers, pauses, workers] = await Promise.all([
    countByState(ledger, "video"),
    Promise.all(PAID_KINDS.map(async (kind) => [kind, await countByState(ledger, kind)] as const)),
    size(keys.stale),
    size(keys.awaitingApproval),
    size(keys.unknownSends),
    readCounters(ledger, keys.causes),
    allCatalogs(ledger),
    providerViews(context),
    readPauses(ledger),
    liveWorkers(ledger),
  ]);
  const rebuiltAt = await lastRebuildOf(ledger);
  const paid: OverviewView["paid"] = Object.fromEntries(byKind.filter(([, found]) => Object.keys(found).length > 0));
  return {
    counts,
    clips: paid.clip ?? {},
    paid,
    stale,
    dead_letter_depth: (counts.dead ?? 0) + paidIn({ paid }, "dead"),
    awaiting_approval: awaiting,
    unknown_submits: unknown,
    causes: Object.entries(causes)
      .map(([cause, count]) => ({
        state: cause.split(":")[0] as State,
        error: cause.split(":")[1] as ErrorClass,
        count,
      }))
      .sort((a, b) => b.count - a.count),
    catalogs: await Promise.all(catalogs.map(summaryOf)),
    providers,
    storage_problem: pauses[STORAGE]?.message ?? ((await needsRepair(ledger)) ? NEEDS_REPAIR : null),
    stopped_queues: await stoppedQueues(context, workers),
    rebuilt_at: rebuiltAt ? isoTime(rebuiltAt) : null,
    workers: workers.map(({ name, queues }) => ({ name, queues })),
  };
}
