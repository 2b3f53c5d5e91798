import type { Micros } from "../base/money.ts";
import type { Pause } from "../evidence/installation-files.ts";
import { budgetOf } from "../ledger/budget.ts";
import { countsOf, openImports } from "../ledger/imports.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Counts, Import } from "../lifecycle/catalogs/import.ts";
import { KINDS, PAID_KINDS } from "../lifecycle/kinds.ts";
import { STATES, type State } from "../lifecycle/states.ts";
import type { PaidKind } from "../plan/wanted.ts";
import { hasAffordableJobs } from "../purchase/budget/held-jobs.ts";
import type { Named } from "./named.ts";

export interface Progress {
  /** Nothing more can move without a person. */
  settled: boolean;
  videos: Partial<Record<State, number>>;
  paid: Partial<Record<PaidKind, Partial<Record<State, number>>>>;
  stale: number;
  spent: number;
  /** The paused providers that its jobs wait for. */
  waitsFor: string[];
  /** Its jobs are held, and this many of its catalog's trials have stalled without showing a price. */
  stalledTrials: number;
  /** By provider: the purchases that cost more than was planned, and both totals. */
  abovePlan: { provider: string; count: number; planned: Micros; reported: Micros }[];
}

export function jobCountsOf(counts: Counts): Counts {
  return Object.fromEntries(
    Object.entries(counts).filter(([field, jobs]) => jobs > 0 && (field.split(":")[0] as string) in KINDS),
  );
}

/** An ended import's record as it is stored: with the jobs that Redis still counts for it. */
export async function withFinalCounts(ledger: Ledger, record: Import): Promise<Import> {
  return { ...record, counts: sumOf(record.counts, jobCountsOf(await countsOf(ledger, record.id))) };
}

function sumOf(one: Counts = {}, other: Counts = {}): Counts {
  const fields = new Set([...Object.keys(one), ...Object.keys(other)]);
  return Object.fromEntries([...fields].map((field) => [field, (one[field] ?? 0) + (other[field] ?? 0)]));
}

/** From counters alone, so it costs the same at any size. The records must have been read before this call. */
export async function progressOf(ledger: Ledger, named: Named, pauses: Record<string, Pause>): Promise<Progress> {
  const { record, work, catalog, isCatalog } = named;
  // A later import may be about to stop or replace its work.
  const open = record.rejected || named.isFinal ? [] : await openImports(ledger, catalog.catalog);
  // Its own problem counts only as the caller read it, or the answer would be settled and not say why.
  const isStuck = open.length === 1 && (open[0]?.id === record.id ? record : open[0])?.problem !== undefined;
  const isChanging =
    open.length > 0 && !isStuck && (isCatalog || record.sequence >= catalog.sequence || named.status === "live");
  const countsId = isCatalog ? catalog.id : work.id;
  const [own, counted] = await Promise.all([countsOf(ledger, record.id), countsOf(ledger, countsId)]);
  const counts = isCatalog ? counted : sumOf(work.counts, named.isFinal ? {} : counted);
  const byState = (kind: string) =>
    Object.fromEntries(
      STATES.flatMap((state) => (counts[`${kind}:${state}`] ? [[state, counts[`${kind}:${state}`]]] : [])),
    );
  const namesAfter = (prefix: string, fields: Counts) =>
    Object.keys(fields).flatMap((field) => (field.startsWith(prefix) ? field.slice(prefix.length) : []));
  const lanes = namesAfter("waiting:", counts);
  const waitsFor = lanes.filter((lane) => pauses[lane]);
  const isRead = record.phase === "done" || record.rejected || isStuck;
  const isStill = isRead && !isChanging && !counts.moving && (isStuck || waitsFor.length === lanes.length);
  const budgetFreed =
    isStill &&
    named.status === "live" &&
    counts.over_budget &&
    lanes.length === 0 &&
    (await hasAffordableJobs(ledger, record.catalog));
  // A held job may have been let go since the counts were read.
  const hasMoved =
    isStill && counts.over_budget && (await countsOf(ledger, countsId)).over_budget !== counts.over_budget;
  return {
    settled: isStill && !budgetFreed && !hasMoved,
    videos: byState("video"),
    paid: Object.fromEntries(
      PAID_KINDS.map((kind) => [kind, byState(kind)] as const).filter(([, found]) => Object.keys(found).length > 0),
    ),
    stale: counts.stale ?? 0,
    spent: own.spent ?? 0,
    waitsFor,
    stalledTrials: isStill && counts.over_budget ? (await budgetOf(ledger, record.catalog, ledger.now())).unpriced : 0,
    abovePlan: namesAfter("above_plan:", own).map((provider) => ({
      provider,
      count: own[`above_plan:${provider}`] ?? 0,
      planned: own[`above_plan_planned:${provider}`] ?? 0,
      reported: own[`above_plan_reported:${provider}`] ?? 0,
    })),
  };
}
