import type { Micros } from "../base/money.ts";
import type { Pause } from "../evidence/installation-files.ts";
import { budgetOf } from "../ledger/budget.ts";
import { countsOf, keeperOf } from "../ledger/imports.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Import } from "../lifecycle/import.ts";
import { STATES, type State } from "../lifecycle/states.ts";
import { hasAffordableJobs } from "../purchase/held-jobs.ts";

export interface Progress {
  /** Nothing more can move without a person. */
  settled: boolean;
  videos: Partial<Record<State, number>>;
  clips: Partial<Record<State, number>>;
  spent: number;
  /** The paused providers that its clips wait for. */
  waitsFor: string[];
  /** Its clips are held, and this many of its catalog's trials have stalled without showing a price. */
  stalledTrials: number;
  /** By provider: the clips that cost more than was planned, and both totals. */
  abovePlan: { provider: string; clips: number; planned: Micros; reported: Micros }[];
}

/** From counters alone, so it costs the same at any size. `record` must have been read before this call. */
export async function progressOf(ledger: Ledger, record: Import, pauses: Record<string, Pause>): Promise<Progress> {
  if (record.sameAs) {
    const progress = await progressOf(ledger, await keeperOf(ledger, record), pauses);
    const spent = Math.max(0, progress.spent - (record.repeats?.spent ?? 0));
    return { ...progress, spent, abovePlan: spent > 0 ? progress.abovePlan : [] };
  }
  const counts = await countsOf(ledger, record.id);
  const byState = (kind: string) =>
    Object.fromEntries(
      STATES.flatMap((state) => (counts[`${kind}:${state}`] ? [[state, counts[`${kind}:${state}`]]] : [])),
    );
  const namesAfter = (prefix: string) =>
    Object.keys(counts).flatMap((field) => (field.startsWith(prefix) ? field.slice(prefix.length) : []));
  const lanes = namesAfter("waiting:");
  const waitsFor = lanes.filter((lane) => pauses[lane]);
  const isStill =
    (record.phase === "done" || record.problem !== undefined) && !counts.moving && waitsFor.length === lanes.length;
  const budgetFreed =
    isStill &&
    record.standing === "live" &&
    counts.over_budget &&
    lanes.length === 0 &&
    (await hasAffordableJobs(ledger, record.catalog));
  // A held clip may have been let go since the counts were read.
  const hasMoved =
    isStill && counts.over_budget && (await countsOf(ledger, record.id)).over_budget !== counts.over_budget;
  return {
    settled: isStill && !budgetFreed && !hasMoved,
    videos: byState("video"),
    clips: byState("clip"),
    spent: counts.spent ?? 0,
    waitsFor,
    stalledTrials: isStill && counts.over_budget ? (await budgetOf(ledger, record.catalog, ledger.now())).unpriced : 0,
    abovePlan: namesAfter("above_plan:").map((provider) => ({
      provider,
      clips: counts[`above_plan:${provider}`] ?? 0,
      planned: counts[`above_plan_planned:${provider}`] ?? 0,
      reported: counts[`above_plan_reported:${provider}`] ?? 0,
    })),
  };
}
