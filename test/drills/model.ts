import { EventEmitter, once } from "node:events";
import pino from "pino";
import { Queues } from "../../queues/queues.ts";
import { Ledger } from "../../src/ledger/ledger.ts";
import { nextAction } from "../../src/lifecycle/next-action.ts";
import type { Context } from "../../src/runtime/context.ts";
import { takeStep } from "../../src/steps/take-step.ts";
import { StorageUnavailable } from "../../src/storage/storage.ts";

/** What the next effect of a worker meets. */
export type Luck = "fine" | "fails" | "fails_after_writing";

/** The words of a lost connection, which the steps do not try to record. */
const DEATH = new Error("Connection is closed.");

/**
 * A worker that takes one real step, and stands still before each effect (a ledger write, a storage write or listing,
 * a paid request) until it is let through. So a list of choices decides the whole interleaving.
 */
class Actor {
  isDone = false;
  readonly #waiting: { name: string; proceed(luck: Luck): void; finished: Promise<unknown> }[] = [];
  readonly #events = new EventEmitter();
  #isDead = false;

  async start(context: Context, queue, id: string) {
    takeStep(context, queue, id)
      .catch(() => {})
      .finally(() => {
        this.isDone = true;
        this.#events.emit("stopped");
      });
    await this.#still();
  }

  /** The name of the effect that it stands before. */
  get next() {
    return this.#waiting[0]?.name;
  }

  gate<T>(name: string, effect: () => Promise<T>): Promise<T> {
    if (this.#isDead) return Promise.reject(DEATH);
    let proceed: (luck: Luck) => void;
    const result = new Promise<Luck>((resolve) => (proceed = resolve)).then(async (luck) => {
      if (this.#isDead) throw DEATH;
      if (luck === "fine" || !name.startsWith("storage")) return effect();
      if (luck === "fails_after_writing") await effect();
      throw new StorageUnavailable("Storage is down.");
    });
    this.#waiting.push({ name, proceed, finished: result.catch(() => {}) });
    this.#events.emit("stopped");
    return result;
  }

  /** Lets one effect happen. `last` picks the later of two that it started together. */
  async step(luck: Luck = "fine", last = false) {
    const effect = last ? this.#waiting.pop() : this.#waiting.shift();
    effect?.proceed(luck);
    await effect?.finished;
    await this.#still();
  }

  async kill() {
    this.#isDead = true;
    while (!this.isDone) await this.step();
  }

  async #still() {
    while (!this.isDone && this.#waiting.length === 0) await once(this.#events, "stopped");
    // Effects that start together all get in line first.
    await new Promise(setImmediate);
  }
}

/** One installation under a prefix of its own, on a clock that jumps. */
export class World {
  actors: Actor[] = [];
  readonly #base: Context;
  readonly #prefix: string;
  #aheadMs = 0;

  constructor(base: Context, prefix: string) {
    this.#prefix = prefix;
    this.#base = { ...base, queues: new Queues(base.ledger.redis, prefix), log: pino({ level: "silent" }) };
  }

  /** A process that has just started, and so remembers nothing that Redis may have lost. */
  newContext(): Context {
    const ledger = new Ledger(this.#base.ledger.redis, this.#prefix);
    const now = ledger.now.bind(ledger);
    ledger.now = () => now() + this.#aheadMs;
    return { ...this.#base, ledger, providers: onTheRealClock(this.#base.providers) };
  }

  passTime(ms: number) {
    this.#aheadMs += ms;
  }

  /** Wakes a new worker for the job, if one can do anything for it now. */
  async wake(id: string): Promise<Actor | undefined> {
    const context = this.newContext();
    const stored = await context.ledger.read(id);
    const action = stored && nextAction(stored.record, stored, context.ledger.now());
    if (!action || action.waitMs > 0) return undefined;
    const actor = new Actor();
    this.actors.push(actor);
    await actor.start(gated(context, actor), action.queue, id);
    return actor;
  }

  /** Returns the way to put Redis back as it is now. Each is one call, since a worker may be adding a wake-up. */
  async backUp() {
    const dumps = await this.#forEachKey('saved[#saved + 1] = { key, redis.call("DUMP", key) }');
    return () => this.wipe(dumps.flat());
  }

  /** `dumps` are the keys and contents to put in their place. */
  wipe(dumps: Buffer[] = []) {
    const restore = 'for i = 2, #ARGV, 2 do redis.call("RESTORE", ARGV[i], 0, ARGV[i + 1]) end';
    return this.#forEachKey('redis.call("DEL", key)', restore, dumps);
  }

  async close() {
    for (const actor of this.actors) await actor.kill();
    await this.#base.queues.close();
    await this.wipe();
  }

  #forEachKey(each: string, after = "", args: Buffer[] = []) {
    const lua = `local saved = {} for _, key in ipairs(redis.call("KEYS", ARGV[1])) do ${each} end ${after} return saved`;
    return this.#base.ledger.redis.callBuffer("EVAL", lua, 0, `{${this.#prefix}}:*`, ...args);
  }
}

/** The simulator's clock does not jump with the model's, so lookups reach back from the real time. */
function onTheRealClock(providers: Context["providers"]): Context["providers"] {
  function get(...args) {
    const provider = providers.get(...args);
    const findSubmissions = (sends) => provider.findSubmissions(sends.map((send) => ({ ...send, at: Date.now() })));
    return { ...provider, findSubmissions };
  }
  return { ...providers, get };
}

function gated(context: Context, actor: Actor): Context {
  const { ledger, storage, providers } = context;
  const commit = ledger.commit.bind(ledger);
  ledger.commit = (...args) => actor.gate("ledger", () => commit(...args));
  const writes = ["create", "putFile"].map((name) => [
    name,
    (...args) => actor.gate(`storage ${args[0]}`, () => storage[name](...args)),
  ]);
  async function* list(folder) {
    yield* await actor.gate("storage list", async () => {
      const keys = [];
      for await (const key of storage.list(folder)) keys.push(key);
      return keys;
    });
  }
  function get(...args) {
    const provider = providers.get(...args);
    async function prepare(...request) {
      const prepared = await provider.prepare(...request);
      return { ...prepared, send: (onSent) => actor.gate("send", () => prepared.send(onSent)) };
    }
    return { ...provider, prepare };
  }
  return { ...context, storage: { ...storage, ...Object.fromEntries(writes), list }, providers: { ...providers, get } };
}
