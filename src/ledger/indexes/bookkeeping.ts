import { nameKey } from "../../base/hash.ts";
import { catalogId } from "../../lifecycle/catalogs/catalog.ts";
import type { Import } from "../../lifecycle/catalogs/import.ts";
import type { ProductSlots } from "../../lifecycle/catalogs/slots.ts";
import type { Source } from "../../lifecycle/catalogs/source.ts";
import { type Job, shownOutput } from "../../lifecycle/job.ts";
import { KINDS, PAID_KINDS } from "../../lifecycle/kinds.ts";
import { dueAtOf, keepsItsTurn, laneAt, laneOf, RENDER_LANE } from "../../lifecycle/next-action.ts";
import { isAbovePlan, priceShownBy } from "../../lifecycle/reported-prices.ts";
import { lastSend, sendNumbered, sendsOf } from "../../lifecycle/sends.ts";
import { priceKey } from "../../plan/identity.ts";
import { PROVIDER_NAMES } from "../../plan/plan.ts";
import { offers } from "../../providers/registry.ts";
import { keys } from "../keys.ts";
import { isJob, type LedgerRecord } from "../records.ts";
import { type Footprint, footprintOf, importsCounting, moneyOf, slotsFootprint } from "./footprint.ts";
import { searchMembersOf } from "./search.ts";

export function lanesOf(provider: string): string[] {
  return PAID_KINDS.filter((kind) => offers(provider, kind)).map((kind) => laneAt(provider, kind));
}

export const LANES = [...PROVIDER_NAMES.flatMap(lanesOf), RENDER_LANE];

/** Jobs that took this many attempts or more are counted together. */
export const MOST_ATTEMPTS = 10;

/** Well under what commit.lua can pass to one command. */
const MOST_ARGUMENTS = 1000;
const PRICES_KEPT = 8;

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
  readonly #endings = new Set<string>();

  /** By command and key. A batch of jobs shares most of its indexes. */
  readonly #indexing = new Map<string, string[]>();

  commands(): string[][] {
    const increments = [...this.#counts]
      .filter(([, amount]) => amount !== 0)
      .map(([counter, amount]) => ["HINCRBY", ...counter.split(" "), asArgument(amount)]);
    return [...this.#commands, ...this.#indexing.values(), ...increments];
  }

  write(before: LedgerRecord | undefined, after: LedgerRecord, recalled?: Job): void {
    if (isJob(after)) this.#job(before as Job | undefined, after, recalled);
    else if (after.kind === "import") this.#import(before as Import | undefined, after);
    else if (after.kind === "source") this.#source(after, before as Source | undefined, after);
    else {
      this.#count(keys.feedVersions, catalogId(after.catalog), 1);
      if (after.kind === "slots") this.#slots(before as ProductSlots | undefined, after);
    }
  }

  remove(record: LedgerRecord): void {
    if (isJob(record)) {
      this.#move(footprintOf(record), { members: [], counts: moneyOf(record) });
      this.#leaveCounts(record, []);
      for (const { provider, task } of sendsOf(record))
        if (task) this.#run("HDEL", keys.tasks, taskField(provider, task));
      this.#run("HDEL", keys.earlierEntries, record.id);
      this.#run("HSET", keys.meta, "hasEnded", 1);
    } else if (record.kind === "import") this.#run("ZREM", keys.recentImports(record.catalog), record.id);
    else if (record.kind === "slots") {
      this.#count(keys.feedVersions, catalogId(record.catalog), 1);
      this.#slots(record, undefined);
    } else if (record.kind === "source") this.#source(record, record, undefined);
  }

  #source({ id, catalog }: Source, before: Source | undefined, after: Source | undefined): void {
    this.#setDue(id, after?.dueAt);
    if (before?.failingSince !== after?.failingSince) this.#count(keys.feedVersions, catalogId(catalog), 1);
  }

  #move(was: Footprint, is: Footprint): void {
    const isIn = (members: Footprint["members"], [key, member, score]: Footprint["members"][number]) =>
      members.some((other) => other[0] === key && other[1] === member && other[2] === score);
    const isKept = ([key, member]: Footprint["members"][number]) =>
      is.members.some((other) => other[0] === key && other[1] === member);
    for (const one of was.members) if (!isKept(one)) this.#index("ZREM", one[0], one[1]);
    for (const one of is.members) if (!isIn(was.members, one)) this.#index("ZADD", one[0], asArgument(one[2]), one[1]);
    for (const [key, field, amount] of was.counts) this.#count(key, field, -amount);
    for (const [key, field, amount] of is.counts) this.#count(key, field, amount);
  }

  #slots(before: ProductSlots | undefined, after: ProductSlots | undefined): void {
    this.#move(slotsFootprint(before), slotsFootprint(after));
    if (before && before.name === after?.name) return;
    const [was, is] = [before, after].map((one) => one && searchMembersOf(one.id, one.product, one.name));
    for (const phrase of was?.phrases ?? [])
      if (!is?.phrases.includes(phrase)) this.#index("ZREM", keys.phrases, phrase);
    for (const phrase of is?.phrases ?? []) this.#index("ZADD", keys.phrases, "0", phrase);
    // Other products may have the word, so it is never taken out. A language has only so many.
    for (const ending of is?.endings ?? [])
      if (!this.#endings.has(ending) && this.#endings.add(ending)) this.#index("ZADD", keys.wordEndings, "0", ending);
  }

  /** An import that lets go of a job keeps it in its counts, as it last stood. */
  #leaveCounts(job: Job, staying: string[]): void {
    for (const id of importsCounting(job))
      if (!staying.includes(id)) this.#count(keys.counts(id), `${job.kind}:${job.state}`, 1);
  }

  #job(before: Job | undefined, after: Job, recalled: Job | undefined): void {
    const was = before ? footprintOf(before) : { members: [], counts: recalled ? moneyOf(recalled) : [] };
    this.#move(was, footprintOf(after));
    if (before) this.#leaveCounts(before, importsCounting(after));
    if (before && !KINDS[after.kind].isInput && shownOutput(before)?.key !== shownOutput(after)?.key)
      this.#count(keys.feedVersions, catalogId(after.catalog), 1);
    this.#schedule(before, after);
    this.#claimTasks(before, after);
    if (!recalled) this.#notePrices(before, after);
    if (before) this.#measure(before, after);
  }

  #import(before: Import | undefined, after: Import): void {
    const { id, catalog, sequence } = after;
    if (!before) {
      this.#run("ZADD", keys.imports, after.at, id);
      this.#run("ZADD", keys.importsOfCatalog(catalog), sequence, id);
      this.#run("HSET", keys.catalogs, nameKey(catalog), catalog);
      if (!after.rejected && after.budget !== undefined) {
        const budget = keys.budget(catalog);
        this.#run("HSET", budget, "plan", after.budget, "setBy", after.budgetSetBy ?? 0, "importedAt", after.at);
        this.#count(budget, "revision", 1);
      }
    }
    if (after.summary && !before?.summary) {
      for (const [action, count] of Object.entries(after.summary.findings))
        this.#count(keys.counters, `findings:${action}`, count);
    }
    this.#run("ZADD", keys.recentImports(catalog), sequence, id);
    if (after.phase === "done") {
      this.#run("ZREM", keys.openImports(catalog), id);
      this.#run("DEL", keys.checkedChunks(id));
    } else this.#run("ZADD", keys.openImports(catalog), sequence, id);
    this.#setDue(id, after.dueAt);
  }

  #schedule(before: Job | undefined, after: Job): void {
    if (before && keepsItsTurn(before, after)) return;
    const [oldLane, lane] = [before && laneOf(before), laneOf(after)];
    const wasReady = before?.state === "ready";
    if (wasReady && oldLane) this.#run("ZREM", keys.backlog(oldLane, catalogId(before.catalog)), after.id);
    const keepsSeat = after.state !== "ready" && lane === oldLane;
    if (oldLane && !keepsSeat) this.#run("SREM", keys.seats(oldLane), after.id);
    if (lane && after.state === "ready") {
      this.#run("ZADD", keys.backlog(lane, catalogId(after.catalog)), after.since, after.id);
      this.#run("ZADD", keys.turns(lane), "NX", 0, catalogId(after.catalog));
    } else if (lane && (wasReady || !keepsSeat)) this.#run("SADD", keys.seats(lane), after.id);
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
      const prices = keys.prices(priceKey(send, after));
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
