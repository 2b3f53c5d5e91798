import { hash, randomUUID } from "node:crypto";
import { messageOf, Refusal, Unreachable } from "../base/errors.ts";
import { slicesOf } from "../base/lists.ts";
import { documentJson, upgrade, VERSIONS } from "../evidence/documents.ts";
import type { Import } from "../lifecycle/catalogs/import.ts";
import type { Job } from "../lifecycle/job.ts";
import { dueAtOf, keepsItsTurn } from "../lifecycle/next-action.ts";
import {
  type CatalogEvent,
  type ImportEvent,
  importCanMove,
  type JobEvent,
  jobCanMove,
} from "../lifecycle/transitions.ts";
import { type Cause, patchBetween } from "./history/entries.ts";
import { Bookkeeping } from "./indexes/bookkeeping.ts";
import { isJob, type LedgerRecord, typeOfRecord } from "./records.ts";
import type { RedisClient } from "./redis/connection.ts";
import { loadScripts, type RunScript } from "./scripts.ts";

/** A record as it was read, with what fences a write to it. */
export interface Stored<R extends LedgerRecord = Job> {
  record: R;
  token: string;
  revision: number;
  entry: string;
  epoch: number;
  dueAt: number | undefined;
  /** Redis holds it in an older version. */
  wasUpgraded?: boolean;
}

/** A record as Redis holds it. */
interface Unparsed {
  text: string;
  epoch: string;
  dueAt: number | undefined;
}

export type Why = Cause<JobEvent | ImportEvent | CatalogEvent>;

export interface Change<R extends LedgerRecord = LedgerRecord> extends Why {
  /** Undefined makes the record. */
  from: Stored<R> | undefined;
  to: R;
  /** The record leaves Redis. */
  removes?: true;
  /** For a job that comes back to Redis: its record as it left. Its charges have been counted all along. */
  recalls?: Job;
}

/** The most that some counters may add up to, and then the key and field of each. */
export type Ceiling = [most: number, ...counters: string[]];

export interface CommitOptions {
  /** Records that the changes were worked out from, and that must still be as they were. */
  unchanged?: Stored<LedgerRecord>[];
  /** No counter may be above its ceiling. For a send, its provider must not be paused either. */
  reserve?: { provider?: string; ceilings: Ceiling[] };
}

export type Refused = "conflict" | "paused" | "over_ceiling";

/** Redis has lost writes. Nothing is recorded until the ledger has been rebuilt from storage. */
export class LedgerLost extends Unreachable {
  constructor() {
    super("Redis lost data, and the ledger is being rebuilt from storage. Try again in a moment.");
  }
}

/** Keeps one Redis call well under 50 ms. */
export const BATCH = 100;

/** 60 random bits. A UUID's come from a pool, which is many times cheaper than asking for bytes. */
export function newToken(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 3) + uuid.slice(-12);
}

/** Reads and writes records. Every write is fenced, and appended to the ledger stream in the same call. */
export class Ledger {
  readonly redis: RedisClient;
  readonly run: RunScript;
  readonly #prefix: string;
  readonly #rebuilding: number | undefined;
  #clockOffset = Date.now() - performance.now();
  #seen: { epoch: number; entry: string } | undefined;
  #gathering: { ids: Set<string>; found: Promise<Map<string, Unparsed>> } | undefined;

  /** `rebuilding` is the epoch that this instance alone may write in, while the others wait. */
  constructor(redis: RedisClient, prefix: string, rebuilding?: number) {
    this.redis = redis;
    this.#prefix = prefix;
    this.#rebuilding = rebuilding;
    this.run = loadScripts(redis, this.key(""));
  }

  forRebuild(epoch: number): Ledger {
    return new Ledger(this.redis, this.#prefix, epoch);
  }

  key(name: string): string {
    return `{${this.#prefix}}:${name}`;
  }

  /** Redis's time, carried forward from its last reply. */
  now(): number {
    return Math.round(performance.now() + this.#clockOffset);
  }

  /** The last entry that this process wrote: proof, if it is gone, that Redis has gone back. */
  get seen() {
    return this.#seen;
  }

  /** Wake-ups arrive in bursts, so the reads of one tick share a call. It leaves after the last of them was asked for. */
  async read<R extends LedgerRecord = Job>(id: string): Promise<Stored<R> | undefined> {
    if (!this.#gathering) {
      const ids = new Set<string>();
      const found = new Promise(process.nextTick).then(() => {
        this.#gathering = undefined;
        return this.#readInBatches([...ids]);
      });
      this.#gathering = { ids, found };
    }
    const { ids, found } = this.#gathering;
    ids.add(id);
    // Parsed only here, so that a record which cannot be read fails none of the reads gathered with it.
    const unparsed = (await found).get(id);
    return unparsed && parseRecord<R>(id, unparsed);
  }

  /** In the order asked for, without those that do not exist. */
  async readMany<R extends LedgerRecord = Job>(ids: string[]): Promise<Map<string, Stored<R>>> {
    if (ids.length !== 1)
      return new Map([...(await this.#readInBatches(ids))].map(([id, unparsed]) => [id, parseRecord<R>(id, unparsed)]));
    const stored = await this.read<R>(ids[0] as string);
    return new Map(stored && [[stored.record.id, stored]]);
  }

  /** The same for records that do not depend on each other: one that cannot be read is passed over. */
  async readEach<R extends LedgerRecord = Job>(
    ids: string[],
    onUnreadable?: (id: string, reason: string) => void,
  ): Promise<Map<string, Stored<R>>> {
    return parseEach(await this.#readInBatches(ids), onUnreadable);
  }

  async #readInBatches(ids: string[]): Promise<Map<string, Unparsed>> {
    const found = new Map<string, Unparsed>();
    for (let start = 0; start < ids.length; start += BATCH) {
      const batch = ids.slice(start, start + BATCH);
      const [now, epoch, ...rest] = await this.run<[number, string, ...string[]]>("read", ...batch);
      this.#setClock(now);
      batch.forEach((id, index) => {
        const [text, dueAt] = [rest[index * 2], rest[index * 2 + 1]];
        if (text) found.set(id, { text, epoch, dueAt: dueAt ? Number(dueAt) : undefined });
      });
    }
    return found;
  }

  /** Moves jobs from a lane's backlogs into its free seats, and returns them. */
  async admit(lane: string, seats: number, mostDownloads: number): Promise<Stored[]> {
    const [now, epoch, ...rest] = await this.run<[number, string, ...string[]]>("admit", lane, seats, mostDownloads);
    this.#setClock(now);
    const admitted = slicesOf(rest, 2).map(([id = "", text = ""]) => [id, { text, epoch, dueAt: now }] as const);
    return [...parseEach<Job>(admitted).values()];
  }

  /** Returns the new due time, or undefined when `token` (a lease's or a write's) is no longer the record's. */
  async reschedule(id: string, token: string, waitMs: number): Promise<number | undefined> {
    return (await this.run<number>("reschedule", id, Math.round(waitMs), token)) || undefined;
  }

  async commit(changes: Change[], options: CommitOptions = {}): Promise<Stored<LedgerRecord>[] | Refused> {
    if (changes.length === 0) return [];
    const token = newToken();
    const books = new Bookkeeping();
    const records = changes.flatMap((change) => describe(change, books));
    const request = {
      format: VERSIONS.entry,
      token,
      seen: this.#seen,
      rebuilding: this.#rebuilding,
      expect: [
        ...changes.map(({ from, to }) => [to.id, from?.token ?? ""]),
        ...(options.unchanged ?? []).map(({ record, token }) => [record.id, token]),
      ],
      reserve: options.reserve,
      commands: books.commands(),
    };
    const [outcome, epochText, ...entries] = await this.run<["ok" | "lost" | Refused, ...string[]]>(
      "commit",
      JSON.stringify(request),
      ...records,
    );
    if (outcome === "lost") throw new LedgerLost();
    if (outcome !== "ok") return outcome;
    const epoch = Number(epochText);
    this.#seen = { epoch, entry: entries.at(-1) as string };
    return changes.map(({ from, to }, index) => ({
      record: to,
      token,
      revision: (from?.revision ?? 0) + 1,
      entry: entries[index] as string,
      epoch,
      dueAt: dueAfter(from, to),
    }));
  }

  /** Puts the record that its entries add up to in the place of one that cannot be read. */
  async mend(record: LedgerRecord, entry: string): Promise<void> {
    const damaged = await this.redis.getBuffer(this.key(`record:${record.id}`));
    if (!damaged || (await this.readEach([record.id])).size > 0) return;
    // Its revision is lost with it. One from the clock is new to every wake-up.
    const text = `${newToken()} ${this.now()} ${entry} - ${documentJson(typeOfRecord(record), record)}`;
    await this.run("mend", record.id, hash("sha1", damaged), text);
  }

  #setClock(redisNow: number): void {
    this.#clockOffset = redisNow - performance.now();
  }
}

function parseRecord<R extends LedgerRecord>(id: string, { text, epoch, dueAt }: Unparsed): Stored<R> {
  try {
    const start = text.indexOf("{");
    const [token = "", revision, entry = ""] = text.slice(0, start).split(" ");
    const document = JSON.parse(text.slice(start));
    const type = typeOfRecord(document);
    const record = upgrade<R>(type, document);
    const wasUpgraded = document.v < VERSIONS[type];
    return { record, wasUpgraded, token, revision: Number(revision), entry, epoch: Number(epoch), dueAt };
  } catch (error) {
    throw new Refusal(`The record ${id} in Redis cannot be read. ${messageOf(error)}`);
  }
}

function parseEach<R extends LedgerRecord>(
  found: Iterable<readonly [string, Unparsed]>,
  onUnreadable?: (id: string, reason: string) => void,
): Map<string, Stored<R>> {
  const readable = new Map<string, Stored<R>>();
  for (const [id, unparsed] of found) {
    try {
      readable.set(id, parseRecord<R>(id, unparsed));
    } catch (error) {
      onUnreadable?.(id, messageOf(error));
    }
  }
  return readable;
}

function assertAllowed({ from, to, event }: Change): void {
  const before = from?.record ?? to;
  const refuse = (was: string, is: string) => new Error(`${to.id} cannot go from ${was} to ${is} by ${event}.`);
  if (isJob(to) && !jobCanMove(event, (before as Job).state, to.state)) throw refuse((before as Job).state, to.state);
  if (to.kind === "import" && !importCanMove(event, (before as Import).phase, to.phase))
    throw refuse((before as Import).phase, to.phase);
}

/** The change as commit.lua takes it. */
function describe(change: Change, books: Bookkeeping) {
  assertAllowed(change);
  const { from, to, removes, recalls, ...cause } = change;
  if (removes) books.remove(to);
  else books.write(from?.record, to, recalls);
  const head = `${(from?.revision ?? 0) + 1} ${(isJob(to) && to.lease?.token) || "-"} ${from?.entry ?? ""}`;
  if (removes) return [head, "", JSON.stringify({ ...cause, removes }), "{}"];
  // A patch means nothing on top of an older version's entries, or of entries that are lost.
  const isWhole = !from || from.wasUpgraded || cause.event === "restated";
  const patch = isWhole ? "" : JSON.stringify(patchBetween(from.record, to));
  return [head, documentJson(typeOfRecord(to), to), JSON.stringify(cause), patch];
}

/** What the due index holds after the change. */
function dueAfter(from: Stored<LedgerRecord> | undefined, to: LedgerRecord): number | undefined {
  if (!isJob(to)) return "dueAt" in to ? to.dueAt : undefined;
  const before = from?.record as Job | undefined;
  if (before?.state === "ready") return keepsItsTurn(before, to) ? from?.dueAt : dueAtOf(to);
  return before && dueAtOf(before) === dueAtOf(to) ? from?.dueAt : dueAtOf(to);
}
