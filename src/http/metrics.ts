import type { RequestHandler } from "express";
import { Counter, Gauge, Registry } from "prom-client";
import { FINDING_ACTIONS } from "../catalog/product.ts";
import { MOST_ATTEMPTS } from "../ledger/indexes/bookkeeping.ts";
import { KIND_NAMES, PAID_KINDS } from "../lifecycle/kinds.ts";
import { STATES } from "../lifecycle/states.ts";
import { type Measurements, measure } from "../operations/reports/measurements.ts";
import { PROVIDER_NAMES } from "../plan/plan.ts";
import type { Context } from "../runtime/context.ts";

type Sample = [labels: Record<string, string>, value: number | boolean];
type Add = (name: string, help: string, samples: Sample[] | number | boolean) => void;

const PAUSE_CAUSES = ["person", "restore", "auth", "balance"];

/** Every figure comes from Redis, so each server gives the same ones, and none is lost when a process restarts. */
export function metricsHandler(context: Context): RequestHandler {
  return async (_request, response) => {
    const measured = await measure(context);
    // One for each scrape, so that overlapping scrapes cannot mix their figures.
    const registry = new Registry();
    for (const addTo of [addJobs, addQueues, addCatalogs, addHealth, addTotals]) addTo(adderFor(registry), measured);
    response.type(registry.contentType).send(await registry.metrics());
  };
}

function adderFor(registry: Registry): Add {
  return (name, help, given) => {
    const samples: Sample[] = Array.isArray(given) ? given : [[{}, given]];
    if (samples.length === 0) return;
    const options = { name, help, labelNames: Object.keys(samples[0]?.[0] ?? {}), registers: [registry] };
    const metric = name.endsWith("_total") ? new Counter(options) : new Gauge(options);
    for (const [labels, value] of samples) metric.inc(labels, Number(value));
  };
}

function by<Item extends { name: string }>(label: string, items: Item[]) {
  return (read: (item: Item) => number | boolean) => items.map((item): Sample => [{ [label]: item.name }, read(item)]);
}

function addJobs(add: Add, measured: Measurements): void {
  const byState = STATES.flatMap((state): Sample[] => [
    [{ kind: "video", state }, measured.counts[state] ?? 0],
    ...PAID_KINDS.map((kind): Sample => [{ kind, state }, measured.paid[kind]?.[state] ?? 0]),
  ]);
  add("reelqueue_dead_letter_depth", "Dead jobs.", measured.dead_letter_depth);
  add("reelqueue_jobs", "Jobs in each state.", byState);
  add("reelqueue_stale_jobs", "Paid jobs whose inputs have changed since they were bought.", measured.stale);
  add("reelqueue_review_backlog", "Jobs that wait for a person's approval.", measured.awaiting_approval);
  add("reelqueue_unresolved_submits", "Submits that may have been charged, with no task.", measured.unknown_submits);
  add("reelqueue_overdue_seconds", "How late the most overdue job, import or fetch is.", measured.overdueSeconds);
}

function addQueues(add: Add, { queues, lanes, workers }: Measurements): void {
  const byQueue = by("queue", queues);
  const byLane = by("lane", lanes);
  const table: Parameters<Add>[] = [
    ["reelqueue_queue_depth", "Wake-ups that wait for a worker.", byQueue((queue) => queue.depth)],
    ["reelqueue_queue_active", "Wake-ups that workers have.", byQueue((queue) => queue.active)],
    ["reelqueue_queue_oldest_age_seconds", "The first wake-up's wait.", byQueue((queue) => queue.oldestSeconds)],
    ["reelqueue_queue_stalled_seconds", "Time with work due and none done.", byQueue((queue) => queue.stalledSeconds)],
    ["reelqueue_queue_paused", "1 while the queue is paused.", byQueue((queue) => queue.isPaused)],
    ["reelqueue_backlog_depth", "Ready jobs that wait for a seat.", byLane((lane) => lane.depth)],
    ["reelqueue_backlog_oldest_age_seconds", "The longest wait for a seat.", byLane((lane) => lane.oldestSeconds)],
    ["reelqueue_in_flight", "Jobs that hold a seat.", byLane((lane) => lane.inFlight)],
  ];
  for (const row of table) add(...row);
  const taking = byQueue(({ name }) => workers.filter((worker) => worker.queues.includes(name)).length);
  add("reelqueue_workers", "Live worker processes that take the queue.", taking);
}

function addCatalogs(add: Add, { catalogs, providers }: Measurements): void {
  const byCatalog = by("catalog", catalogs);
  const table: Parameters<Add>[] = [
    ["reelqueue_budget_usd", "This month's budget.", byCatalog((catalog) => catalog.budget)],
    ["reelqueue_spend_usd", "Spent or reserved this month.", byCatalog((catalog) => catalog.committed)],
    ["reelqueue_over_budget_clips", "Paid jobs held for budget.", byCatalog((catalog) => catalog.over_budget)],
    [
      "reelqueue_source_failures",
      "Fetches that have failed in a row.",
      byCatalog((catalog) => catalog.source_failures),
    ],
    ["reelqueue_held_removals", "Products whose removal is held.", byCatalog((catalog) => catalog.held_removals)],
    [
      "reelqueue_catalog_stopped",
      "1 while a finding has stopped the last file.",
      byCatalog((catalog) => catalog.is_stopped),
    ],
    ["reelqueue_provider_spend_usd", "Spent in all, less refunds.", by("provider", providers)(({ spent }) => spent)],
  ];
  for (const row of table) add(...row);
}

function addHealth(add: Add, { providers, storage_problem, memory }: Measurements): void {
  const pauses = providers.flatMap(({ name, paused }) =>
    PAUSE_CAUSES.map((cause): Sample => [{ provider: name, cause }, paused?.cause === cause]),
  );
  add("reelqueue_provider_paused", "1 while the provider is paused for this cause.", pauses);
  add(
    "reelqueue_storage_paused",
    "1 while storage does not answer, or has gone back and is not yet repaired.",
    storage_problem !== null,
  );
  add("reelqueue_redis_memory_used_bytes", "Memory that Redis uses.", memory.used);
  add("reelqueue_redis_memory_limit_bytes", "Its maxmemory, or else its machine's memory; 0 if unknown.", memory.limit);
}

/** Each series is there from 0, or `increase` would miss its first event. */
function addTotals(add: Add, { counters }: Measurements): void {
  const counted = (field: string) => counters[field] ?? 0;
  const each = (field: string, label: string, values: readonly string[], per = 1) =>
    values.map((value): Sample => [{ [label]: value }, counted(`${field}:${value}`) / per]);
  const completions = Array.from({ length: MOST_ATTEMPTS }, (_, index): Sample => {
    const attempts = index + 1;
    return [
      { attempts: `${attempts}${attempts === MOST_ATTEMPTS ? "+" : ""}` },
      counted(`completed_in_attempts:${attempts}`),
    ];
  });
  add(
    "reelqueue_state_seconds_total",
    "Time in the state, of jobs that left it.",
    each("state_ms", "state", STATES, 1000),
  );
  add("reelqueue_state_exits_total", "Jobs that left the state.", each("state_exits", "state", STATES));
  add("reelqueue_attempts_total", "Attempts started.", each("attempts", "kind", KIND_NAMES));
  add("reelqueue_completed_jobs_total", "Purchases and renders completed, by the attempts they took.", completions);
  add("reelqueue_lease_expiries_total", "Leases that ran out.", counted("lease_expiries"));
  add(
    "reelqueue_above_plan_total",
    "Tasks that cost more than was planned.",
    each("above_plan", "provider", PROVIDER_NAMES),
  );
  add("reelqueue_unknown_submits_total", "Submits whose reply was lost.", counted("unknown_submits"));
  add(
    "reelqueue_findings_total",
    "Findings in imports. An invalid row is skip_row.",
    each("findings", "action", FINDING_ACTIONS),
  );
}
