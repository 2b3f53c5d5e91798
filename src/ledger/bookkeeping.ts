import { nameKey } from "../base/hash.ts";
import type { Import } from "../lifecycle/import.ts";
import type { Job } from "../lifecycle/job.ts";
import { shapeOf } from "../lifecycle/kinds.ts";
import { dueAtOf, laneOf, RENDER_LANE } from "../lifecycle/next-action.ts";
import { isAbovePlan, priceShownBy } from "../lifecycle/reported-prices.ts";
import { lastSend, sendNumbered, sendsOf } from "../lifecycle/sends.ts";
import { priceKey } from "../plan/identity.ts";
import { PROVIDER_NAMES } from "../plan/plan.ts";
import { type Footprint, footprintOf } from "./footprint.ts";
import { keys } from "./keys.ts";

export const LANES = [...PROVIDER_NAMES, RENDER_LANE];

/** Jobs that took this many attempts or more are counted together. */
export const MOST_ATTEMPTS = 10;

/** Well under what commit.lua can pass to one command. */
const MOST_ARGUMENTS = 1000;
const PRICES_KEPT = 8;

const NOTHING: Footprint = { members: [], counts: [] };

export function taskField(provider: string, task: string): string {
  return `${provider}:${task}`;
}

/** Redis would refuse a number that is not whole, but only halfway through the commit. */
function asArgument(value: string | number): string {
  if (typeof value === "number" && !Number.isSafeInteger(value)) throw new Error(`The ledger cannot count ${value}.`);
  return String(value);
}

/** Collects the Redis commands that keep indexes and counts in step with the records of one commit. */
export class Bookkeeping {
  readonly #commands: string[][] = [];
  readonly #counts = new Map<string, number>();

  /** By command and key. A batch of jobs shares most of its indexes. */
  readonly #indexing = new Map<string, string[]>();

  commands(): string[][] {
    const increments = [...this.#counts]
      .filter(([, amount]) => amount !== 0)
      .map(([counter, amount]) => ["HINCRBY", ...counter.split(" "), asArgument(amount)]);
    return [...this.#commands, ...this.#indexing.values(), ...increments];
  }

  job(before: Job | undefined, after: Job): void {
    const was = before ? footprintOf(before) : NOTHING;
    const is = footprintOf(after);
    const isIn = (members: Footprint["members"], key: string, member: string) =>
      members.some((other) => other[0] === key && other[1] === member);
    for (const [key, member] of was.members) if (!isIn(is.members, key, member)) this.#index("ZREM", key, member);
    for (const [key, member, score] of is.members)
      if (!isIn(was.members, key, member)) this.#index("ZADD", key, asArgument(score), member);
    for (const [key, field, amount] of was.counts) this.#count(key, field, -amount);
    for (const [key, field, amount] of is.counts) this.#count(key, field, amount);
    for (const id of before?.imports ?? []) {
      // An ended import that lets go of a job keeps it in its counts, as it last stood.
      if (before && !after.imports.includes(id)) this.#count(keys.counts(id), `${before.kind}:${before.state}`, 1);
    }
    this.#schedule(before, after);
    this.#claimTasks(before, after);
    this.#notePrices(before, after);
    if (before) this.#measure(before, after);
  }

  import(before: Import | undefined, after: Import): void {
    if (!before) {
      this.#run("ZADD", keys.imports, after.at, after.id);
      this.#run("ZADD", keys.importsOfCatalog(after.catalog), after.sequence, after.id);
      this.#run("HSET", keys.catalogs, nameKey(after.catalog), after.catalog);
      if (!after.rejected && after.budget !== undefined) {
        const budget = keys.budget(after.catalog);
        this.#run("HSET", budget, "plan", after.budget, "setBy", after.budgetSetBy ?? 0, "importedAt", after.at);
        this.#count(budget, "revision", 1);
      }
    }
    if (after.standing !== before?.standing) {
      this.#run(after.standing === "live" ? "SADD" : "SREM", keys.liveImports, after.id);
      // Nothing more is admitted for it while its jobs are handed over or cancelled.
      if (before) for (const lane of LANES) this.#run("ZREM", keys.turns(lane), after.id);
    }
    if (after.summary && !before?.summary) {
      for (const [action, count] of Object.entries(after.summary.findings))
        this.#count(keys.counters, `findings:${action}`, count);
    }
    if (after.phase === "done") this.#run("DEL", keys.checkedChunks(after.id));
    this.#setDue(after.id, after.dueAt);
  }

  #schedule(before: Job | undefined, after: Job): void {
    const [oldLane, lane] = [before && laneOf(before), laneOf(after)];
    const wasReady = before?.state === "ready";
    if (wasReady && after.state === "ready" && oldLane === lane && before.owner === after.owner) return;
    if (wasReady && oldLane) this.#run("ZREM", keys.backlog(oldLane, before.owner), after.id);
    const keepsSlot = after.state !== "ready" && lane === oldLane;
    if (oldLane && !keepsSlot) this.#run("SREM", keys.slots(oldLane), after.id);
    if (lane && after.state === "ready") {
      this.#run("ZADD", keys.backlog(lane, after.owner), after.since, after.id);
      this.#run("ZADD", keys.turns(lane), "NX", 0, after.owner);
    } else if (lane && (wasReady || !keepsSlot)) this.#run("SADD", keys.slots(lane), after.id);
    // An unchanged time is left alone: the index may hold a renewed lease.
    if (wasReady || dueAtOf(after) !== (before && dueAtOf(before))) this.#setDue(after.id, dueAtOf(after));
  }

  #claimTasks(before: Job | undefined, after: Job): void {
    for (const { provider, task, number } of sendsOf(after)) {
      const claimed = before && sendNumbered(before, number)?.task;
      if (task === claimed) continue;
      if (claimed) this.#run("HDEL", keys.tasks, taskField(provider, claimed));
      if (task) this.#run("HSETNX", keys.tasks, taskField(provider, task), `${after.id}/${number}`);
    }
  }

  #notePrices(before: Job | undefined, after: Job): void {
    for (const send of sendsOf(after)) {
      const known = before && sendNumbered(before, send.number);
      const price = priceShownBy(after, send);
      if (price === undefined || price === (known && priceShownBy(before, known))) continue;
      const prices = keys.prices(priceKey(send, shapeOf(after)));
      // A price that a rebuild reads back is as old as its send.
      this.#run("ZADD", prices, "GT", known?.outcome === "accepted" ? after.since : send.at, price);
      this.#run("ZREMRANGEBYRANK", prices, 0, -PRICES_KEPT - 1);
      if (price > send.amount) this.#count(keys.budget(send.catalog), "revision", 1);
      if (known && isAbovePlan(send)) this.#count(keys.counters, `above_plan:${send.provider}`, 1);
    }
  }

  #measure(before: Job, after: Job): void {
    const count = (field: string, amount = 1) => this.#count(keys.counters, field, amount);
    if (lastSend(before)?.outcome === "pending" && lastSend(after)?.outcome === "unknown") count("unknown_submits");
    if (after.state === before.state) return;
    if (before.state === "leased" && after.attempts >= before.attempts) count(`attempts:${after.kind}`);
    count(`state_ms:${before.state}`, Math.max(0, after.since - before.since));
    count(`state_exits:${before.state}`);
    if (after.state === "complete" && after.attempts > 0)
      count(`completed_in_attempts:${Math.min(after.attempts, MOST_ATTEMPTS)}`);
    for (const state of ["dead", "needs_attention"] as const) {
      if (before.state === state) this.#run("SREM", keys.unannounced(state), after.id);
      if (after.state === state) this.#run("SADD", keys.unannounced(state), after.id);
    }
  }

  #setDue(id: string, dueAt: number | undefined): void {
    if (dueAt === undefined) this.#run("ZREM", keys.due, id);
    else this.#run("ZADD", keys.due, dueAt, id);
  }

  #run(...command: (string | number)[]): void {
    this.#commands.push(command.map(asArgument));
  }

  #index(command: string, key: string, ...args: string[]): void {
    const merged = this.#indexing.get(command + key);
    if (merged && merged.length < MOST_ARGUMENTS) return void merged.push(...args);
    if (merged) this.#commands.push(merged);
    this.#indexing.set(command + key, [command, key, ...args]);
  }

  #count(key: string, field: string, amount: number): void {
    const counter = `${key} ${field}`;
    this.#counts.set(counter, (this.#counts.get(counter) ?? 0) + amount);
  }
}
