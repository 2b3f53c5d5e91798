import { countsOf, keeperOf } from "../ledger/imports.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Pause } from "../ledger/pauses.ts";
import type { Import } from "../lifecycle/import.ts";
import { STATES, type State } from "../lifecycle/states.ts";
import { affordableClips } from "../purchase/held-jobs.ts";

export interface Progress {
  /** Nothing more can move without a person. */
  settled: boolean;
  videos: Partial<Record<State, number>>;
  clips: Partial<Record<State, number>>;
  spent: number;
  /** The paused providers that its clips wait for. */
  waitsFor: string[];
}

/** From counters alone, so it costs the same at any size. `record` must have been read before this call. */
export async function progressOf(ledger: Ledger, record: Import, pauses: Record<string, Pause>): Promise<Progress> {
  if (record.sameAs) {
    const progress = await progressOf(ledger, await keeperOf(ledger, record), pauses);
    return { ...progress, spent: Math.max(0, progress.spent - (record.repeats?.spent ?? 0)) };
  }
  const counts = await countsOf(ledger, record.id);
  const byState = (kind: string) =>
    Object.fromEntries(
      STATES.flatMap((state) => (counts[`${kind}:${state}`] ? [[state, counts[`${kind}:${state}`]]] : [])),
    );
  const lanes = Object.keys(counts).flatMap((field) => field.match(/^waiting:(.+)/)?.[1] ?? []);
  const waitsFor = lanes.filter((lane) => pauses[lane]);
  const isStill =
    (record.phase === "done" || record.problem !== undefined) && !counts.moving && waitsFor.length === lanes.length;
  const budgetFreed =
    isStill &&
    record.standing === "live" &&
    counts.over_budget &&
    lanes.length === 0 &&
    (await affordableClips(ledger, record.catalog)).length > 0;
  // A held clip may have been let go since the counts were read.
  const hasMoved =
    isStill && counts.over_budget && (await countsOf(ledger, record.id)).over_budget !== counts.over_budget;
  return {
    settled: isStill && !budgetFreed && !hasMoved,
    videos: byState("video"),
    clips: byState("clip"),
    spent: counts.spent ?? 0,
    waitsFor,
  };
}
